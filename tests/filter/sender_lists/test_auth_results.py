"""A forged From must not get in."""

import pytest
from support import mail

import hamwise
from hamwise.filter import Filter, read
from hamwise.filter.sender_lists import lists
from hamwise.limits import MAX_FIELD_BYTES, MAX_HEADER_BYTES
from hamwise.settings import Settings
from hamwise.settings.lists import Lists

PASS = "mx.test; dmarc=pass header.from=example.org"
MICROSOFT = (
    "spf=pass (sender IP is 192.0.2.1)\n smtp.mailfrom=bounce.test; dkim=none (message not signed)\n"
    " header.d=none;dmarc=pass action=none header.from=example.org;compauth=pass reason=100"
)


def message(*results, sender="Ann <ann@example.org>", more=""):
    headers = "".join(f"Authentication-Results: {result}\n" for result in results)
    return mail.message("Hello", sender=sender, headers=headers + more)


@pytest.fixture(scope="module")
def doubt(tmp_path_factory):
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
def test_an_aligned_pass_from_our_server_vouches(doubt, result):
    assert doubt(message(result)) is None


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
def test_anything_else_does_not(doubt, result):
    assert "found no DMARC, DKIM or SPF pass for example.org" in doubt(message(f"mx.test; {result}"))


def test_a_dmarc_failure_overrides_a_pass(doubt):
    assert "failed DMARC" in doubt(message("mx.test; dkim=pass header.d=example.org; dmarc=fail"))


def test_neighbours_under_a_private_suffix_are_not_aligned(doubt):
    assert doubt(message("mx.test; dkim=pass header.d=eve.github.io", sender="x@ann.github.io"))
    assert not doubt(message("mx.test; dkim=pass header.d=a.ann.github.io", sender="x@ann.github.io"))


def test_domains_are_compared_as_a_labels(doubt):
    assert not doubt(message("mx.test; dkim=pass header.d=xn--bcher-kva.example", sender="x@bücher.example"))


def test_nothing_is_trusted_until_the_server_is_named(doubt):
    assert "no server is set" in doubt(message(PASS), authserv_id="")


@pytest.mark.parametrize("server", ["evil.mx.test", "mx.test.evil.test", "evil.test (mx.test)"])
def test_the_servers_name_is_matched_whole(doubt, server):
    assert "has no Authentication-Results from MX.test" in doubt(message(PASS.replace("mx.test", server)))


def test_other_headers_are_ignored(doubt):
    more = f"ARC-Authentication-Results: {PASS}\nAuthentication-Results-Original: {PASS}\n"
    assert doubt(message(more=more + "Received-SPF: pass\nDKIM-Signature: d=example.org\n"))


def test_only_our_servers_topmost_header_counts_without_the_opt_in(doubt):
    raw = message("mx.test; dkim=none", PASS)
    assert doubt(raw)
    assert not doubt(raw, trust_every_header=True)
    assert not doubt(message("scanner.test; none", PASS, "mx.test; dmarc=fail"))
    assert doubt(message(PASS, "mx.test; dmarc=fail"), trust_every_header=True)


@pytest.mark.parametrize("garbled", ["mx.test; dkim=(", "mx.test; " + "(" * 3000])
def test_a_header_that_cannot_be_read_does_not_give_way_to_one_below(doubt, garbled):
    assert "cannot be read" in doubt(message(garbled, PASS))


def test_a_header_that_was_cut_at_the_limit_is_not_trusted(doubt):
    start, end = "mx.test; dkim=pass (", ") header.d=example.org"
    assert doubt(message(start + "x" * (MAX_FIELD_BYTES - len(start + end)) + end + ".evil.test"))


def test_a_header_without_a_name_needs_its_opt_in_and_must_be_topmost(doubt):
    assert doubt(message(MICROSOFT))
    assert not doubt(message(MICROSOFT), authserv_id="", trust_unnamed_header=True)
    assert doubt(message("other.test; none", MICROSOFT), authserv_id="", trust_unnamed_header=True)
    assert doubt(message("spf=none", MICROSOFT, PASS), trust_unnamed_header=True, trust_every_header=True)


@pytest.mark.parametrize(
    "sender",
    [
        "ann@example.org, eve@example.org",
        "ann@example.org\nFrom: eve@example.org",
        "ann@example.org\nFrom:",
        "(ann@example.org) eve@example.org",
        '"ann@example.org" eve@example.org',
        "<eve@example.org> <ann@example.org>",
        "=?utf-8?q?=3Cann=40example.org=3E?= eve@example.org",
        "=?utf-8?q?ann?=@example.org",
        "ann@example.org" + " " * MAX_FIELD_BYTES + ", eve@example.org",
        "ann@example.org\n" + "X-Pad: x\n" * (MAX_HEADER_BYTES // 8) + "From: eve@example.org",
    ],
    ids=range(10),
)
def test_another_sender_of_the_domain_cannot_pose_as_the_allowed_one(doubt, sender):
    assert "one From field with one" in doubt(message(PASS, sender=sender))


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
def test_the_usual_ways_to_write_a_sender_are_accepted(doubt, sender):
    assert doubt(message(PASS, sender=sender)) is None


def test_results_inside_a_forged_report_wrapper_are_ignored(doubt):
    raw = (
        b'From: eve@evil.test\nContent-Type: multipart/mixed; boundary="b"\n\n--b\n\nA report\n--b\n'
        b"Content-Type: message/rfc822; x-spam-type=original\n\n" + message(PASS) + b"--b--\n"
    )
    assert read(raw).senders == ("ann@example.org",)
    assert "has no Authentication-Results" in doubt(raw)
