"""The watcher's own moves are no lessons, even where the server teaches what is copied to Junk."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from support import imap_server, mail
from support.dovecot import GROUP, install_snippets
from support.imap_account import Mailbox, ham, spam
from support.programs import need
from support.service import need_root, open_folder, serving

import hamwise
from hamwise.filter import read
from hamwise.store.ledger import own_moves

STOCK_RULE = 'require ["vnd.dovecot.pipe", "copy"];\npipe :copy "hamwise-spamc" ["-L", "spam"];\n'
STOCK_HAM_RULE = (
    'require ["vnd.dovecot.pipe", "copy", "environment", "imapsieve"];\n'
    'if environment :is "imap.cause" "COPY" { pipe :copy "hamwise-spamc" ["-L", "ham"]; }\n'
)


@contextmanager
def teaching_server(home, rule):
    """Yields a mailbox, and a function that counts the calls from Sieve."""
    need_root("Dovecot")
    with open_folder() as folder, serving(home, spamd=folder / "spamd.sock"):
        shutil.chown(folder / "spamd.sock", group=GROUP)
        scripts, calls = folder / "hamwise", folder / "calls"
        settings = install_snippets(scripts, folder / "spamd.sock", None)
        if rule:
            (scripts / "learn-spam.sieve").write_text(rule)
            (scripts / "learn-ham.sieve").write_text(STOCK_HAM_RULE)
        calls.touch()
        os.chmod(calls, 0o666)
        program = scripts / "hamwise-spamc"
        program.write_text(program.read_text().replace("\n", f'\necho "$@" >> {calls}\n', 1))
        with imap_server.running(settings) as server:
            subprocess.run([need("sievec"), "-c", server.folder / "dovecot.conf", scripts], check=True)
            mailbox = Mailbox(server, home)
            with mailbox.client:
                yield mailbox, lambda: calls.read_text().count("-L ")


@pytest.mark.parametrize(("rule", "echoes"), [(None, 0), (STOCK_RULE, 3)], ids=["shipped", "stock"])
def test_sieve_teaches_the_users_moves_and_not_the_watchers(home, rule, echoes):
    (home / "hamwise.toml").write_text("users.layers = false")
    with teaching_server(home, rule) as (mailbox, calls):
        mailbox.check()
        mailbox.add(spam(), spam(), spam())
        dragged = mailbox.add(ham())
        before = calls()
        mailbox.check()
        assert (len(mailbox.held("Junk")), calls() - before, mailbox.batches()) == (3, echoes, 0)
        mailbox.drag("INBOX", "Junk")
        assert mailbox.lesson(dragged) == ("spam", "stated")
        mailbox.check()
        assert mailbox.batches() == 1


@pytest.mark.parametrize(("rule", "echoes"), [(None, 0), (STOCK_RULE, 2)], ids=["shipped", "stock"])
def test_sieve_learns_no_ham_from_a_sweep_that_is_undone(home, rule, echoes):
    (home / "hamwise.toml").write_text("users.layers = false")
    with teaching_server(home, rule) as (mailbox, calls):
        raw = mailbox.add(spam())
        mailbox.check(job="sweep")
        mailbox.check(job="undo_sweep")
        assert (mailbox.held(), mailbox.flags(raw), calls(), mailbox.batches()) == ([raw], set(), echoes, 0)


def test_train_takes_the_first_lesson_after_an_own_move_for_an_echo(mailbox):
    raw = mailbox.add(spam())
    mailbox.check()
    found = [
        mail.records(mail.run(mailbox.home, "train", "--json", "--spam", "-", input=raw))[0] for _ in "12"
    ]
    assert [(record["known"], record["learned"]) for record in found] == [(1, 0), (0, 1)]


def test_only_a_rules_first_spam_lesson_for_the_marks_owner_is_an_echo(home, monkeypatch):
    raws = [spam() for _ in range(7)]
    with hamwise.open(home) as spam_filter:
        own_moves.mark(spam_filter.store, [read(raw).id for raw in raws], "spam", 600)
        assert spam_filter.for_user("ann").learn(raws[0], "spam", origin="spamd").learned
        assert spam_filter.learn(raws[0], "spam", origin="spamd").known
        assert spam_filter.learn(raws[1], "ham", origin="spamd").learned
        assert spam_filter.learn_all(((raw, "spam") for raw in raws[2:4]), origin="spamd").learned == 2
        assert spam_filter.learn(raws[4], "spam").learned
        assert spam_filter.learn(raws[5], "spam", origin="command").learned
        later = time.time() + 601
        monkeypatch.setattr(time, "time", lambda: later)
        assert spam_filter.learn(raws[6], "spam", origin="spamd").learned
