"""What the pages show and do, without a browser or its script."""

import re
import time
from datetime import date, timedelta

import pytest
from support import imap_account, imap_server, mail
from support.web import remembered, running

from hamwise.filter import deliver, read
from hamwise.review import overview
from hamwise.serve.web import why
from hamwise.serve.web.rendering import PAGE
from hamwise.values import ENGINES
from hamwise.verdict.sender_lists import lists

SPAM, HAM = mail.clear_spam(), mail.clear_ham()
DOUBTFUL = mail.message("Click to confirm. Thanks.", "Meeting", "a@example.com")


def subjects(*raws):
    return [read(raw).subject for raw in raws]


def every_page(client, path):
    found = []
    while path:
        answer = client.get(path)
        assert 0 < len(answer.subjects) <= PAGE
        found, path = found + answer.subjects, answer.next_page
    return found


def test_the_most_doubtful_comes_first_until_it_is_marked(site):
    assert site.filter.classify(DOUBTFUL).label == "unsure"
    lists.add(site.filter, "block", read(SPAM).senders)
    page, _, _ = map(site.deliver, (DOUBTFUL, HAM, SPAM))
    person = site.person()
    assert person.get("/").subjects == subjects(DOUBTFUL, HAM, SPAM)
    assert person.get("/?order=newest").subjects == subjects(SPAM, HAM, DOUBTFUL)
    assert person.post(f"{page}/mark", {"action": "spam"}).headers["location"] == page
    assert person.get("/").subjects == subjects(HAM, SPAM, DOUBTFUL)
    person.post(f"{page}/mark", {"action": "undo"})
    assert person.get("/").subjects == subjects(DOUBTFUL, HAM, SPAM)
    assert person.post(f"{page}/mark", {"action": "undo"}).status == 409


@pytest.mark.parametrize("path", ["/", "/?order=newest", "/?q=note"])
@pytest.mark.parametrize("trained", [True, False])
def test_paging_shows_each_message_once_even_among_equal_scores(home, tmp_path, path, trained):
    titles = [f"Note {number}" for number in range(2 * PAGE + 3)]
    with running(home if trained else tmp_path) as site:
        for title in titles:
            for user in ("ann", "bob"):
                deliver(site.filter, mail.message(title, title), user)
        assert sorted(every_page(site.person("ann"), path)) == sorted(titles)
        assert sorted(every_page(site.person(), path)) == sorted(2 * titles)


def test_a_search_finds_parts_of_words_of_the_sender_and_subject(site):
    for subject, sender in (
        ("Café on Friday", "mira@a.example"),
        ("明日の会議について", "ken@b.example"),
        ("배송안내입니다", "news@ecoflow.example"),
    ):
        site.deliver(mail.message("Body", subject, sender))
    person = site.person()
    for query, found in {
        "friday+CAFE": ["Café on Friday"],
        "mira@a.example": ["Café on Friday"],
        "%E4%BC%9A%E8%AD%B0": ["明日の会議について"],
        "friday+ken": [],
        "friday+OR+ken": [],
        "iday+a.ex": ["Café on Friday"],
        "%22friday%22": ["Café on Friday"],
        "%EB%B0%B0%EC%86%A1": ["배송안내입니다"],
        "eco": ["배송안내입니다"],
        "body": [],
    }.items():
        assert person.get(f"/?q={query}").subjects == found, query


def test_a_mark_is_the_same_lesson_as_the_message_itself(site, trained):
    site.person("ann").post(f"{site.deliver(SPAM, 'ann')}/mark", {"action": "ham"})
    ann, bob = trained.for_user("ann"), trained.for_user("bob")
    bob.learn(SPAM, "ham")
    assert ann.classify_all(mail.sample("new")) == bob.classify_all(mail.sample("new"))
    assert (ann.learn(SPAM, "ham").known, trained.status().ham) == (1, 40)


def test_a_messages_page_explains_the_verdict_of_its_delivery_and_leads_to_todays(site):
    person, page = site.person(), site.deliver(SPAM)
    before = person.get(page).words
    assert "Today it would still be spam" in before
    site.filter.learn_all([(mail.numbered(SPAM, number), "ham") for number in range(30)])
    after, today = person.get(page).words, person.get(f"{page}?when=today").words
    assert after == before.replace("would still be spam", "would be ham")
    assert "On delivery it was spam" in today
    assert "You have taught 30 messages from this sender as good mail" in today


def test_the_ledger_names_a_marked_message_and_undoes_any_batch(site):
    person = site.person()
    person.post(f"{site.deliver(SPAM)}/mark", {"action": "ham"})
    assert person.get("/ledger").subjects == subjects(SPAM)
    assert person.submit("/ledger/undo", {"batch": 1}).notice.startswith("Batch 1 is undone: 80 messages")
    assert site.filter.status()[:2] == (0, 1)


def test_the_ledger_has_pages(site):
    for number in range(PAGE):
        site.filter.learn(mail.numbered(HAM, number), "ham")
    first = site.person().get("/ledger")
    shown = first.text + site.person().get(first.next_page).text
    assert re.findall(r'"number">#(\d+)', shown) == [str(n) for n in range(PAGE + 1, 0, -1)]


def test_senders_are_added_as_people_paste_them_and_removed(site):
    person = site.person("ann")
    person.post("/lists/change", {"kind": "block", "add": "Al B <Al@a.example>; b.example c.example,"})
    person.post("/lists/change", {"kind": "block", "remove": "b.example"})
    listed = lists.entries(site.filter.for_user("ann"), "block")
    assert [one.entry for one in listed] == ["al@a.example", "c.example"]
    site.deliver(mail.message("Hi", sender="al@a.example"), "ann")
    assert "blocked sender" in person.get("/").text


def test_the_overview_counts_each_days_mail_and_corrections(site, monkeypatch):
    now = time.time()
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: now - 2 * 86_400)
        site.deliver(HAM, "bob")
    site.deliver(DOUBTFUL, "ann")
    site.person("ann").post(f"{site.deliver(SPAM, 'ann')}/mark", {"action": "ham"})
    today = date.fromtimestamp(now)
    busy = {u: [day for day in overview.days(site.filter.for_user(u)) if day.mail] for u in ("ann", "")}
    assert busy["ann"] == [(today, 0, 1, 1, 1, 0, 1, 0)]
    assert busy[""] == [(today - timedelta(2), 1, 0, 0, 0, 0, 0, 0), *busy["ann"]]
    assert site.person().get("/overview").totals == {"junked": 0, "missed": 0, "rescued": 1, "corrections": 1}


def test_the_strongest_clues_are_those_that_part_the_classes(empty):
    for number in range(12):
        empty.learn(mail.message(f"shared picnic {'rare' * (number == 0)}", id=number), "ham")
        empty.learn(mail.message("shared jackpot", id=number), "spam")
    assert overview.strongest(empty, 1) == {"ham": [("picnic", 0, 12)], "spam": [("jackpot", 12, 0)]}


@pytest.mark.parametrize("engine", ENGINES)
def test_the_chain_runs_unbroken_from_the_prior_into_the_verdicts_band(home, engine):
    with running(home, f'engine = "{engine}"') as site:
        for raw, label in ((SPAM, "spam"), (HAM, "ham")):
            explained = why.laid_out(site.filter.explain(raw, top=10**6), read(raw), raw)
            links, ham_cutoff, spam_cutoff = explained.chain
            assert [link.start for link in links[1:]] == [link.end for link in links[:-1]]
            assert all(0 < link.end < 100 for link in links)
            assert links[-1].step.log_odds == pytest.approx(explained.explanation.verdict.log_odds)
            assert links[-1].end > spam_cutoff if label == "spam" else links[-1].end < ham_cutoff
            assert f"Verdict: {label}" in site.person().get(site.deliver(raw)).text


def test_pasted_words_are_marked_by_their_ratios_and_nothing_is_kept(site):
    text = site.person().post("/why/text", {"message": "\r\n" + DOUBTFUL.decode().replace("\n", "\r\n")}).text
    marked = {word: side for side, word in re.findall(r'<mark class="(\w+) s\d" title[^>]*>(.*?)<', text)}
    assert (marked["Click"], marked["Thanks."]) == ("spam", "ham")
    assert (remembered(site.filter), len(site.filter.log())) == ([], 1)


def test_each_empty_page_says_what_to_do_next(tmp_path):
    with running(tmp_path) as site:
        person = site.person()
        for path, advice in {
            "/": f"hamwise --home {tmp_path} filter &lt; message.eml",
            "/?q=nothing": "Try fewer words",
            "/overview": f"hamwise --home {tmp_path} train",
            "/ledger": f"hamwise --home {tmp_path} train",
            "/lists": "Add an address",
        }.items():
            assert advice in person.get(path).text


def test_with_the_history_off_the_pages_say_so_and_make_no_file(home):
    with running(home, "[history]\ndays = 0") as site:
        person = site.person()
        for path in ("/", "/overview"):
            assert "history is turned off" in person.get(path).text
        assert (person.get("/messages/1").status, person.get("/ledger").status) == (404, 200)
        assert person.post("/ledger/undo", {"batch": 1}).status == 303
    assert not list(home.glob("history*"))


def test_a_mark_moves_the_message_of_a_watched_account_and_undo_moves_it_back(home):
    with imap_server.running() as server:
        mailbox = imap_account.Mailbox(server, home)
        mailbox.check()
        junked, kept = mailbox.add(imap_account.spam()), mailbox.add(imap_account.ham())

        def filed():
            mailbox.check()
            return mailbox.held("INBOX"), mailbox.held("Junk")

        assert filed() == ([kept], [junked])
        with running(home) as site:
            person = site.person()
            pages = {entry.label: f"/messages/{entry.seq}" for entry in remembered(site.filter)}
            person.post(f"{pages['spam']}/mark", {"action": "ham"})
            person.post(f"{pages['ham']}/mark", {"action": "spam"})
            assert filed() == ([junked], [kept])
            assert (mailbox.lesson(junked), mailbox.batches()) == (("ham", "stated"), 2)
            person.post(f"{pages['ham']}/mark", {"action": "undo"})
            person.post("/ledger/undo", {"batch": 2})
            assert filed() == filed() == ([kept], [junked])
        assert (mailbox.lesson(junked), mailbox.lesson(kept)) == (None, None)
        mailbox.client.logout()
