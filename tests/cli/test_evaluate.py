import json
import subprocess
import sys

import pytest
from sklearn.metrics import roc_auc_score
from support import mail
from support.evaluation import write_index

from hamwise.cli import main
from hamwise.values import ENGINES

SPAM, HAM = (mail.SAMPLE / f"{label}.mbox" for label in ("spam", "ham"))


@pytest.fixture
def index(tmp_path):
    return write_index(tmp_path / "corpus", pairs=20)


@pytest.fixture
def evaluate(tmp_path, capsys):
    def run(*arguments, status=0):
        assert main(["--home", str(tmp_path / "home"), "evaluate", *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def no_replay(monkeypatch):
    monkeypatch.setattr(
        "hamwise.cli.teaching.evaluate.judge_each", lambda *_: pytest.fail("the replay began")
    )


def set_up(tmp_path, settings):
    (tmp_path / "home").mkdir(exist_ok=True)
    (tmp_path / "home/hamwise.toml").write_text(settings)


def columns(path):
    labels, *scores = zip(*map(str.split, path.read_text().splitlines()), strict=True)
    return list(labels), *(list(map(float, column)) for column in scores)


def test_the_scores_are_those_of_live_filtering_with_every_engine(evaluate, index, empty, tmp_path):
    output = evaluate("--index", index, "--engine", "all", "--scores", tmp_path / "scores", "--json").out
    labels, *scores = columns(tmp_path / "scores")
    assert labels == ["ham", "spam"] * 20
    for at, label in enumerate(labels):
        raw = mail.sample(label)[at // 2]
        live = [empty.classify(raw, engine=engine).log_odds for engine in ENGINES]
        assert [column[at] for column in scores] == pytest.approx(live, rel=1e-12, abs=1e-12)
        empty.learn(raw, label)
    for line, engine, column in zip(output.splitlines(), ENGINES, scores, strict=True):
        area = roc_auc_score([label == "spam" for label in labels], column)
        assert json.loads(line)["engine"] == engine
        assert json.loads(line)["one_minus_roca_percent"] == pytest.approx(100 * (1 - area))


def test_a_capital_scores_without_learning_and_repeats_are_counted(evaluate, index, tmp_path):
    (index.parent / "new").write_bytes(mail.clear_ham())
    index.write_text(index.read_text() + "Spam new\nSpam new\nspam new\nSpam new\n")
    record = json.loads(evaluate("--index", index, "--scores", tmp_path / "scores", "--json").out)
    labels, scores = columns(tmp_path / "scores")
    assert labels[-4:] == ["spam"] * 4
    assert scores[-4] == scores[-3] == scores[-2] < 0 < scores[-1]
    assert record["repeats"] == 1


def test_the_settings_apply_and_the_store_is_never_opened(evaluate, index, tmp_path):
    evaluate("--index", index)
    assert not (tmp_path / "home").exists()
    set_up(tmp_path, 'engine = "bernoulli"\nprior = 0.2')
    (tmp_path / "home/hamwise.db").write_text("not a database")
    record = json.loads(evaluate("--index", index, "--scores", tmp_path / "scores", "--json").out)
    assert record["engine"] == "bernoulli"
    assert columns(tmp_path / "scores")[1][0] == pytest.approx(-1.3862943611198906)
    assert sorted(path.name for path in (tmp_path / "home").iterdir()) == ["hamwise.db", "hamwise.toml"]


def test_a_misfiled_message_is_named_and_the_pasted_cut_off_does_as_promised(evaluate, tmp_path):
    index = write_index(tmp_path / "corpus")
    (index.parent / "misfiled").write_bytes(mail.numbered(mail.sample("spam")[-1], 1))
    index.write_text(index.read_text() + "ham misfiled\n")
    before = json.loads(evaluate("--index", index, "--ham-loss", "1%", "--json").out)
    assert before["ham_lost"] == 1
    assert before["suspects"][0]["source"] == str(index.parent / "misfiled")
    lines = evaluate("--index", index, "--ham-loss", "1").out.splitlines()
    assert any(line.startswith("    ham ") and "misfiled" in line for line in lines)
    set_up(tmp_path, next(line for line in lines if line.strip().startswith("spam_cutoff")))
    after = json.loads(evaluate("--index", index, "--json").out)
    assert after["ham_lost"] == before["advice"]["ham_lost"] == 0
    assert after["spam"] - after["spam_missed"] - after["spam_unsure"] == before["advice"]["spam_caught"]


def test_a_mailbox_is_labelled_by_its_folders(evaluate, tmp_path):
    (tmp_path / "Mail").mkdir()
    (tmp_path / "Mail/Inbox").write_bytes(HAM.read_bytes())
    (tmp_path / "Mail/Junk").write_bytes(SPAM.read_bytes())
    evaluate(tmp_path / "Mail", "--scores", tmp_path / "by-folder")
    evaluate("--spam", SPAM, "--ham", HAM, "--scores", tmp_path / "stated", "--report", tmp_path / "page")
    labels, scores = columns(tmp_path / "by-folder")
    assert (labels, scores) == columns(tmp_path / "stated")
    assert (len(labels), set(labels[:20])) == (80, {"ham", "spam"})
    assert "Judged 40 ham and 40 spam" in (tmp_path / "page").read_text()


def test_one_class_is_an_error_that_leaves_the_output_files_as_they_were(evaluate, tmp_path, no_replay):
    (tmp_path / "old").write_text("earlier scores")
    error = evaluate("--ham", HAM, "--scores", tmp_path / "old", "--report", tmp_path / "new", status=1).err
    assert "There is no spam" in error
    assert (tmp_path / "old").read_text() == "earlier scores"
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("flag", ["--scores", "--report"])
@pytest.mark.parametrize("name", ["no/such/folder", "corpus"])
def test_an_unwritable_path_fails_before_the_replay(evaluate, index, tmp_path, no_replay, flag, name):
    assert (
        f"Cannot write {tmp_path / name}" in evaluate("--index", index, flag, tmp_path / name, status=1).err
    )


def test_an_output_never_overwrites_a_message(evaluate, index, no_replay):
    message = index.parent / "my mail/ham 0.eml"
    for arguments in (("--index", index), ("--spam", SPAM, "--ham", message.parent)):
        assert "would be overwritten" in evaluate(*arguments, "--scores", message, status=2).err
    assert message.read_bytes() == mail.sample("ham")[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "No mail was given"),
        (("--index", "index", "--ham", "Inbox"), "--index names all the mail"),
        (("--index", "index", "--scores", "./index"), "would be overwritten"),
        (("--index", "index", "--scores", "out", "--report", "out"), "would be overwritten"),
        (("--index", "index", "--ham-loss", "100"), "not a percentage"),
        (("--index", "index", "--ham-loss", "nan"), "not a percentage"),
    ],
)
def test_wrong_usage_is_explained(evaluate, index, monkeypatch, arguments, cause):
    monkeypatch.chdir(index.parent)
    assert cause in evaluate(*arguments, status=2).err


def test_only_the_report_needs_numpy_and_its_absence_is_explained(index, tmp_path):
    code = "import sys; sys.modules['numpy'] = None; from hamwise.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "evaluate", "--index", index]
    assert subprocess.run(command, capture_output=True).returncode == 0
    result = subprocess.run([*command, "--report", tmp_path / "page"], capture_output=True)
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"needs the `report` extra" in result.stderr
