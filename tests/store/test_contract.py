"""What every store must do. Each test runs on SQLite and on PostgreSQL."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from support import mail
from support.stores import GET, PUT, configure, connect, read, write

import hamwise
from hamwise.errors import InputError, StoreError
from hamwise.store import Model, changing
from hamwise.store.ledger.audit import Recount
from hamwise.values import ENGINES


@pytest.fixture
def store(any_home):
    with connect(any_home) as database:
        yield database


def test_what_is_written_is_there_for_the_next_process(any_home, store):
    write(store, 1, 2**62)
    with connect(any_home) as other:
        assert read(other) == [(1, 2**62)]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, StoreError])
def test_a_transaction_that_fails_leaves_nothing_and_frees_its_lock(store, failure):
    with pytest.raises(failure), store.writing("") as sql:
        sql.many(PUT, [(1, 1), (2, 2)])
        if failure is StoreError:
            sql.rows(PUT, 1, 1)
        raise KeyboardInterrupt
    write(store, 3, 3)
    assert read(store) == [(3, 3)]


def test_odd_text_and_numbers_come_back_exactly_and_in_the_order_of_bytes(store):
    tokens = [
        "NULL",
        "Z",
        "a b",
        'a"b',
        "a'b",
        "a,{b}",
        "a\\",
        "%s",
        "?",
        "$1",
        "é",
        "日本",
        "😀",
        "1.0",
        " ",
    ]
    rows = [(token, 0.1 / 3**at * 1e-290) for at, token in enumerate(tokens)]
    with store.writing("") as sql:
        sql.many("INSERT INTO tokens (model, spam, ham, token, mean0) VALUES (1, 1, 1, ?, ?)", rows)
        sql.many(PUT, [])
    with store.reading() as sql:
        found = sql.rows("SELECT token, mean0 FROM tokens WHERE token IN carray(?) ORDER BY token", tokens)
    assert found == sorted(rows)


def test_a_reader_keeps_its_snapshot_and_holds_up_no_writer(store):
    write(store, 1, 1)
    with store.reading() as sql:
        assert sql.rows(GET) == [(1, 1)]
        write(store, 2, 2)
        assert sql.rows(GET) == [(1, 1)]
    assert read(store) == [(1, 1), (2, 2)]


def test_a_reader_does_not_wait_for_a_writer_even_on_a_new_connection(any_home, store):
    write(store, 1, 1)
    with store.writing("") as sql, connect(any_home) as other:
        sql.rows("UPDATE histogram SET tokens = 2")
        assert read(other) == [(1, 1)]


def test_a_writer_queues_and_then_sees_what_the_one_before_wrote(store):
    def second():
        with store.writing("ann") as sql:
            return sql.rows(GET)

    with ThreadPoolExecutor() as threads:
        with store.writing("ann") as sql:
            queued = threads.submit(second)
            assert not wait([queued], timeout=0.5).done
            sql.rows(PUT, 1, 1)
        assert queued.result() == [(1, 1)]


def test_writers_in_many_threads_lose_no_update(store):
    def step(_):
        with changing(store, "") as model:
            if not model.id:
                model.create()
            model.require_refit()

    with ThreadPoolExecutor(12) as threads:
        list(threads.map(step, range(60)))
    assert read(store, "SELECT seq FROM models") == [(60,)]


def test_many_processes_create_the_store_at_once(any_home):
    script = (
        "import sys, hamwise\n"
        "with hamwise.open(sys.argv[1]) as spam_filter:\n"
        "    print(flush=True)\n"
        "    spam_filter.learn('Subject: x\\n\\nshared ' + sys.stdin.read(), 'ham')"
    )
    command, pipe = [sys.executable, "-c", script, any_home], subprocess.PIPE
    children = [subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) for _ in range(8)]
    for child in children:
        child.stdout.readline()
    for at, child in enumerate(children):
        child.stdin.write(f"word{at}")
        child.stdin.close()
        child.stdout.close()
    assert [child.wait() for child in children] == [0] * 8
    with connect(any_home) as store, store.reading() as sql:
        assert Model(sql, "").size == 8
        assert Recount(Model(sql, "")).differences() == []


def test_a_forked_child_goes_on_learning_after_its_parent_has_closed_the_store(any_home):
    closed, closing_done = os.pipe()
    with hamwise.open(any_home) as spam_filter:
        spam_filter.learn(mail.clear_spam(), "spam")
        if not (child := os.fork()):
            try:
                os.read(closed, 1)
                os._exit(1 - spam_filter.learn(mail.clear_ham(), "ham").learned)
            finally:
                os._exit(2)
    os.write(closing_done, b"!")
    assert os.waitpid(child, 0)[1] == 0
    assert spam_filter.status()[:2] == (1, 1)


def test_users_who_arrive_at_once_do_not_exceed_the_cap(any_home):
    ready = threading.Barrier(8)

    def learn(number):
        ready.wait()
        try:
            return spam_filter.for_user(f"user{number}").learn(mail.clear_spam(), "spam").learned
        except InputError:
            return 0

    configure(any_home, "users.max_layers = 1")
    with hamwise.open(any_home) as spam_filter, ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(learn, range(8))) == 1


def test_both_stores_give_the_same_scores_for_the_same_lessons(postgres, tmp_path):
    def explanations(home):
        with hamwise.open(mail.train(home)) as site:
            ann = site.for_user("ann")
            site.learn(mail.sample("ham")[0], "spam")
            ann.learn(mail.sample("new")[3], "spam")
            site.forget(mail.sample("spam")[0])
            site.undo(site.learn(mail.clear_ham(), "spam").batch)
            site.learn(mail.sample("new")[2], "ham")
            new = mail.sample("new")
            return [who.explain(raw, engine=e) for who in (site, ann) for e in ENGINES for raw in new]

    assert explanations(tmp_path / "sqlite") == explanations(postgres.new_home(tmp_path / "postgres"))
