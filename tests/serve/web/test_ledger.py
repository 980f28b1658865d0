"""The Ledger page, and what the notices say of an undo."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

from support import mail
from support.web import running

from hamwise.filter import read
from hamwise.serve.web.rendering import PAGE

SPAM, HAM = mail.clear_spam(), mail.clear_ham()


def drag(site, user, numbers, label="spam"):
    """As a mail server reports it: a batch for each message."""
    for number in numbers:
        raw = mail.message("Hello", f"Note {number}", "Mira Oak <mira@example.net>")
        site.deliver(raw, user)
        site.filter.for_user(user).learn(raw, label, note="spamd", origin="spamd")


def test_a_run_of_drags_is_one_entry_that_is_undone_and_redone_together(any_home):
    with running(any_home) as site:
        drag(site, "ann", range(2))
        drag(site, "bob", range(1))
        drag(site, "ann", range(2, 5))
        drag(site, "ann", [5], "ham")
        ann, layer = site.person("ann"), site.filter.for_user("ann")
        shown = ann.get("/ledger")
        assert shown.subjects == [f"Note {number}" for number in (5, 4, 3, 2, 1, 0)]
        assert "#1–5 5 messages moved in a mail program" in shown.words
        assert "Mira Oak mira@example.net" in shown.words

        shown = ann.submit(*shown.form("Undo batches 1 to 5"))
        assert shown.notice == "Batches 1 to 5 are undone: 5 messages are no longer learned."
        assert (layer.status()[:2], ann.get("/overview").totals["corrections"]) == ((0, 1), 1)

        shown = ann.submit(*shown.form("Redo"))
        assert shown.notice == "Batches 1 to 5 are redone: 5 messages are learned again."
        assert (layer.status()[:2], ann.get("/overview").totals["corrections"]) == ((5, 1), 6)
        assert ann.get("/?q=mira&verdict=unsure").subjects == shown.subjects


def test_drags_that_are_far_apart_are_separate_entries(site, monkeypatch):
    drag(site, "ann", range(2))
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    drag(site, "ann", range(2, 4))
    assert site.person("ann").get("/ledger").words.count("2 messages moved") == 2


def test_the_administrator_sees_everyones_batches_and_undoes_the_right_one(site):
    drag(site, "ann", range(2))
    administrator = site.person()
    shown = administrator.get("/ledger")
    assert "for ann" in shown.words
    assert "for the site" in shown.words
    shown = administrator.submit(*shown.form("Undo batches"))
    assert shown.notice.startswith("Batches 1 to 2 are undone for ann")
    assert "for the site" in shown.words
    assert (site.filter.status()[:2], site.filter.for_user("ann").status()[:2]) == ((40, 40), (0, 0))


def test_an_undo_on_the_second_page_returns_there(site):
    for number in range(PAGE + 1):
        site.filter.learn(mail.numbered(HAM, number), "ham")
    person = site.person()
    second = person.get("/ledger").next_page
    assert person.post(*person.get(second).form("Undo batch 2")).headers["location"] == second


def test_a_notice_says_only_what_the_store_did(site):
    person, page = site.person(), site.deliver(SPAM)
    named = f"“{read(SPAM).subject}” from {read(SPAM).senders[0]}"

    def marked(label):
        return person.submit(f"{page}/mark", {"action": label}).notice

    def undone(batch, verb="undo"):
        return person.submit(f"/ledger/{verb}", {"batch": batch}).notice

    assert marked("spam") == f"Learned {named} as spam. The verdict is now spam."
    assert marked("spam").startswith(f"{named} was already learned as spam.")
    assert marked("ham").startswith(f"Learned {named} as ham instead of spam.")
    assert undone(2).endswith("is unchanged, because a later batch has the last word.")
    assert undone(2) == "Nothing changed. Batch 2 is already undone."
    assert undone(3, "redo") == "Nothing changed. Batch 3 is not undone."
    assert undone(3) == f"Batch 3 is undone: {named} is no longer learned."


def test_a_rows_undo_never_takes_back_a_whole_training(site):
    page = site.deliver(mail.sample("spam")[0])
    assert site.person().post(f"{page}/mark", {"action": "undo"}).status == 409
    assert site.filter.status()[:2] == (40, 40)


def test_a_form_that_is_sent_twice_acts_once_and_says_so_twice(site):
    person = site.person()
    for button, said in (("Undo batch 1", "Batch 1 is undone"), ("Redo", "Batch 1 is redone")) * 2:
        form = person.get("/ledger").form(button)
        with ThreadPoolExecutor(2) as both:
            notices = [answer.notice for answer in both.map(person.submit, *zip(form, form, strict=True))]
        assert all(notice.startswith(said) for notice in [*notices, person.submit(*form).notice])


def test_every_lesson_is_named_without_the_history_until_it_is_forgotten(any_home):
    raws = [mail.message("Hello", f"Note {number}!", "mira@example.net") for number in range(230)]
    with running(any_home, "[history]\ndays = 0") as site:
        batch, person = site.filter.learn_all((raw, "ham") for raw in raws).batch, site.person()
        assert "Note 229! mira@example.net" in person.get("/ledger").words
        assert "Show all 230" in person.get("/ledger").words
        site.filter.forget(raws[7])
        for _ in ("taught", "undone"):
            first = person.get(f"/ledger/lessons?first={batch}&batch={batch}")
            named = re.findall(r"Note (\d+)!", first.words + person.get(first.next_page).words)
            assert sorted(map(int, named)) == [number for number in range(230) if number != 7]
            site.filter.undo(batch)
