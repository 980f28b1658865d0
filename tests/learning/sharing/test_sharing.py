"""Users' reports teach the site, within bounds, and can always be taken back."""

import io
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from support import mail
from support.commands import call, complaint
from support.mail import records
from support.stores import configure, contents, tamper

import hamwise
from hamwise.admin import contributions, users
from hamwise.admin.backup.exporting import export
from hamwise.admin.backup.importing import import_
from hamwise.errors import InputError, StoreError
from hamwise.filter import read
from hamwise.learning.sharing import reconcile, site_lessons

SHARING = {"users": {"share_reports": True}}
LIST_FIELDS = (
    "Precedence: bulk\nList-Id: <notes.garden.example>\nList-Unsubscribe: <https://garden.example/u>\n"
)


def campaign(n, sender=None):
    """A kind of spam that the site has not seen."""
    body = (
        f"Solar grant {n}: homeowners qualify for subsidised rooftop panels. Eligibility quiz, zero deposit."
    )
    return mail.message(body, "Solar grant eligibility", sender or f"Grants <desk@solar{n}.example>", id=n)


def newsletter(n):
    body = f"Allotment notes {n}: seed catalogue, pruning roses, compost and dahlias. Tools on sale."
    return mail.message(body, f"Allotment notes {n}", "news@garden.example", id=n, headers=LIST_FIELDS)


def shared(site):
    with site.store.reading() as sql:
        return dict(sql.rows("SELECT id, label FROM lessons WHERE rank = 'shared'"))


def ids(label, *raws):
    return {read(raw).id: label for raw in raws}


def report(user, *raws):
    return [user.learn(raw, "spam") for raw in raws]


def scores(spam_filter):
    return [round(v.log_odds, 6) for v in spam_filter.classify_all([*mail.sample("new"), campaign(99)])]


@pytest.fixture
def site(home):
    with hamwise.open(configure(home, "users.share_reports = true")) as spam_filter:
        yield spam_filter


@pytest.fixture
def ann(site):
    return site.for_user("ann")


def test_one_users_reports_junk_the_next_such_spam_for_someone_who_taught_nothing(site, ann):
    bob, log = site.for_user("bob"), site.log()
    assert bob.classify(campaign(99)).label != "spam"
    report(ann, *map(campaign, range(5)))
    assert [user.classify(campaign(99)).label for user in (ann, bob)] == ["spam", "spam"]
    assert {verdict.label for verdict in bob.classify_all(mail.sample("new")[1::2])} == {"ham"}
    assert site.log() == log


def test_nothing_is_shared_unless_the_setting_is_on_and_then_earlier_reports_count(trained):
    report(trained.for_user("ann"), campaign(1))
    assert shared(trained) == {}
    with hamwise.open(trained.home, settings=SHARING) as site:
        assert contributions.listed(site) == [("ann", 1, 0, 0, False)]
    report(trained.for_user("ann"), campaign(2))
    assert shared(trained) == ids("spam", campaign(1))
    trained.for_user("ann").forget(campaign(1))
    assert shared(trained) == {}


def test_lessons_that_may_only_repeat_a_verdict_are_not_shared(site, ann):
    ann.learn(campaign(1), "spam", rank="filed")
    ann.learn(newsletter(1), "ham", rank="assumed")
    ann.learn(newsletter(2), "ham", rank="filed")
    assert shared(site) == ids("ham", newsletter(2))
    with pytest.raises(InputError, match="rank"):
        ann.learn(campaign(2), "spam", rank="shared")


def test_undo_redo_relabel_and_forget_are_all_followed(site, ann):
    before = scores(site)
    [change] = report(ann, campaign(1))
    after = scores(site)
    ann.undo(change.batch)
    assert (shared(site), scores(site)) == ({}, before)
    ann.redo(change.batch)
    assert (shared(site), scores(site)) == (ids("spam", campaign(1)), after)
    ann.learn(campaign(1), "ham")
    assert ids("spam", campaign(1)) != shared(site)
    ann.forget(campaign(1))
    assert (shared(site), scores(site)) == ({}, before)


def test_a_lesson_stays_until_its_last_reporter_goes_and_then_leaves_no_trace(any_home):
    with hamwise.open(mail.train(configure(any_home, "users.share_reports = true"))) as site:
        tables = ("lessons", "changes", "tokens", "reports", "reporters")
        before = [tamper(any_home, f"SELECT count(*) FROM {table}") for table in tables]
        for name in ("ann", "bob"):
            report(site.for_user(name), campaign(1))
        users.remove(site, ["ann"])
        assert shared(site) == ids("spam", campaign(1))
        users.remove(site, ["bob"])
        assert [tamper(any_home, f"SELECT count(*) FROM {table}") for table in tables] == before
        assert not site.status().needs_rebuild


def test_a_newsletter_needs_three_reporters_and_one_keeper_outweighs_them(site):
    for n, name in enumerate(("ann", "bob", "cat")):
        assert shared(site) == {}
        report(site.for_user(name), newsletter(n), newsletter(n + 10))
    assert len(shared(site)) == 6
    site.for_user("dan").learn(newsletter(20), "ham", rank="assumed")
    assert shared(site) == {}
    assert site.for_user("ann").classify(newsletter(30)).label == "spam"
    assert site.for_user("eve").classify(newsletter(30)).label != "spam"
    site.for_user("dan").forget(newsletter(20))
    assert len(shared(site)) == 6


def test_the_sites_own_lessons_come_first(site, ann):
    report(ann, campaign(1), campaign(2))
    change = site.learn(campaign(3, "desk@solar1.example"), "ham", rank="assumed")
    assert shared(site) == ids("spam", campaign(2))
    site.undo(change.batch)
    assert len(shared(site)) == 2
    change = site.learn(campaign(2), "spam")
    ann.forget(campaign(2))
    assert site.labels(ids("spam", campaign(2))) == ids("spam", campaign(2))
    site.undo(change.batch)
    assert shared(site) == ids("spam", campaign(1))


def test_what_the_administrator_forgets_does_not_come_back(site, ann):
    report(ann, campaign(1))
    site.forget(campaign(1))
    report(ann, campaign(2, "desk@solar1.example"))
    assert shared(site) == ids("spam", campaign(2, "desk@solar1.example"))


def from_strangers(raws):
    return [
        raw.replace(b"From: ", b"From: <new%d@stranger.example>\nX-Was: " % n, 1)
        for n, raw in enumerate(raws)
    ]


def test_a_user_who_junks_good_mail_shares_nothing_not_even_what_the_site_could_not_judge(site, ann):
    before = scores(site)
    report(ann, campaign(1), *from_strangers(mail.sample("ham")[:12]), campaign(2))
    assert (shared(site), scores(site)) == ({}, before)


def test_spam_is_held_back_while_the_site_has_no_ham_with_such_a_header(site, ann):
    fields = b"".join(b"X-Of-Today-%c: 1\n" % letter for letter in b"ABCDEFGHIJKLMNOP")
    report(ann, fields + campaign(1))
    assert shared(site) == {}
    site.learn(fields + mail.clear_ham(), "ham")
    report(ann, fields + campaign(2))
    assert shared(site) == ids("spam", campaign(2))


def test_spam_that_users_rescue_stays_spam_for_the_others_until_three_agree(site):
    for name in ("ann", "bob", "cat"):
        assert shared(site) == {}
        site.for_user(name).learn(mail.clear_spam(), "ham")
    assert shared(site) == ids("ham", mail.clear_spam())


def test_a_day_with_too_many_reports_shares_none_and_ham_is_cut_off_at_the_bound(home):
    with hamwise.open(home, "ann", settings={"users": {"share_reports": True, "max_daily_shares": 3}}) as ann:
        report(ann, campaign(0))
        for table in ("lessons", "reports"):
            tamper(home, f"UPDATE {table} SET time = time - 86400")
        report(ann, *map(campaign, (1, 2, 3)))
        assert len(shared(ann)) == 4
        report(ann, campaign(4))
        assert shared(ann) == ids("spam", campaign(0))
        ann.learn_all((newsletter(n), "ham") for n in range(5))
        assert list(shared(ann).values()).count("ham") == 3


def test_a_site_with_no_lessons_takes_spam_only_while_it_has_ham(any_home):
    with hamwise.open(any_home, settings=SHARING) as site:
        site.for_user("ann").learn_all((raw, "spam") for raw in mail.sample("spam"))
        assert site.status()[:2] == (0, 0)
        change = site.for_user("bob").learn_all((raw, "ham") for raw in mail.sample("ham"))
        verdicts = site.for_user("cat").classify_all([mail.clear_spam(), mail.clear_ham()])
        assert [verdict.label for verdict in verdicts] == ["spam", "ham"]
        site.for_user("bob").undo(change.batch)
        assert site.status()[:2] == (0, 0)


def test_shared_lessons_take_only_a_fifth_of_a_full_ledger(home):
    with hamwise.open(home, "ann", settings={**SHARING, "max_lessons": 80}) as ann:
        ann.learn_all((campaign(n), "spam") for n in range(30))
        assert (sum(ann.for_user(None).status()[:2]), len(shared(ann))) == (80, 16)


@pytest.mark.parametrize("failing", [1, 2, 3])
def test_sharing_that_is_cut_short_is_finished_later(site, ann, monkeypatch, failing):
    add, calls = site_lessons.add, count(1)

    def dying(*arguments):
        add(*arguments)
        if next(calls) == failing:
            raise StoreError("The disk is full.")

    monkeypatch.setattr(reconcile, "_STEP", 2)
    monkeypatch.setattr(site_lessons, "add", dying)
    assert ann.learn_all((campaign(n), "spam") for n in range(5)).learned == 5
    assert len(shared(site)) < 5
    assert reconcile.catch_up(site.store, site.settings)
    assert shared(site) == ids("spam", *map(campaign, range(5)))
    assert not reconcile.catch_up(site.store, site.settings)


def test_users_who_report_and_forget_at_once_neither_deadlock_nor_miss_a_change(any_home):
    with hamwise.open(mail.train(configure(any_home, "users.share_reports = true"))) as site:

        def work(n):
            user = site.for_user(f"user{n % 3}")
            report(user, campaign(n), campaign(n + 10))
            user.forget(campaign(n + 10))

        with ThreadPoolExecutor(4) as threads:
            list(threads.map(work, range(6)))
        assert shared(site) == ids("spam", *map(campaign, range(6)))
    assert call(any_home, "doctor").returncode == 0


def test_the_administrator_sees_each_users_share_and_takes_it_back_in_one_command(site, ann):
    site.for_user("bob").learn(mail.clear_ham(), "ham")
    before = scores(site)
    report(ann, campaign(1), campaign(2), newsletter(1))
    assert records(call(site.home, "users", "shared", "--json")) == [
        {"user": "ann", "spam": 2, "ham": 0, "held": 1, "barred": False},
        {"user": "bob", "spam": 0, "ham": 1, "held": 0, "barred": False},
    ]
    assert b"Took back 2 spam and 0 ham" in call(site.home, "users", "unshare", "Ann").stdout
    report(ann, campaign(3))
    assert (scores(site), ann.status().spam) == (before, 4)
    assert b"ann (barred)" in call(site.home, "users", "shared").stdout
    assert b"3 spam and 0 ham" in call(site.home, "users", "share", "ann").stdout
    assert "no user 'nobody'" in complaint(call(site.home, "users", "unshare", "nobody"))


def test_shares_and_bars_survive_export_and_import(site, ann, any_home):
    report(ann, campaign(1), newsletter(1))
    report(site.for_user("bob"), campaign(2))
    contributions.set_barred(site, "bob", barred=True)
    export(site, file := io.BytesIO())
    with hamwise.open(any_home, settings=SHARING) as target:
        for _ in range(2):
            import_(target, file, "backup")
            assert contents(any_home) == contents(site.home)
            assert contributions.listed(target) == contributions.listed(site)
        assert scores(target) == scores(site)
        target.for_user("ann").forget(campaign(1))
        assert shared(target) == {}
