"""`hamwise explain ID`, for the ids that other commands print."""

import re

import pytest
from support import mail
from support.commands import call, complaint
from support.mail import records
from support.stores import configure

import hamwise
from hamwise.filter import deliver, read
from hamwise.review import explaining, messages, suspects
from hamwise.values import ENGINES

SPAM = mail.clear_spam()
ID = read(SPAM).id


def test_an_id_from_recent_is_explained_as_on_delivery_whatever_was_taught_since(home, trained):
    before = trained.explain(SPAM)
    deliver(trained, SPAM, "ann")
    trained.learn_all([(mail.numbered(SPAM, number), "ham") for number in range(30)])
    printed = re.search(r"id (\w+)", call(home, "recent").stdout.decode())[1]
    [then], [today] = (records(call(home, "explain", printed, "--json", *more)) for more in ([], ["--today"]))
    assert (then["verdict"], then["today"], today["verdict"], today["judged_at"]) == (
        "spam",
        "ham",
        "ham",
        None,
    )
    assert [clue["log_ratio"] for clue in then["clues"]] == pytest.approx([c.log_ratio for c in before.clues])
    total = then["log_r0"] + then["log_rest"] + sum(clue["log_ratio"] for clue in then["clues"])
    assert -total == pytest.approx(before.verdict.log_odds)
    shown = " ".join(call(home, "explain", ID.upper()).stdout.decode().split())
    assert f"{then['summary'][-1]} This is how it was judged on delivery" in shown
    assert "Today it would be ham" in shown


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("cutoffs", ["", "spam_cutoff = 0.9"])
def test_the_history_keeps_the_whole_chain_of_the_latest_delivery(home, engine, cutoffs):
    with hamwise.open(configure(home, f'engine = "{engine}"\n{cutoffs}')) as site:
        again = b"Received: from relay.example by mx.example\n" + SPAM
        for raw in (SPAM, again):
            deliver(site, raw)
        [entry] = messages.every(site, messages.Selection())
        then, now = explaining.of_entry(site, entry).then, site.explain(again, top=0)
    assert then.log_ratios == pytest.approx(now.log_ratios)
    assert (then.verdict, then.adjustments, then.signs) == (now.verdict, now.adjustments, now.signs)


def test_a_lesson_is_explained_by_its_id_but_not_to_another_user(any_home):
    with hamwise.open(any_home) as site:
        site.for_user("ann").learn(SPAM, "spam")
    for user in ([], ["--user", "ann"]):
        assert read(SPAM).subject in call(any_home, "explain", ID[:8], *user).stdout.decode()
    assert "no message in the history or the ledger" in complaint(
        call(any_home, "explain", ID, "--user", "bob")
    )


def test_a_lesson_is_recalled_with_the_words_of_its_senders_name(trained):
    trained.learn(SPAM, "spam")
    assert explaining.of_id(trained, ID).reading.sender_name == "account team"


def test_a_prefix_that_fits_two_messages_is_refused(home, trained):
    for end in "ab":
        deliver(trained, read(SPAM)._replace(id="0" * 31 + end))
    assert "Give more of the id" in complaint(call(home, "explain", "0" * 8))


@pytest.mark.parametrize("engine", ENGINES)
def test_only_the_tuned_engine_says_that_suspects_do_not_count(tmp_path, engine):
    ham, spam = mail.sample("ham"), mail.sample("spam")
    with hamwise.open(configure(tmp_path, f'engine = "{engine}"')) as site:
        lessons = [*((raw, "ham") for raw in [*ham, *spam[:3]]), *((raw, "spam") for raw in spam[3:])]
        site.learn_all(lessons, rank="filed")
        assert {s.subject for s in suspects.listed(site)} & {read(raw).subject for raw in spam[:3]}
    assert (b"do not count" in call(tmp_path, "suspects").stderr) == (engine == "tuned")
