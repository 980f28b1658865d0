"""`--text` reads each file as the library reads a `Text`."""

import zipfile

import pytest
from support import mail
from support.commands import call, complaint

import hamwise
from hamwise import Text
from hamwise.filter import read
from hamwise.formatting.token_kinds import UNKNOWN, describe
from hamwise.values import every_token

LIKE_AN_MBOX = "From me to you: cheap pills\n\nFrom here on, café prices"


@pytest.fixture
def folders(tmp_path):
    for label, words in (("spam", "Date: tonight? cheap pills"), ("ham", "To: do, buy milk")):
        (tmp_path / label).mkdir()
        for number in range(12):
            (tmp_path / label / f"note{number}").write_text(f"{words} {number}")
    return "--spam", tmp_path / "spam", "--ham", tmp_path / "ham"


@pytest.mark.parametrize("saved", [LIKE_AN_MBOX, "\ufeff" + LIKE_AN_MBOX.replace("\n", "\r\n") + "\r\n"])
def test_a_file_is_one_text_however_it_begins_or_was_saved(home, trained, tmp_path, saved):
    (file := tmp_path / "comment").write_bytes(saved.encode())
    expected = trained.classify(Text(LIKE_AN_MBOX))
    for command in ("classify", "explain"):
        [record] = mail.records(call(home, "--json", command, "--text", file))
        assert (record["id"], record["log_odds"]) == (expected.id, expected.log_odds)


def test_an_explanation_can_put_every_token_of_a_text_into_words():
    texts = ["WIN £500 {now}, u: www.prize.example", "no digits"]
    tokens = [token for text in texts for token in every_token(read(Text(text)).groups)]
    assert [token for token in tokens if describe(token).text == UNKNOWN] == []


def test_standard_input_is_one_text(home):
    [record] = mail.records(mail.run(home, "--json", "tokens", "--text", input=LIKE_AN_MBOX.encode()))
    assert record["tokens"] == every_token(read(Text(LIKE_AN_MBOX)).groups)


def test_folders_of_texts_are_learned_and_a_text_is_forgotten(tmp_path, folders):
    home = tmp_path / "home"
    [plan] = mail.records(call(home, "--json", "train", "--text", "--dry-run", *folders))
    assert [(row["label"], row["count"]) for row in plan["plan"]] == [("spam", 12), ("ham", 12)]
    assert mail.records(call(home, "--json", "train", "--text", *folders))[0]["learned"] == 24
    assert mail.records(call(home, "--json", "forget", "--text", tmp_path / "ham/note1"))[0]["forgotten"] == 1
    with hamwise.open(home) as spam_filter:
        learned = [spam_filter.explain(Text(f"To: do, buy milk {number}")).learned for number in (0, 1)]
    assert learned == ["ham", None]


def test_an_archive_holds_a_text_in_each_file(home, tmp_path):
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        archive.writestr("one.txt", LIKE_AN_MBOX)
    [record] = mail.records(call(home, "--json", "tokens", "--text", tmp_path / "texts.zip"))
    assert record["id"] == read(Text(LIKE_AN_MBOX)).id


@pytest.mark.parametrize("by_index", [False, True])
def test_texts_can_be_evaluated(tmp_path, folders, by_index):
    index, scores = tmp_path / "index", tmp_path / "scores"
    index.write_text("".join(f"{label} {label}/note{n}\n" for n in range(12) for label in ("ham", "spam")))
    given = ("--index", index) if by_index else folders
    assert call(tmp_path / "home", "evaluate", "--text", "--scores", scores, *given).returncode == 0
    label, log_odds = scores.read_text().splitlines()[-1].split()
    assert float(log_odds) * (1 if label == "spam" else -1) > 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [("café".encode("latin-1"), "not UTF-8"), ("hi".encode("utf-16-le"), "not UTF-8"), (b" \n", "is empty")],
)
def test_a_file_that_is_no_text_is_refused_with_the_cause(home, tmp_path, content, cause):
    (file := tmp_path / "comment").write_bytes(content)
    assert cause in complaint(call(home, "classify", "--text", file))
    assert cause in complaint(call(home, "train", "--text", "--spam", file))


@pytest.mark.parametrize("words", [["."], ["--ham", ".", "--skip-folder", "x"], ["--ham", ".", "--attached"]])
def test_flags_for_mail_are_refused_with_text(home, words):
    assert "--text" in complaint(call(home, "train", "--text", *words), status=2)
