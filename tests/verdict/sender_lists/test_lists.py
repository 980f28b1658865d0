import pytest
from support import mail
from support.stores import configure

import hamwise
from hamwise.errors import InputError
from hamwise.filter import deliver, read
from hamwise.store.ledger import senders
from hamwise.verdict.sender_lists import lists


def sent_by(sender):
    return mail.message("Hello there", sender=sender)


def reason(spam_filter, sender):
    return spam_filter.classify(sent_by(sender)).reason


def test_lists_work_untrained_and_can_be_shown_and_emptied_on_either_store(any_home):
    with hamwise.open(any_home) as site:
        lists.add(site, "block", ["offers.example", "eve@example.org"])
        lists.add(site, "allow", ["ann@example.org"], unverified=True)
        who = ("x@offers.example", "ann@example.org", "bob@example.org", "a\0b@offers.example", "")
        assert [(v.label, v.reason) for v in site.classify_all(map(sent_by, who))] == [
            *[("spam", "block"), ("ham", "allow"), ("unsure", "untrained")],
            *[("spam", "block"), ("unsure", "untrained")],
        ]
        assert [e.entry for e in lists.entries(site, "block")] == ["eve@example.org", "offers.example"]
        removed = lists.remove(site, "block", ["Offers.example", "ann@example.org"])
        assert [listed.entry for listed in removed] == ["offers.example"]
        assert (reason(site, who[0]), reason(site, who[1])) == ("untrained", "allow")


def test_a_list_overrules_the_model_and_leaves_its_figures(trained):
    raw = mail.clear_spam()
    before = trained.explain(raw)
    lists.add(trained, "allow", read(raw).senders, unverified=True)
    after = trained.explain(raw)
    assert (before.verdict.label, before.notes) == ("spam", ())
    assert (
        after.verdict == before.verdict._replace(label="ham", reason="allow") == deliver(trained, raw).verdict
    )
    assert after._replace(verdict=before.verdict, notes=()) == before
    assert f"The site's allow list has {read(raw).senders[0]}, unverified. That decided" in after.notes[0]


def test_the_more_specific_entry_comes_first(empty):
    lists.add(empty, "block", ["example.org", "eve@staff.example.org"])
    lists.add(empty, "allow", ["staff.example.org"], unverified=True)
    assert reason(empty, "x@mail.example.org") == "block"
    assert reason(empty, "x@a.staff.example.org") == "allow"
    assert reason(empty, "eve@staff.example.org") == "block"


@pytest.mark.parametrize("layers", ["true", "false"])
def test_a_users_entry_comes_before_the_sites_and_binds_nobody_else(tmp_path, layers):
    with hamwise.open(configure(tmp_path, f"users.layers = {layers}")) as site:
        ann, bob = site.for_user("Ann+shop"), site.for_user("bob")
        lists.add(site, "block", ["news@example.org"])
        lists.add(ann, "allow", ["example.org"], unverified=True)
        assert [reason(who, "news@example.org") for who in (ann, bob, site)] == ["allow", "block", "block"]
        assert ann.explain(sent_by("x@example.org")).notes[0].startswith("Your allow list has example.org")
        assert lists.remove(bob, "block", ["news@example.org"]) == lists.entries(bob, "block") == []


def test_an_allowed_sender_that_nobody_vouches_for_is_left_to_the_model_and_not_blocked(empty):
    lists.add(empty, "block", ["example.org"])
    lists.add(empty, "allow", ["ann@example.org"])
    explanation = empty.explain(sent_by("ann@example.org"))
    assert explanation.verdict.reason == "untrained"
    assert "did not decide: no server is set" in explanation.notes[0]


@pytest.mark.parametrize(
    "sender",
    [
        "x@badexample.org",
        "x@example.org.test",
        "example.org@x.test",
        '"x@example.org" <x@x.test>',
        "example.org",
    ],
)
def test_only_the_address_counts_and_only_whole_labels(empty, sender):
    lists.add(empty, "block", ["example.org"])
    assert reason(empty, sender) == "untrained"


def test_a_second_address_does_not_hide_a_blocked_one(empty):
    lists.add(empty, "allow", ["ann@example.org"], unverified=True)
    lists.add(empty, "block", ["eve@x.test"])
    assert reason(empty, "ann@example.org, eve@x.test") == "block"


def test_an_entry_is_on_one_list_at_most(empty):
    lists.add(empty, "allow", ["ann@example.org"], unverified=True)
    lists.add(empty, "block", ["ann@example.org", "ANN@example.org"])
    assert (len(lists.entries(empty, "allow")), len(lists.entries(empty, "block"))) == (0, 1)


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        (" Ann@Example.ORG. ", "ann@example.org"),
        ("Ann Lee <ann@example.org>,", "ann@example.org"),
        ("mailto:ann@example.org", "ann@example.org"),
        *(
            (typed, "example.org")
            for typed in ("@example.org", "*@example.org", "*.example.org", ".example.org")
        ),
        ("Bücher.example", "xn--bcher-kva.example"),
        ("faß.example", "xn--fa-hia.example"),
    ],
)
def test_an_entry_is_taken_as_people_type_it(empty, typed, entry):
    assert [listed.entry for listed in lists.add(empty, "block", [typed])] == [entry]


def test_an_international_domain_matches_in_either_spelling(empty):
    lists.add(empty, "block", ["bücher.example"])
    assert reason(empty, "x@BÜCHER.example") == reason(empty, "x@xn--bcher-kva.example") == "block"


@pytest.mark.parametrize(
    "entry",
    [
        "",
        "ann",
        "ann@",
        "a@x.test,b@x.test",
        "A <a@x.test>, B <b@x.test>",
        "a*@x.test",
        "192.0.2.1",
        "a\n.test",
    ],
)
def test_a_bad_entry_adds_nothing(empty, entry):
    with pytest.raises(InputError, match="neither an address"):
        lists.add(empty, "block", ["example.org", entry])
    assert lists.entries(empty, "block") == []


@pytest.mark.parametrize("domain", ["gmail.com", "co.uk", "github.io"])
def test_a_domain_that_is_open_to_all_cannot_be_allowed(empty, domain):
    with pytest.raises(InputError, match="Anyone can get an address"):
        lists.add(empty, "allow", [domain])
    assert lists.add(empty, "allow", [f"ann@{domain}"]) and lists.add(empty, "block", [domain])


def test_past_the_limit_nothing_is_added(empty, monkeypatch):
    monkeypatch.setattr(lists, "MAX_ENTRIES", 2)
    with pytest.raises(InputError, match="at most 2 entries"):
        lists.add(empty, "block", ["a.test", "b.test", "c.test"])
    assert lists.entries(empty, "block") == []


def test_any_number_of_messages_take_one_query_by_the_index(empty, monkeypatch):
    plans, select = [], senders._select

    def planned(sql, where, *parameters):
        plans.append(sql.rows(f"EXPLAIN QUERY PLAN SELECT * FROM senders WHERE {where}", *parameters))
        return select(sql, where, *parameters)

    monkeypatch.setattr(senders, "_select", planned)
    empty.for_user("ann").classify_all(sent_by(f"x@{number}.example.org") for number in range(20))
    [plan] = plans
    assert "PRIMARY KEY (owner=? AND entry=?)" in plan[0][-1]


@pytest.mark.parametrize(
    "sender",
    [
        "=?utf-8?q?Sale_ends_=3A=28?= <sales@offers.example>",
        "=?utf-8?q?=22Sale?= <sales@offers.example>",
        "=?utf-8?q?Sale_:(?= <sales@offers.example>",
        "=?utf-8?q?Sale_=3Csales=40offers.example=3E?=",
        "Sale ends :( <sales@offers.example>",
        '"Sale <sales@offers.example>',
        "Sale " * 2000 + "<sales@offers.example>",
        "Sale\n " * 60_000 + "<sales@offers.example>",
        "a@x.test\n" + "X-Pad: x\n" * 40_000 + "From: sales@offers.example",
        "a@x.test, " * 50 + "sales@offers.example",
        "<sales@offers.example> <a@x.test>",
        "sales(x) @ (y)offers.example",
        'Team:"sales"@OFFERS.example.;',
        "<@relay.test:sales@ｏffers。example>",
    ],
    ids=lambda sender: ascii(sender[:30]),
)
def test_no_way_of_writing_from_escapes_a_block(empty, sender):
    lists.add(empty, "block", ["sales@offers.example"])
    assert reason(empty, sender) == "block"


def test_what_is_kept_of_the_senders_is_bounded():
    sender = "Ann " * 500 + "<" + "a" * 900 + "@" + "b" * 900 + ".test>"
    reading = read(sent_by("\nFrom: ".join([sender] * 30)))
    assert reading.sender_name == "Ann " * 25
    assert len(reading.senders) == 20
    assert max(map(len, reading.senders + reading.from_fields)) < 400


def test_pasted_text_is_split_into_entries_and_shown_in_its_own_letters(empty):
    typed = (
        '"Lee, Kim" <kim@corp.example>, bücher.example a@x.test;\r\nPark, Jo <jo@corp.example> B <b@x.test>'
    )
    added = lists.add(empty, "block", lists.split(typed))
    assert [lists.shown(listed.entry) for listed in added] == [
        *("kim@corp.example", "bücher.example", "a@x.test", "jo@corp.example", "b@x.test")
    ]


def test_an_entry_that_may_not_do_what_is_expected_gets_a_warning(empty):
    def warnings(kind, entry, **how):
        return " ".join(lists.warnings(empty, lists.add(empty, kind, [entry], **how)))

    assert "Anyone can get an address under co.uk" in warnings("block", "co.uk")
    assert "no effect yet" in warnings("allow", "ann@example.org")
    assert warnings("block", "shop.co.uk") == warnings("allow", "ann@example.org", unverified=True) == ""
