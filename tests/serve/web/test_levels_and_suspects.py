"""Choosing a level on Overview, and settling suspect lessons."""

import pytest
from support import mail
from support.web import running

from hamwise.formatting import forecasts
from hamwise.review import suspects
from hamwise.verdict import levels


def test_overview_shows_what_tune_forecasts_and_a_user_chooses_a_level(site):
    person, ann = site.person("ann"), site.filter.for_user("ann")
    shown, found = person.get("/overview"), levels.outlook(ann).forecasts
    assert len(found) == 3
    for forecast in found:
        assert (
            f"{forecast.level.capitalize()} {forecast.spam_junked.likely:.0%} of spam junked" in shown.words
        )
        assert forecasts.ham_lost(forecast.ham_lost) in shown.words
    shown = person.submit(*shown.form("Choose"))
    assert shown.notice.startswith("The level for ann is now cautious. Expect")
    assert [levels.outlook(model).level for model in (ann, site.filter)] == ["cautious", "balanced"]
    assert person.submit(*shown.form("Follow the site")).notice.startswith(
        "The level for ann is now balanced"
    )


def test_cut_offs_in_the_settings_leave_no_level_to_choose(home):
    with running(home, "spam_cutoff = 0.9") as site:
        shown = site.person().get("/overview")
        assert ("Fixed" in shown.words, "Choose" in shown.words) == (True, False)
        assert "fix the spam cut-off" in site.person().post("/overview/level", {"level": "bold"}).cause


@pytest.fixture
def misfiled(tmp_path):
    """A site whose inbox held three spam."""
    ham, spam = mail.sample("ham"), mail.sample("spam")
    with running(tmp_path) as site:
        lessons = [*((raw, "ham") for raw in [*ham, *spam[:3]]), *((raw, "spam") for raw in spam[3:])]
        site.filter.learn_all(lessons, rank="filed")
        yield site


def test_suspects_are_settled_one_by_one_or_together_and_that_can_be_undone(misfiled):
    person, found = misfiled.person(), suspects.listed(misfiled.filter)
    assert len(found) == 3
    for path in ("/overview", "/ledger"):
        assert "3 lessons look wrong" in person.get(path).words
    assert misfiled.person("ann").post("/suspects/settle", {"spam": found[0].id}).status == 400

    first = person.get("/suspects").form("Ham")
    shown = person.submit(*first)
    assert shown.notice.startswith(f"Kept “{found[0].subject}” from {found[0].sender} as ham.")
    assert person.submit(*first).notice == shown.notice
    assert person.submit("/suspects/settle", first[1]).notice == "That is settled already."

    shown = person.submit(*shown.form("Relabel all 2"))
    assert shown.notice.startswith("Settled 2 suspects: 2 relabelled, 0 kept.")
    assert misfiled.filter.status()[:2] == (39, 41)
    person.submit(*person.get("/ledger").form("Undo batch 3"))
    assert misfiled.filter.status()[:2] == (37, 43)


def test_suspects_that_are_shown_can_be_settled_after_the_list_has_changed(misfiled):
    person = misfiled.person()
    form, first = person.get("/suspects").form("Relabel all 3"), suspects.listed(misfiled.filter)[0]
    suspects.settle(misfiled.filter, {first.id: "spam"})
    assert first.subject in person.get("/ledger").words
    assert person.submit(*form).notice.startswith("Settled 3 suspects: 2 relabelled, 1 kept.")
