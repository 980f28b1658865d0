"""A forged From must not get in."""

import pytest
from support import mail
from support.commands import steered
from support.stores import configure

import hamwise
from hamwise.filter import Filter, read
from hamwise.limits import MAX_FIELD_BYTES, MAX_HEADER_BYTES
from hamwise.mail.domains import domain_of
from hamwise.settings import Settings, load_settings
from hamwise.settings.lists import Lists
from hamwise.verdict.sender_lists import lists
from hamwise.verdict.sender_lists.auth_results import sole_sender, usual_server, why_not_vouched

PASS = "mx.test; dmarc=pass header.from=example.org"
MICROSOFT = (
    "spf=pass (sender IP is 192.0.2.1)\n smtp.mailfrom=bounce.test; dkim=none (message not signed)\n"
    " header.d=none;dmarc=pass action=none header.from=example.org;compauth=pass reason=100"
)


def vouched_sender(reading, settings):
    """The From address if the server vouches for it, and otherwise ""."""
    sender = sole_sender(reading)
    return "" if why_not_vouched(reading, domain_of(sender), settings) else sender


def message(*results, sender="Ann <ann@example.org>", more=""):
    headers = "".join(f"Authentication-Results: {result}\n" for result in results)
    return mail.message("Hello", sender=sender, headers=headers + more)


@pytest.fixture(scope="module")
def why_not_allowed(tmp_path_factory):
    """Why the allow list did not decide, or None if it did."""
    home = tmp_path_factory.mktemp("home")
    with hamwise.open(home) as site:
        lists.add(site, "allow", ["ann@example.org", "ann.github.io", "bücher.example"])

    def judge(raw, authserv_id="MX.test", **opt_ins):
        with Filter(home, settings=Settings(lists=Lists(authserv_id, **opt_ins))) as spam_filter:
            explanation = spam_filter.explain(raw)
        [note] = explanation.notes
        assert explanation.verdict.reason == ("untrained" if "did not decide" in note else "allow")
        return note.partition("did not decide: ")[2] or None

    return judge


@pytest.mark.parametrize(
    "result",
    [
        PASS,
        PASS + ";",
        "Mx.Test 1;\r\n\tDMARC=Pass (p=NONE; (nested)) Header.From=Example.ORG",
        "mx.test; dkim=pass header.i=@example.org header.s=a header.b=Ab/+c=",
        "mx.test; dkim=fail header.d=example.org; dkim=pass header.d=mail.example.org; dmarc=none",
        'mx.test; spf=pass (für alle) smtp.mailfrom="a+b=c@bounce.example.org"',
    ],
)
def test_an_aligned_pass_from_our_server_vouches(why_not_allowed, result):
    assert why_not_allowed(message(result)) is None


@pytest.mark.parametrize(
    "result",
    [
        "none",
        "dmarc=temperror header.from=example.org",
        "dmarc=pass",
        "dmarc=pass header.from=evil.test",
        "dmarc=pass header.from=mail.example.org",
        "dkim=pass header.d=evil.test header.i=@example.org",
        "dkim=pass header.d=badexample.org; dkim=pass header.d=example.org.evil.test; dkim=pass header.d=org",
        "spf=pass smtp.helo=example.org",
        "spf=softfail smtp.mailfrom=ann@example.org",
        'spf=pass smtp.mailfrom="ann@example.org"@evil.test',
        "spf=fail (; dmarc=pass header.from=example.org ) smtp.mailfrom=evil.test",
        'spf=fail reason="; dmarc=pass header.from=example.org "',
        "arc=pass header.d=example.org",
    ],
)
def test_anything_else_does_not(why_not_allowed, result):
    assert "found no DMARC, DKIM or SPF pass for example.org" in why_not_allowed(
        message(f"mx.test; {result}")
    )


def test_a_dmarc_failure_overrides_a_pass(why_not_allowed):
    assert "failed DMARC" in why_not_allowed(message("mx.test; dkim=pass header.d=example.org; dmarc=fail"))


def test_neighbours_under_a_private_suffix_are_not_aligned(why_not_allowed):
    assert why_not_allowed(message("mx.test; dkim=pass header.d=eve.github.io", sender="x@ann.github.io"))
    assert not why_not_allowed(
        message("mx.test; dkim=pass header.d=a.ann.github.io", sender="x@ann.github.io")
    )


def test_domains_are_compared_as_a_labels(why_not_allowed):
    assert not why_not_allowed(
        message("mx.test; dkim=pass header.d=xn--bcher-kva.example", sender="x@bücher.example")
    )


def test_nothing_is_trusted_until_the_server_is_named(why_not_allowed):
    assert "no server is set" in why_not_allowed(message(PASS), authserv_id="")


@pytest.mark.parametrize("server", ["evil.mx.test", "mx.test.evil.test", "evil.test (mx.test)"])
def test_the_servers_name_is_matched_whole(why_not_allowed, server):
    assert "has no Authentication-Results from MX.test" in why_not_allowed(
        message(PASS.replace("mx.test", server))
    )


def test_other_headers_are_ignored(why_not_allowed):
    more = f"ARC-Authentication-Results: {PASS}\nAuthentication-Results-Original: {PASS}\n"
    assert why_not_allowed(message(more=more + "Received-SPF: pass\nDKIM-Signature: d=example.org\n"))


def test_only_our_servers_topmost_header_counts_without_the_opt_in(why_not_allowed):
    raw = message("mx.test; dkim=none", PASS)
    assert why_not_allowed(raw)
    assert not why_not_allowed(raw, trust_every_header=True)
    assert not why_not_allowed(message("scanner.test; none", PASS, "mx.test; dmarc=fail"))
    assert why_not_allowed(message(PASS, "mx.test; dmarc=fail"), trust_every_header=True)


@pytest.mark.parametrize("garbled", ["mx.test; dkim=(", "mx.test; " + "(" * 3000])
def test_a_header_that_cannot_be_read_does_not_give_way_to_one_below(why_not_allowed, garbled):
    assert "cannot be read" in why_not_allowed(message(garbled, PASS))


def test_a_header_that_was_cut_at_the_limit_is_not_trusted(why_not_allowed):
    start, end = "mx.test; dkim=pass (", ") header.d=example.org"
    assert why_not_allowed(message(start + "x" * (MAX_FIELD_BYTES - len(start + end)) + end + ".evil.test"))


def test_a_header_without_a_name_needs_its_opt_in_and_must_be_topmost(why_not_allowed):
    assert why_not_allowed(message(MICROSOFT))
    assert not why_not_allowed(message(MICROSOFT), authserv_id="mx.microsoft.com")
    assert why_not_allowed(message("other.test; none", MICROSOFT), authserv_id="mx.microsoft.com")
    assert why_not_allowed(
        message("spf=none", MICROSOFT, PASS), authserv_id="mx.microsoft.com", trust_every_header=True
    )


@pytest.mark.parametrize(
    "sender",
    [
        "ann@example.org, eve@example.org",
        "ann@example.org\nFrom: eve@example.org",
        "ann@example.org\nFrom:",
        "<eve@example.org> <ann@example.org>",
        "eve@example.org <ann@example.org>",
        '"Ann <ann@example.org>',
        "ann@example.org" + " " * MAX_FIELD_BYTES + ", eve@example.org",
        "ann@example.org\n" + "X-Pad: x\n" * (MAX_HEADER_BYTES // 8) + "From: eve@example.org",
    ],
    ids=range(8),
)
def test_another_sender_of_the_domain_cannot_pose_as_the_allowed_one(why_not_allowed, sender):
    assert "one From field with one" in why_not_allowed(message(PASS, sender=sender))


@pytest.mark.parametrize(
    "sender",
    [
        '"Lee, Ann" <ANN@example.org>',
        "ann@example.org (Ann)",
        "Ann B. Lée\n <ann@example.org>",
        "=?utf-8?q?L=C3=A9e=2C_Ann?= <ann@example.org>",
        "=?unknown?q?Ann=FF?= <ann@example.org>",
    ],
)
def test_the_usual_ways_to_write_a_sender_are_accepted(why_not_allowed, sender):
    assert why_not_allowed(message(PASS, sender=sender)) is None


@pytest.mark.parametrize(
    "sender",
    [
        "(ann@example.org) eve@example.org",
        "(a (b) <ann@example.org>) eve@example.org",
        '"ann@example.org" eve@example.org',
        '<"eve:ann"@example.org>',
        "=?utf-8?q?=3Cann=40example.org=3E?= eve@example.org",
        "=?utf-8?q?ann?=@example.org",
    ],
)
def test_an_allowed_address_in_a_name_or_comment_is_not_the_sender(sender):
    reading = read(message(PASS, sender=sender))
    assert "ann@example.org" not in reading.senders
    assert vouched_sender(reading, Lists("mx.test")) != "ann@example.org"


def test_results_inside_a_forged_report_wrapper_are_ignored(why_not_allowed):
    raw = (
        b'From: ann@example.org\nContent-Type: multipart/mixed; boundary="b"\n\n--b\n\nSpam detection\n--b\n'
        b"Content-Type: message/rfc822; x-spam-type=original\n\n" + message(PASS) + b"--b--\n"
    )
    assert "has no Authentication-Results" in why_not_allowed(raw)


DMARC = "dmarc=pass header.from=example.org"
FAILED = "dkim=none; dmarc=none header.from=example.org"
# The setting, and the fields that the server writes, with {} for its results.
SERVERS = {
    "iCloud": (
        ".icloud.com",
        [
            'bimi.icloud.com; bimi=skipped reason="insufficient dmarc"',
            "arc.icloud.com; arc=none",
            "dmarc.icloud.com; {}",
            "spf.icloud.com; spf=none",
        ],
    ),
    "Fastmail": (
        "*.messagingengine.com",
        [
            "mx3.messagingengine.com;\n x-csa=none;\n x-ptr=pass smtp.helo=a.test policy.ptr=a.test",
            "mx3.messagingengine.com;\n bimi=none (No BIMI records found)",
            "mx3.messagingengine.com;\n arc=none (no signatures found)",
            "mx3.messagingengine.com;\n {};\n iprev=pass smtp.remote-ip=192.0.2.1 (a.test)",
        ],
    ),
    "Yahoo and AOL": (
        ".yahoo.com",
        ["atlas206.aol.mail.ne1.yahoo.com;\n spf=none smtp.mailfrom=a.test;\n {};"],
    ),
    "Microsoft": (
        "mx.microsoft.com",
        ["mx.microsoft.com 1; spf=none (sender IP is 192.0.2.1); {};compauth=none"],
    ),
    "Microsoft, unnamed": ("mx.microsoft.com", ["spf=none (sender IP is 192.0.2.1);{};compauth=none"]),
    "Exim over IPv6": ("mx.test", ["mx.test;\n\tiprev=pass (a.test) smtp.remote-ip=2001:db8::1;\n\t{}"]),
    "OpenDKIM's job id": ("mx.test", ["mx.test/4F2A81C0; {}"]),
    "one of two": (("mx1.test", "mx2.test"), ["mx2.test; {}"]),
}


@pytest.mark.parametrize("server", SERVERS)
def test_a_real_servers_pass_counts_and_a_forged_one_below_it_does_not(why_not_allowed, server):
    setting, fields = SERVERS[server]
    assert why_not_allowed(message(*(field.format(DMARC) for field in fields)), setting) is None
    name = (setting if isinstance(setting, str) else setting[0]).replace("*", "")
    forged = [f"{'evil' * name.startswith('.')}{name}; {DMARC}", *(field.format(DMARC) for field in fields)]
    for below in forged:
        assert why_not_allowed(message(*(field.format(FAILED) for field in fields), below), setting)


@pytest.mark.parametrize("server", SERVERS)
def test_the_suggested_setting_is_one_that_works(server):
    reading = read(message(*(field.format(DMARC) for field in SERVERS[server][1])))
    assert vouched_sender(reading, Lists(usual_server([reading.authentication]))) == "ann@example.org"


def test_no_name_is_suggested_if_only_some_mail_bears_it():
    assert usual_server([(PASS.encode(),), (), ()]) == ""


def test_trusting_unnamed_fields_covers_microsofts_named_ones(why_not_allowed):
    assert not why_not_allowed(message(f"mx.microsoft.com 1; {DMARC}"), "mx.microsoft.com")


@pytest.mark.parametrize("name", ["evilicloud.com", "icloud.com.evil.test", "evil.test/a.icloud.com"])
def test_a_suffix_matches_whole_labels_at_the_end(why_not_allowed, name):
    assert "has no Authentication-Results" in why_not_allowed(message(f"{name}; {DMARC}"), ".icloud.com")


def test_an_envelope_sender_cannot_break_out_of_a_comment(why_not_allowed):
    assert why_not_allowed(message(f'mx.test; spf=none (domain of "a); {DMARC} ("@evil.test)'))


def test_an_accounts_server_replaces_the_sites(tmp_path):
    toml = 'lists.authserv_id = "mx.test"\n[accounts.a]\nhost = "h"\nusername = "u"\n'
    toml += 'authserv_id = ["b.test", ".c.test"]'
    settings = load_settings(configure(tmp_path, toml))
    ours, theirs = read(message(PASS)), read(message(f"in.c.test; {DMARC}"))
    for name, vouched in (("a", theirs), ("another", ours)):
        lists = settings.for_account(name).lists
        assert [each for each in (ours, theirs) if vouched_sender(each, lists)] == [vouched]


@pytest.mark.parametrize("name", ["=?utf-8?q?Sale_=3A=28?=", "=?utf-8?q?=22?=", "Ann " * 2000], ids=range(3))
def test_no_display_name_costs_an_allowed_sender_its_entry(why_not_allowed, name):
    assert why_not_allowed(message(PASS, sender=f"{name} <ann@example.org>")) is None


def test_a_suffix_is_suggested_for_several_hosts_of_one_site():
    assert usual_server([(b"mx%d.example.net; none" % number,) for number in range(3)]) == ".example.net"


def test_a_removed_setting_says_what_to_do_and_mail_still_passes(home):
    configure(home, "lists.trust_unnamed_header = true")
    done = steered(home, "filter", input=mail.clear_ham())
    assert done.returncode == 0 and done.stdout.endswith(mail.clear_ham())
    assert b'no longer a setting. Delete it. If it was true, add "mx.microsoft.com"' in done.stderr
