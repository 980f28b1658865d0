"""hamwise beside SpamAssassin and rspamd, set up by the shipped snippets."""

import re
from contextlib import contextmanager

import pytest
from support import dovecot, other_filters, postfix
from support.mail import clear_ham, clear_spam, numbered
from support.other_filters import LISTED
from support.programs import free_port
from support.service import need_root, open_folder, serving, stamps

import hamwise


@pytest.mark.parametrize(
    ("start", "spam_points", "ham_points"),
    [(other_filters.spamassassin, 3.5, -1.9), (other_filters.rspamd, 5.1, -3.0)],
)
def test_the_users_verdict_adds_to_the_score_and_a_stopped_service_adds_nothing(
    home, start, spam_points, ham_points
):
    with hamwise.open(home, "bea@example.org") as spam_filter:
        spam_filter.learn(clear_spam(), "ham")
    forged = b"X-Hamwise: ham; probability=0.0000\n" + clear_spam()
    large = "X-Note: Grüße\n".encode() + clear_spam() + b"Claim your prize now.\n" * 6000
    cases = [
        (forged, "ann@example.org", "HAMWISE_SPAM", spam_points),
        (large, "ann@example.org", "HAMWISE_SPAM", spam_points),
        (clear_ham(), "ann@example.org", "HAMWISE_HAM", ham_points),
        (clear_spam(), "bea@example.org", "HAMWISE_HAM", ham_points),
    ]
    port = free_port()
    with start(port) as other:
        alone = [other.scan(raw, user) for raw, user, _, _ in cases]
        with serving(home, spamd=f"127.0.0.1:{port}"):
            together = [other.scan(raw, user) for raw, user, _, _ in cases]
    for (*_, rule, points), (before, old_rules), (after, new_rules) in zip(
        cases, alone, together, strict=True
    ):
        assert (old_rules - new_rules, new_rules - old_rules) == ({"HAMWISE_ERROR"}, {rule})
        assert after - before == pytest.approx(points, abs=0.11)  # SpamAssassin shows one decimal


def test_rspamds_own_bayes_is_taken_out_of_the_score():
    with other_filters.rspamd(free_port()) as rspamd:
        assert (rspamd.weight("BAYES_SPAM"), rspamd.weight("BAYES_HAM")) == (0, 0)


def test_hamwise_shares_dovecots_rules_with_the_scripts_that_teach_rspamd(home):
    with open_folder() as folder:
        spamd, theirs = folder / "spamd.sock", folder / "theirs.sieve"
        theirs.write_text('require ["imap4flags", "vnd.dovecot.environment"]; addflag "$RspamdTaught";')
        # What the manual's `sed` leaves in force.
        rules = "".join(
            f" imapsieve_mailbox{number}_before = file:{theirs}\n"
            f" imapsieve_mailbox{number}_after = file:/etc/dovecot/hamwise/learn-{label}.sieve\n"
            for number, label in ((1, "spam"), (2, "ham"))
        )
        with (
            serving(home, spamd=spamd, group=dovecot.GROUP),
            dovecot.running(spamd, more=f"plugin {{\n{rules}}}\n") as mailboxes,
            hamwise.open(home, "ann") as spam_filter,
        ):
            mailboxes.deliver(clear_ham(), "ann")
            for source, target, lessons in (("INBOX", "Junk", (1, 0)), ("Junk", "INBOX", (0, 1))):
                mailboxes.move_all("ann", source, target)
                assert spam_filter.status()[:2] == lessons
            with mailboxes.imap("ann") as client:
                assert client.search(None, "KEYWORD $RspamdTaught")[1] == [b"1"]


@contextmanager
def shadow_run(home, version, their_milters=""):
    """Postfix and Dovecot, where the old filter's Sieve rule files what it has flagged."""
    need_root("Postfix")
    port, milter = free_port(), f"127.0.0.1:{free_port()}"
    with open_folder() as folder:
        spamd, old_rule = folder / "spamd.sock", folder / "old.sieve"
        old_rule.write_text(
            'require "fileinto"; if header :is ["X-Spam-Flag", "X-Spam"] "yes" { fileinto "Junk"; }'
        )
        more = {
            "2.3": f"plugin {{\n sieve_before2 = {old_rule}\n}}\n",
            "2.4": f"sieve_script a-old {{\n type = before\n path = {old_rule}\n}}\n",
        }[version]
        milters = f"smtpd_milters = {their_milters} {{ inet:{milter}, default_action=accept }}\n"
        with (
            serving(home, "--spamd", port, "--milter", milter, spamd=spamd, group=dovecot.GROUP),
            dovecot.running(spamd, port, version, "stamp-only.sieve", more) as mailboxes,
            postfix.running(milter, mailboxes.lmtp, milters) as smtp,
        ):
            yield smtp, mailboxes


def check_shadow_run(home, smtp, mailboxes, missed, flagged):
    """The old filter lets the spam `missed` pass, and files the good message `flagged`."""
    user = "ann@example.org"
    for raw in (missed, flagged):
        smtp.send(raw, user)
    mailboxes.awaited(user, 2)
    [in_inbox], [in_junk] = (mailboxes.messages(user, folder) for folder in ("INBOX", "Junk"))
    assert stamps(in_inbox) == [b"spam"]
    assert len(stamps(in_junk)) == 1
    assert all(copy.startswith(b"X-Hamwise") for copy in (in_inbox, in_junk))  # Dovecot's, not the milter's
    assert in_inbox.endswith(missed.partition(b"\n\n")[2])
    for sent, delivered in ((missed, in_inbox), (flagged, in_junk)):
        assert all(line in delivered for line in re.findall(rb"(?m)^X-Spam.*\n", sent))
    with hamwise.open(home, user) as spam_filter:
        assert spam_filter.status()[:2] == (0, 0)
        with mailboxes.imap(user) as client:  # a move by upload, which only the old filter's flag gives away
            client.create("Kept")
            client.append("Kept", None, None, in_junk)
            client.noop()
        mailboxes.move_all(user, "INBOX", "Junk")
        assert spam_filter.status()[:2] == (1, 1)


def test_a_shadow_run_behind_spamassassin_stamps_and_learns_but_files_nothing(home):
    with other_filters.spamassassin() as spamassassin:
        missed, flagged = map(spamassassin.process, (numbered(clear_spam(), 1), LISTED + clear_ham()))
    assert (b"X-Spam-Status: No" in missed, b"X-Spam-Flag: YES" in flagged) == (True, True)
    with shadow_run(home, "2.3") as servers:
        check_shadow_run(home, *servers, missed, flagged)


def test_a_shadow_run_behind_rspamd_stamps_and_learns_but_files_nothing(home):
    with (
        other_filters.rspamd() as rspamd,
        shadow_run(home, "2.4", f"inet:127.0.0.1:{rspamd.milter_port},") as servers,
    ):
        check_shadow_run(home, *servers, numbered(clear_spam(), 1), LISTED + clear_ham())
