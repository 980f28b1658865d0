"""What only a server can do wrong."""

import os
import signal
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest
from support import mail
from support.postgres import PASSWORD, execute, running
from support.programs import eventually, free_port

import hamwise
from hamwise.errors import SettingsError, StoreError
from hamwise.filter import deliver
from hamwise.store import open_store
from hamwise.store.ledger import access_keys

BACKEND = "SELECT pg_backend_pid()"


def ask(store, statement=BACKEND):
    with store.reading() as sql:
        return sql.rows(statement)[0][0]


@pytest.fixture
def store(postgres):
    with closing(open_store("", postgres.new_database())) as database:
        yield database


def test_mail_passes_while_the_server_is_down_and_no_lesson_is_lost(tmp_path):
    with running() as server, hamwise.open(server.new_home(tmp_path / "home")) as spam_filter:
        spam_filter.learn(mail.clear_spam(), "spam")
        server.stop("immediate")
        delivery = deliver(spam_filter, mail.clear_ham())
        assert (delivery.verdict.label, delivery.verdict.reason) == ("error", "store")
        assert "Connection refused. Check that the server is running" in delivery.cause
        server.start()
        with spam_filter.store.reading(), spam_filter.store.reading():
            assert spam_filter.status().spam == 1
        server.restart()  # unnoticed, with three connections lying idle
        assert spam_filter.learn(mail.clear_ham(), "ham").learned == 1
        assert spam_filter.status()[:2] == (1, 1)


def test_a_connection_lost_in_a_transaction_is_an_error_and_writes_nothing(postgres, store):
    with pytest.raises(StoreError, match="cannot be reached"), store.writing("") as sql:
        [(backend,)] = sql.rows("INSERT INTO models (name) VALUES ('ann') RETURNING pg_backend_pid()")
        execute(postgres.url("postgres"), f"SELECT pg_terminate_backend({backend}, 60000)")
    assert ask(store, "SELECT count(*) FROM models") == 0


def test_a_connection_that_has_hung_is_given_up(store, monkeypatch):
    hung = ask(store)
    monkeypatch.setattr("hamwise.store.databases.postgres.CONNECT_TIMEOUT", 2)
    with paused(hung):
        assert ask(store) != hung


@contextmanager
def paused(backend):
    os.kill(backend, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(backend, signal.SIGCONT)


@pytest.mark.parametrize(
    "step",
    [
        lambda sql: sql.rows("SELECT 1"),
        lambda sql: sql.many("INSERT INTO models (name) VALUES (?)", [("bob",), ("cat",)]),
        lambda sql: sql.many("INSERT INTO models (name) VALUES (?)", [("x" * 2**20,)] * 20),
        lambda sql: sql.lock("bob"),
        lambda sql: None,
    ],
    ids=["query", "many", "more than the socket holds", "lock", "commit"],
)
def test_a_server_that_pauses_in_a_transaction_is_given_up(store, step):
    ask(store)
    with ExitStack() as pause, pytest.raises(StoreError, match="no answer"), store.writing("") as sql:
        pause.enter_context(paused(sql.rows(BACKEND)[0][0]))
        sql.raw.max_silence = 0.2
        step(sql)
    assert ask(store, "SELECT count(*) FROM models") == 0


def test_mail_passes_stamped_error_if_the_server_pauses_in_the_middle_of_its_query(
    postgres, tmp_path, monkeypatch
):
    home = mail.train(postgres.new_home(tmp_path / "home"))
    monkeypatch.setattr("hamwise.store.databases.postgres.READER_SILENCE", 3)
    with hamwise.open(home) as spam_filter, ThreadPoolExecutor() as thread, ExitStack() as pause:
        with spam_filter.store.writing("") as sql:
            sql.rows("LOCK TABLE tokens")
            delivery = thread.submit(deliver, spam_filter, mail.clear_ham())
            [(backend,)] = eventually(lambda: sql.rows("SELECT pid FROM pg_locks WHERE NOT granted"))
            pause.enter_context(paused(backend))
        assert delivery.result(60).stamps[0] == ("X-Hamwise", "error; code=store")
        assert "no answer in 3 seconds" in delivery.result().cause
        assert deliver(spam_filter, mail.clear_ham()).verdict.label == "ham"


@pytest.mark.parametrize("skew", [-1e7, 1e7])
def test_a_sign_in_code_works_on_a_host_whose_clock_is_wrong(store, monkeypatch, skew):
    key, clock = access_keys.create(store, "", "")[1], time.time
    made_here = access_keys.issue(store, key, "code", 300)
    with monkeypatch.context() as other_host:
        other_host.setattr(time, "time", lambda: clock() + skew)
        made_there = access_keys.issue(store, key, "code", 300)
        assert access_keys.spend(store, made_here, "code") == key
    assert access_keys.spend(store, made_there, "code") == key


def test_connections_are_used_again_and_closed_at_the_end(postgres, store):
    backend = ask(store)
    assert ask(store) == backend
    store.close()
    eventually(
        lambda: not execute(postgres.url("postgres"), f"SELECT pid FROM pg_stat_get_activity({backend})")
    )


def test_a_forked_child_opens_its_own_connection(store):
    parents = ask(store)
    if not (child := os.fork()):
        try:
            os._exit(ask(store) == parents)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert ask(store) == parents


def test_writers_of_different_models_do_not_wait_for_each_other(store):
    with store.writing("ann"), store.writing("bob") as sql:
        assert sql.rows(
            "SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database"
            " WHERE locktype = 'advisory' AND granted AND datname = current_database()"
        ) == [(2,)]


def test_a_commit_waits_for_the_disk_whatever_the_server_prefers(postgres):
    url = postgres.new_database() + "?options=-csynchronous_commit%3Doff"
    with closing(open_store("", url)) as store:
        assert ask(store, "SHOW synchronous_commit") == "on"


def test_a_schema_of_its_own_lets_it_share_a_database(postgres):
    url = postgres.new_database()
    execute(url, "CREATE TABLE tokens (coin TEXT); CREATE SCHEMA hamwise")
    with closing(open_store("", url + "?options=-csearch_path%3Dhamwise")) as store:
        assert ask(store, "SELECT count(token) FROM tokens") == 0


def test_a_database_that_cannot_hold_every_language_is_refused(postgres):
    with pytest.raises(StoreError, match="UTF8"):
        ask(open_store("", postgres.new_database("ENCODING LATIN1")))


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://hamwise:{secret}@127.0.0.1:{closed}/mail",
        "postgresql://hamwise:{secret}@127.0.0.1:{port}/nonesuch",
        "postgresql://hamwise:{secret}-wrong@127.0.0.1:{port}/postgres",
        "postgres://127.0.0.1:{closed}/mail?password={secret}",
        "postgresql://hamwise:x@{secret}@127.0.0.1:{closed}/mail",
        "postgresql://hamwise:{secret}/x@127.0.0.1:{closed}/mail",
        "postgresql://hamwise:12/{secret}@127.0.0.1:{closed}/mail",
        "postgresql://hamwise:{secret}%zz@127.0.0.1:{closed}/mail",
        "postgresql://hamwise:{secret}@[::1/mail",
    ],
)
def test_the_password_is_never_shown(postgres, url):
    with pytest.raises((SettingsError, StoreError)) as caught:
        store = open_store("", url.format(secret=PASSWORD, port=postgres.port, closed=free_port()))
        assert PASSWORD not in store.name
        ask(store)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    assert "\n" not in str(caught.value)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "hamwise.store.databases.postgres", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(SettingsError, match=r"pip install '\.\[postgres\]'"):
        open_store("", "postgresql://127.0.0.1/mail")
