import pytest
from support import mail
from support.stores import configure, contents

import hamwise
from hamwise.admin import users
from hamwise.errors import InputError
from hamwise.filter import deliver
from hamwise.store import Model
from hamwise.store.ledger import access_keys
from hamwise.verdict.sender_lists import lists


def newsletter(issue):
    body = f"This week in the garden club: seeds, pruning roses and a sale of tools. Issue {issue}."
    return mail.message(body, f"Garden notes {issue}", "Garden Club <news@garden.example>", id=issue)


def test_one_junks_a_newsletter_one_keeps_it_and_a_third_gets_the_sites_verdict(trained):
    ann, bob, new = map(trained.for_user, ("ann", "bob", "new"))
    ann.learn(newsletter(1), "spam")
    bob.learn(newsletter(1), "ham")
    for site_learns in (None, "ham", "spam"):
        if site_learns:
            trained.learn_all((newsletter(issue), site_learns) for issue in range(10, 20))
        assert [user.classify(newsletter(2)).label for user in (ann, bob)] == ["spam", "ham"]
        assert new.classify(newsletter(2)) == trained.classify(newsletter(2))


@pytest.mark.parametrize("at_once", [True, False])
def test_a_user_who_teaches_only_spam_keeps_their_ham(trained, at_once):
    ann, before = trained.for_user("ann"), trained.status()
    reports = [(mail.numbered(raw, at), "spam") for at, raw in enumerate((mail.sample("spam") * 2)[:50])]
    for batch in [reports] if at_once else [[report] for report in reports]:
        ann.learn_all(batch)
    assert ann.status()[:2] == (50, 0)
    assert [ann.classify(raw).label for raw in mail.sample("new")[1::2]] == ["ham"] * 3
    assert trained.status() == before


def test_a_users_lesson_is_a_correction_only_if_it_goes_against_the_verdict(trained):
    ann = trained.for_user("ann")
    lessons = [(mail.clear_ham(), "spam"), (mail.clear_spam(), "spam")]
    ids = [ann.classify(raw).id for raw, _ in lessons]
    for raw, label in lessons:
        ann.learn(raw, label)
    with trained.store.reading() as transaction:
        assert [Model(transaction, "ann").lessons.get(id).correction for id in ids] == [True, False]


def test_case_tags_and_aliases_name_one_layer(home):
    configure(home, '[users.aliases]\n"Sales@example.org" = "ANN@example.org"')
    with hamwise.open(home) as site:
        site.for_user("ann@example.org").learn(mail.clear_ham(), "spam")
        for name in ("Ann+shop@Example.org", " ann@example.org ", "sales+eu@example.org"):
            assert deliver(site, mail.clear_ham(), name).verdict.label == "spam"
        assert deliver(site, mail.clear_ham(), "ann@example.net").verdict.label == "ham"


def test_without_layers_everyone_teaches_the_site(home):
    with hamwise.open(configure(home, "users.layers = false")) as site:
        site.for_user("ann").learn(mail.clear_spam(), "spam")
        assert site.status().spam == site.for_user("bob").status().spam == 41
        assert users.listed(site) == []


def test_only_a_lesson_makes_a_layer_and_the_cap_holds_until_one_is_removed(any_home):
    with hamwise.open(configure(any_home, "users.max_layers = 1")) as site:
        ann, bob = site.for_user("ann"), site.for_user("bob")
        bob.classify(mail.clear_ham())
        bob.forget(mail.clear_ham())
        bob.rebuild()
        ann.learn(mail.clear_spam(), "spam")
        with pytest.raises(InputError, match="max_layers"):
            bob.learn(mail.clear_spam(), "spam")
        assert ann.learn(mail.clear_ham(), "ham").learned == site.learn(mail.clear_ham(), "ham").learned == 1
        users.remove(site, ["ann"])
        assert bob.learn(mail.clear_spam(), "spam").learned == 1


def rows(site):
    tables = ("models", "tokens", "lessons", "batches", "changes", "senders", "access_tokens")
    with site.store.reading() as sql, site.history.using() as history:
        kept = [sql.rows(f"SELECT * FROM {table}") for table in (*tables, "sessions")]
        kept += [history.rows(f"SELECT * FROM {table} WHERE user <> ''") for table in ("messages",)]
    return list(map(set, kept))


def test_removal_takes_all_of_that_user_and_nothing_else(any_home):
    def move_in(name):
        user = site.for_user(name)
        user.learn(mail.clear_spam(), "spam")
        lists.add(user, "block", ["offers.example"])
        access_keys.issue(site.store, access_keys.create(site.store, name, "phone")[1], "session", 60)
        deliver(user, mail.clear_ham())

    with hamwise.open(any_home) as site:
        move_in("")
        move_in("bob")
        before = rows(site)
        move_in("ann")
        assert all(now > then for now, then in zip(rows(site), before, strict=True))
        [ann] = users.remove(site, ["Ann+shop", "ann"])
        assert ann._replace(learned_at=0) == ("ann", 1, 0, 0, 1, 1, 0)
        assert rows(site) == before


def test_a_user_who_has_only_history_can_be_removed(empty):
    deliver(empty, mail.clear_ham(), "ann")
    assert empty.history.has_user("ann")
    users.remove(empty, ["ann"])
    assert not empty.history.has_user("ann")


@pytest.mark.parametrize(("name", "cause"), [("", "no user"), ("bob", "no user"), ("sales", "alias of ann")])
def test_a_wrong_name_removes_nobody(home, name, cause):
    with hamwise.open(configure(home, 'users.aliases = {sales = "ann"}')) as site:
        site.for_user("ann").learn(mail.clear_spam(), "spam")
        before = contents(home)
        with pytest.raises(InputError, match=cause):
            users.remove(site, ["ann", name])
    assert contents(home) == before


def test_a_layer_whose_name_became_an_alias_is_removed_by_that_name(tmp_path):
    with hamwise.open(tmp_path) as site:
        for name in ("ann", "sales"):
            site.for_user(name).learn(mail.clear_spam(), "spam")
    with hamwise.open(configure(tmp_path, 'users.aliases = {sales = "ann"}')) as site:
        users.remove(site, ["sales"])
        assert [owner.user for owner in users.listed(site)] == ["ann"]
