"""What knowing the world does to verdicts."""

import pickle
import runpy
import zlib
from pathlib import Path

import pytest
from support.commands import call
from support.made_up_mail import lessons, unseen
from support.mail import message

import hamwise
from hamwise.filter import read
from hamwise.values import every_token
from hamwise.world import signs
from hamwise.world.starter import TOKENS_FILE, starter_ham

SIGNED = "DKIM-Signature: v=1; d=sender.example; b=x\n"
LURE = "Your reward is waiting. Claim it at https://qzvkrm-prizes.com/claim"
ONE_SIGN = message(LURE, sender="Walmart Rewards <news@qzvkrm.com>", headers=SIGNED)
OBVIOUS = message(LURE, sender="WaImart Reward Team <waimart.reward.team@qzvkrm.click>", headers=SIGNED)


def taught(spam, **settings):
    spam_filter = hamwise.in_memory(settings=settings)
    spam_filter.learn_all(lessons("ham", 60) + lessons("spam", spam))
    return spam_filter


def as_kind(reading, *body_tokens):
    header, body, route = reading.groups
    return reading._replace(groups=(header, (*body, *body_tokens), route))


def test_obvious_spam_is_junked_before_any_spam_is_taught_and_the_signs_are_explained():
    why = taught(0).explain(OBVIOUS)
    assert why.verdict.label == "spam"
    assert {sign.name: sign.log_ratio for sign in why.signs}.items() <= why.adjustments.items()
    [throwaway] = [sign for sign in why.signs if sign.name == signs.THROWAWAY]
    assert "WaImart Reward Team" in throwaway.sentence
    assert "qzvkrm.click" in throwaway.sentence


@pytest.mark.parametrize("level", ["balanced", "bold"])
def test_one_sign_alone_junks_nothing(level):
    why = taught(0, level=level).explain(ONE_SIGN)
    assert len(why.signs) == 1
    assert why.verdict.label != "spam"


@pytest.mark.parametrize(
    ("raw", "labels"), [(ONE_SIGN, {"ham"}), (OBVIOUS, {"ham", "unsure"})], ids=["one", "four"]
)
def test_a_lesson_outweighs_the_signs(raw, labels):
    spam_filter, later = taught(15), raw.replace(b"<1@", b"<2@") + b"Again."
    assert spam_filter.classify(later).label not in labels
    spam_filter.learn(raw, "ham")
    assert spam_filter.classify(later).label in labels


@pytest.mark.parametrize(
    "settings", [{"world_knowledge": False}, {"engine": "bernoulli"}, {"engine": "spamstamp"}]
)
def test_the_setting_and_the_counting_engines_leave_it_all_out(settings):
    assert taught(0, **settings).classify(OBVIOUS).reason == "untrained"
    assert not taught(15, **settings).explain(OBVIOUS).signs


def test_plain_text_is_learned_without_the_starter_ham():
    def score(**settings):
        spam_filter = hamwise.in_memory(settings=settings)
        texts = [(f"please call me about the meeting {n}", "ham") for n in range(12)]
        texts += [(f"please claim your prize {n}", "spam") for n in range(12)]
        spam_filter.learn_all((hamwise.Text(text), label) for text, label in texts)
        return spam_filter.classify(hamwise.Text("please call about your prize"))

    assert score() == score(world_knowledge=False)


def test_the_starter_ham_is_in_no_count():
    spam_filter, own = taught(15), lessons("ham", 60) + lessons("spam", 15)
    status = pickle.loads(pickle.dumps(spam_filter)).status()
    assert (status.ham, status.tokens) == (
        60,
        len({t for reading, _ in own for t in every_token(reading.groups)}),
    )


def test_lessons_alone_junk_no_kind_of_mail_of_which_no_ham_is_known_until_some_is_taught():
    spam_filter = taught(40)
    invitations = [as_kind(reading, "part:text/calendar") for reading in unseen("spam", 30)]

    def junked():
        return [verdict.label for verdict in spam_filter.classify_all(invitations)].count("spam")

    assert junked() == 0
    assert any("calendar invitations" in note for it in invitations for note in spam_filter.explain(it).notes)
    for reading, label in lessons("ham", 10, 500):
        spam_filter.learn(as_kind(reading, "part:text/calendar"), label)
    assert junked() > 5


def test_scams_through_a_service_do_not_junk_its_honest_notices():
    def notice(number, note):
        text = (
            "Hello. Here is your invoice, due on receipt. View and pay it online. Do not know this seller? "
        )
        text += (
            f"You can ignore it. Visit our help center, or read about privacy. Note from the seller: {note}"
        )
        return read(message(text, f"Invoice {number}", "Pay <service@pay.example>", f"n{number}", SIGNED))

    spam_filter = taught(40)
    for number in range(10):
        spam_filter.learn(notice(number, f"thanks for order {number}"), "ham")
    for number, scam in enumerate(("call our fraud desk for a refund", "cancel this bitcoin charge now"), 10):
        spam_filter.learn(notice(number, scam), "spam")
    assert spam_filter.classify(notice(20, "for the work in spring")).label != "spam"


def test_status_train_and_doctor_say_which_good_mail_is_missing(tmp_path):
    with hamwise.open(tmp_path) as spam_filter:
        offers = [
            (as_kind(it, "html:table", "image:shop.example"), label) for it, label in lessons("spam", 30)
        ]
        spam_filter.learn_all(lessons("ham", 30) + offers)
        assert spam_filter.status().missing_ham == ("newsletters and receipts",)
    (tmp_path / "one.eml").write_bytes(message("Lunch?"))
    for words in (["status"], ["doctor"], ["train", "--ham", tmp_path / "one.eml"]):
        done = call(tmp_path, *words)
        assert b"few or no newsletters and receipts" in done.stdout + done.stderr


def test_the_shipped_tokens_are_those_of_the_starter_ham_and_none_can_be_forged():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "make_starter_tokens.py"))
    assert zlib.decompress(Path(TOKENS_FILE).read_bytes()).decode() == script["text"](), (
        "Run scripts/make_starter_tokens.py"
    )
    tokens = [token for some in starter_ham().values() for _, groups in some for token in every_token(groups)]
    assert len(tokens) > 10_000
    assert not [token for token in tokens if token.startswith(("auth:", "dkim:", "from:domain:"))]


def test_a_written_cutoff_junks_nothing_until_there_is_enough_spam():
    assert taught(3, spam_cutoff=0.6).classify(ONE_SIGN).reason == "untrained"
    assert taught(15, spam_cutoff=0.6).classify(OBVIOUS).label == "spam"
