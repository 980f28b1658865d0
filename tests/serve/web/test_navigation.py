"""Narrowing the lists, and finding one's way back."""

import re
import time
from datetime import date, timedelta
from html import unescape

import pytest
from support import mail

from hamwise.filter import read
from hamwise.review import overview
from hamwise.verdict.sender_lists import lists

SPAM, HAM = mail.clear_spam(), mail.clear_ham()


@pytest.mark.parametrize("user", ["", "ann"])
def test_review_is_narrowed_by_verdict_and_day_with_the_least_certain_first(site, monkeypatch, user):
    now, new = time.time(), mail.sample("new")
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: now - 2 * 86_400)
        site.deliver(mail.numbered(mail.sample("spam")[3], 1), "ann")
    for raw in new:
        site.deliver(raw, "ann")
    spam = [raw for raw in new if site.filter.classify(raw).label == "spam"]
    junked = [read(raw).subject for raw in sorted(spam, key=lambda r: site.filter.classify(r).log_odds)]
    person, today = site.person(user), date.fromtimestamp(now)
    assert person.get(f"/?verdict=spam&day={today}").subjects == junked
    assert len(person.get("/?verdict=spam&day=").subjects) == len(junked) + 1 > 2
    for order in ("doubtful", "newest"):
        assert len(person.get(f"/?order={order}&day={today - timedelta(2)}").subjects) == 1
    assert person.get(f"/?q=example&verdict=ham&day={today}").subjects == [read(r).subject for r in new[::-2]]
    assert "Nothing was junked" in person.get(f"/?verdict=spam&day={today - timedelta(1)}").words


def test_an_administrator_narrows_every_page_to_one_user_and_acts_for_that_user(site):
    page, _ = site.deliver(SPAM, "ann"), site.deliver(HAM, "bob")
    lists.add(site.filter.for_user("bob"), "block", ["bobs.example"])
    administrator, ann = site.person(), site.filter.for_user("ann")
    shown = administrator.get("/?user=Ann")
    assert shown.subjects == [read(SPAM).subject]
    for path in ("/why", "/overview", "/ledger", "/lists"):
        assert f'href="{path}?user=ann"' in shown.text
    assert " as ham for ann." in administrator.submit(*shown.form("Ham")).notice
    assert (ann.status()[:2], site.filter.status()[:2]) == ((0, 1), (40, 40))
    assert [administrator.get(f"/overview?user={u}").totals["rescued"] for u in ("ann", "bob")] == [1, 0]
    assert [len(administrator.get(f"/ledger?user={u}").subjects) for u in ("ann", "bob")] == [1, 0]
    assert ["bobs.example" in administrator.get(f"/lists?user={u}").words for u in ("", "bob")] == [
        False,
        True,
    ]
    assert administrator.get(f"{page}?user=bob").status == 404


@pytest.mark.parametrize(("path", "button"), [("/", "Spam"), ("/ledger", "Undo batch"), ("/lists", "Block")])
def test_a_form_is_refused_from_anyone_it_was_not_drawn_for(site, path, button):
    site.deliver(HAM, "ann")
    site.filter.for_user("ann").learn(SPAM, "spam")
    for drawn_for, sent_by in (("ann", ""), ("", "ann")):
        assert site.person(sent_by).post(*site.person(drawn_for).get(path).form(button)).status == 409


def test_a_mark_from_before_the_history_was_replaced_teaches_nothing(site, home):
    site.deliver(HAM)
    form = site.person().get("/").form("Spam")
    (home / "history.db").unlink()
    site.deliver(SPAM)
    assert (site.person().post(*form).status, len(site.filter.log())) == (409, 1)


def test_signing_in_leads_to_the_page_that_was_asked_for_and_never_elsewhere(shared_site):
    stranger, given = shared_site.stranger, {"token": shared_site.token()}
    address, _ = stranger.get("/?verdict=spam&q=a+b").form("Sign in")
    assert stranger.post(address, {"token": "wrong"}).form("Sign in")[0] == address
    assert stranger.post(address, given).headers["location"] == "/?verdict=spam&q=a+b"
    for elsewhere in ("//a.example", "/%5Ca.example", "https://a.example", "/%09/a.example"):
        assert stranger.post(f"/sign-in?back={elsewhere}", given).headers["location"] == "/"


def test_reloading_the_address_of_a_form_shows_its_page(shared_site):
    person, _ = shared_site.person(), shared_site.token("a")
    for path, page in {
        "/why/text": "/why",
        "/lists/change?user=a": "/lists?user=a",
        "/sign-out": "/",
    }.items():
        assert person.get(path).headers["location"] == page


def test_each_figure_of_the_overview_leads_to_just_those_messages(site, monkeypatch):
    now, person = time.time(), site.person()
    for days, raws in ((13.999, [mail.numbered(SPAM, 9)]), (1, [mail.numbered(SPAM, n) for n in range(3)])):
        with monkeypatch.context() as clock:
            clock.setattr(time, "time", lambda days=days: now - days * 86_400)
            pages = [site.deliver(raw) for raw in raws]
    person.post(f"{site.deliver(HAM)}/mark", {"action": "spam"})
    person.post(f"{pages[0]}/mark", {"action": "ham"})
    shown = person.get("/overview")
    assert shown.totals == {"junked": 2, "missed": 1, "rescued": 1, "corrections": 2}
    for kind, count in shown.totals.items():
        address = unescape(re.search(rf'href="(/\?verdict={kind}[^"]*)"', shown.text)[1])
        assert len(person.get(address).subjects) == count
    morning = person.get("/?verdict=spam&day=since-yesterday")
    assert (len(morning.subjects), morning.words.count("Rescued")) == (3, 1)


def test_a_delivery_in_another_time_zone_is_counted_on_the_day_that_lists_it(site, home, monkeypatch):
    for number, zone in enumerate(("AAA-14", "BBB+12")):  # at any moment, one of them is on another day
        monkeypatch.setenv("TZ", zone)
        mail.run(home, "filter", input=mail.numbered(SPAM, number))
    monkeypatch.undo()
    assert [(day.date, day.mail) for day in overview.days(site.filter) if day.mail] == [(date.today(), 2)]


def test_the_user_box_refuses_a_name_that_nobody_has(shared_site):
    assert "There is no user 'anne'" in shared_site.person().get("/?user=anne").cause


def test_text_that_is_refused_stays_in_its_box(shared_site):
    twice = "From a@example.org Mon Jan  5 10:00:00 2026\nFrom: a@example.org\nSubject: <Hi>\n\nHello\n\n" * 2
    answer = shared_site.person().post("/why/text", {"message": twice})
    assert "several messages" in answer.cause
    assert unescape(re.search(r"(?s)<textarea[^>]*>\n(.*)</textarea>", answer.text)[1]) == twice
