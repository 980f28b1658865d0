"""One user's report stops copies, the site learns what users agree on, and all of it can be taken back."""

import io
from concurrent.futures import ThreadPoolExecutor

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
from hamwise.learning.sharing import reconcile
from hamwise.store import Model
from hamwise.store.ledger import reports

SHARING = {"users": {"share_reports": True}}
THREE = ("ann", "bob", "cat")


def campaign(n, secret=""):
    """A kind of spam that the site has not seen. It is too short to have copies."""
    body = f"Solar grant {n}: homeowners qualify for subsidised rooftop panels. Zero deposit. {secret}"
    return mail.message(body, "Solar grant eligibility", f"Grants <desk@solar{n}.example>", id=n)


def newsletter(n, sender="news@garden.example", headers=""):
    """The copy of one issue that the n-th reader gets."""
    body = (
        f"Hello reader {n}. This month on the allotment we look at the seed catalogue, pruning roses, "
        "turning compost and lifting dahlias before the frost. The committee meets on Tuesday in the hall."
    )
    return mail.message(body, "Allotment notes", sender, id=n, headers=headers)


def shared(site):
    with site.store.reading() as sql:
        return set(reports.shared_lessons(sql, Model(sql, "").id))


def ids(*raws):
    return {read(raw).id for raw in raws}


def report(user, *raws):
    return [user.learn(raw, "spam") for raw in raws]


def report_each(site, make, names=THREE):
    return [site.for_user(name).learn(make(n), "spam") for n, name in enumerate(names)]


def scores(spam_filter):
    return [round(v.log_odds, 6) for v in spam_filter.classify_all([*mail.sample("new"), campaign(99)])]


def is_stopped(site, raw, user="eve"):
    return site.for_user(user).classify(raw).reason == "reported"


@pytest.fixture
def site(home):
    with hamwise.open(configure(home, "users.share_reports = true")) as spam_filter:
        yield spam_filter


@pytest.fixture
def any_site(any_home):
    with hamwise.open(mail.train(configure(any_home, "users.share_reports = true"))) as spam_filter:
        yield spam_filter


@pytest.fixture
def ann(site):
    return site.for_user("ann")


def test_one_report_stops_copies_for_the_others_and_changes_no_score(any_site):
    before, ann = scores(any_site), any_site.for_user("ann")
    [change] = report(ann, newsletter(1))
    verdict = any_site.for_user("bob").classify(newsletter(2, "other@sender.example"))
    assert (verdict.label, verdict.reason) == ("spam", "reported")
    assert is_stopped(any_site, newsletter(2), None)
    assert "ann" not in "".join(any_site.for_user("bob").explain(newsletter(2)).notes)
    assert scores(any_site.for_user("bob")) == before
    ann.undo(change.batch)
    assert not is_stopped(any_site, newsletter(2))
    ann.redo(change.batch)
    assert is_stopped(any_site, newsletter(2))
    ann.learn(newsletter(1), "ham")
    assert not is_stopped(any_site, newsletter(2))


@pytest.mark.parametrize("keeper", ["dan", None])
def test_a_sender_whose_mail_anyone_has_kept_is_spared(any_site, keeper):
    report(any_site.for_user("ann"), newsletter(1))
    earlier = mail.message("Last month's notes", sender="news@garden.example")
    any_site.for_user(keeper).learn(earlier, "ham", rank="assumed")
    assert not is_stopped(any_site, newsletter(2))
    any_site.for_user(keeper).forget(earlier)
    assert is_stopped(any_site, newsletter(2))


def test_an_address_on_a_known_spam_does_not_show_whether_another_user_keeps_its_mail(site, ann):
    report(ann, newsletter(1))
    probe = newsletter(2, "lover@secret.example")
    before = site.for_user("eve").explain(probe)
    site.for_user("dan").learn(mail.message("Tonight?", sender="lover@secret.example"), "ham")
    assert site.for_user("eve").explain(probe) == before
    assert not is_stopped(site, probe, "dan")


@pytest.mark.parametrize(
    ("domain", "result", "stopped"),
    [("wikipedia.org", "pass", False), ("wikipedia.org", "fail", True), ("gmail.com", "pass", True)],
)
def test_a_vouched_sender_at_an_established_domain_is_spared(home, domain, result, stopped):
    header = f"Authentication-Results: mx.example.org; dmarc={result} header.from={domain}\n"
    with hamwise.open(home, settings={**SHARING, "lists": {"authserv_id": "mx.example.org"}}) as site:
        report(site.for_user("ann"), newsletter(1, f"news@{domain}", header))
        assert is_stopped(site, newsletter(2, f"news@{domain}", header)) == stopped


def test_the_site_learns_only_once_three_users_agree(any_site):
    eve, log = any_site.for_user("eve"), any_site.log()
    before = scores(eve)
    report(any_site.for_user("ann"), *map(campaign, range(5)))
    report(any_site.for_user("bob"), *map(campaign, range(5, 10)))
    report(any_site.for_user("cat"), newsletter(1))
    assert scores(eve) == before
    [change] = report(any_site.for_user("cat"), campaign(10))
    assert shared(any_site) == ids(*map(campaign, range(11)))
    assert eve.classify(campaign(99)).label == "spam"
    assert "spam" not in {verdict.label for verdict in eve.classify_all(mail.sample("new")[1::2])}
    any_site.for_user("cat").undo(change.batch)
    assert (shared(any_site), scores(eve), any_site.log()) == (set(), before, log)


def test_on_a_large_site_it_takes_more_than_three(site):
    for n in range(16):
        site.for_user(f"user{n}").learn(mail.clear_ham(), "ham")
    report_each(site, campaign)
    assert shared(site) == set()
    report(site.for_user("dan"), campaign(3))
    assert len(shared(site)) == 4


def test_nothing_that_is_in_only_one_users_mail_reaches_the_site(site, ann):
    report_each(site, lambda n: campaign(n, "xylograph" * (n == 0)))
    ann.learn(mail.message("The biopsy was clear.", sender="doctor@clinic.example"), "ham")
    assert len(shared(site)) == 3
    site_tokens = "SELECT token FROM tokens WHERE model = (SELECT id FROM models WHERE name = '')"
    tokens = " ".join(token for (token,) in tamper(site.home, site_tokens))
    assert "rooftop" in tokens
    assert [word for word in ("xylograph", "solar0", "biopsy", "clinic.example") if word in tokens] == []
    with site.store.reading() as sql:
        assert {(it.sender, it.subject) for it in Model(sql, "").lessons if it.rank == "shared"} == {("", "")}


def test_a_newsletter_that_three_users_junk_is_not_learned_while_a_fourth_keeps_it(site):
    report_each(site, newsletter)
    assert len(shared(site)) == 3
    site.for_user("dan").learn(newsletter(20), "ham", rank="assumed")
    assert shared(site) == set()
    assert site.for_user("eve").classify(newsletter(30)).label != "spam"


def test_reports_count_only_while_the_setting_is_on_and_then_earlier_ones_do_too(trained):
    report_each(trained, newsletter)
    assert (shared(trained), is_stopped(trained, newsletter(9))) == (set(), False)
    with hamwise.open(trained.home, settings=SHARING) as site:
        assert [(row.copies, row.learned) for row in contributions.listed(site)] == [(1, 1)] * 3
    assert [row.reasons for row in contributions.listed(trained)] == [{"off": 1}] * 3
    assert shared(trained) == set()


def test_lessons_that_may_only_repeat_a_verdict_are_no_reports(site, ann):
    ann.learn(newsletter(1), "spam", rank="filed")
    assert not is_stopped(site, newsletter(2))
    with pytest.raises(InputError, match="rank"):
        ann.learn(campaign(2), "spam", rank="shared")


def test_removing_the_reporters_leaves_no_trace(any_site):
    tables = ("lessons", "changes", "tokens", "reports", "report_keys", "reporters WHERE owner <> ''")
    before = [tamper(any_site.home, f"SELECT count(*) FROM {table}") for table in tables]
    report_each(any_site, newsletter)
    contributions.set_barred(any_site, "cat", barred=True)
    users.remove(any_site, list(THREE))
    assert [tamper(any_site.home, f"SELECT count(*) FROM {table}") for table in tables] == before
    assert not any_site.status().needs_rebuild


def test_the_sites_own_lesson_of_a_message_is_whole_and_stays(site, ann):
    report_each(site, campaign)
    change = site.learn(campaign(0), "spam")
    assert shared(site) == ids(campaign(1), campaign(2))
    with site.store.reading() as sql:
        assert Model(sql, "").lessons.get(read(campaign(0)).id).groups == read(campaign(0)).groups
    ann.forget(campaign(0))
    assert (shared(site), site.explain(campaign(0)).learned) == (set(), "spam")
    site.undo(change.batch)
    assert site.status()[:2] == (40, 40)


def test_a_day_with_too_many_reports_shares_none(home):
    with hamwise.open(home, "ann", settings={"users": {"share_reports": True, "max_daily_shares": 2}}) as ann:
        report(ann, campaign(0))
        tamper(home, "UPDATE lessons SET time = time - 86400")
        report(ann, newsletter(1), campaign(2))
        assert is_stopped(ann, newsletter(9))
        report(ann, campaign(3))
        assert not is_stopped(ann, newsletter(9))
        assert contributions.listed(ann)[0].reasons == {"busy_day": 3, "no_fingerprint": 1}


def test_a_site_without_ham_stops_copies_but_learns_nothing(any_home):
    with hamwise.open(any_home, settings=SHARING) as site:
        report_each(site, newsletter)
        assert (site.status()[:2], is_stopped(site, newsletter(9))) == ((0, 0), True)
    assert (
        b"until it has been taught 10 ham"
        in call(configure(any_home, "users.share_reports = true"), "users", "shared").stderr
    )


def test_shared_lessons_take_only_a_fifth_of_the_ledger(home):
    with hamwise.open(home, settings={**SHARING, "max_lessons": 100}) as site:
        report_each(site, campaign, THREE * 8)
        assert (sum(site.status()[:2]), len(shared(site))) == (100, 20)


def test_sharing_that_fails_loses_no_lesson_and_is_finished_later(site, monkeypatch):
    def failing(*_):
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patched:
        patched.setattr(reports, "note_taught_from", failing)
        assert [change.learned for change in report_each(site, campaign)] == [1, 1, 1]
    assert shared(site) == set()
    assert reconcile.catch_up(site.store, site.settings)
    assert len(shared(site)) == 3
    assert not reconcile.catch_up(site.store, site.settings)


def test_users_who_report_and_forget_at_once_neither_deadlock_nor_miss_a_change(any_site):
    def work(n):
        user = any_site.for_user(THREE[n % 3])
        report(user, campaign(n), campaign(n + 10))
        user.forget(campaign(n + 10))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(6)))
    assert shared(any_site) == ids(*map(campaign, range(6)))
    assert call(any_site.home, "doctor").returncode == 0


def test_the_administrator_sees_what_became_of_the_reports_and_can_bar_a_user(site, ann):
    report_each(site, campaign)
    report(ann, newsletter(1), newsletter(2, "post@club.example"))
    site.for_user("bob").learn(mail.message("Hello", sender="post@club.example"), "ham")
    assert records(call(site.home, "users", "shared", "--json"))[0] == {
        "user": "ann",
        "spam": 2,
        "copies": 1,
        "learned": 1,
        "held": 1,
        "barred": False,
        "reasons": {"kept_sender": 1, "no_fingerprint": 1},
    }
    assert b"for 1: from a sender whose mail someone has kept" in call(site.home, "users", "shared").stdout
    assert b"Took back 2 reports" in call(site.home, "users", "unshare", "Ann").stdout
    report(ann, campaign(3))
    assert (shared(site), is_stopped(site, newsletter(9)), ann.status().spam) == (set(), False, 4)
    assert b"ann (barred)" in call(site.home, "users", "shared").stdout
    assert b"Shared 3 reports" in call(site.home, "users", "share", "ann").stdout
    assert "no user 'nobody'" in complaint(call(site.home, "users", "unshare", "nobody"))


def test_shares_and_bars_survive_export_and_import(site, ann, any_home):
    report_each(site, campaign, (*THREE, "dan"))
    report(ann, newsletter(1))
    contributions.set_barred(site, "dan", barred=True)
    export(site, file := io.BytesIO())
    with hamwise.open(any_home, settings=SHARING) as target:
        for _ in range(2):
            import_(target, file, "backup")
            assert contents(any_home) == contents(site.home)
            assert contributions.listed(target) == contributions.listed(site)
        assert scores(target) == scores(site)
        assert is_stopped(target, newsletter(9))


def test_a_users_explanation_names_no_sender_or_rare_word_of_the_sites_ham(site, ann):
    letters = [
        mail.message(f"Results {n}. {'Xylograph.' * (n == 0)}", sender="doctor@clinic.example", id=n)
        for n in range(4)
    ]
    site.learn_all((letter, "ham") for letter in letters)
    site.learn(letters[0].replace(b"Results", b"More results"), "ham")
    probe = mail.message("Xylograph", sender="doctor@clinic.example", id="probe")
    secrets = {"xylograph", "from:address:doctor@clinic.example"}

    def named(spam_filter):
        found = spam_filter.explain(probe, top=1000)
        chain = found.log_r0 + found.log_rest + sum(clue.log_ratio for clue in found.clues)
        assert chain == pytest.approx(-found.verdict.log_odds)
        assert secrets & set(found.log_ratios) == secrets & {clue.token for clue in found.clues}
        return {clue.token: clue.ham for clue in found.clues if clue.token in secrets}

    assert (set(named(site)), named(ann)) == (secrets, {})
    ann.learn(probe, "ham")
    assert named(ann) == dict.fromkeys(secrets, 1)
