"""Two services on one PostgreSQL."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count

from support import postgres as database
from support.mail import clear_ham, clear_spam, numbered, sample, train
from support.programs import eventually, free_port
from support.service import request, rest_of, serving, stamps
from support.web import Client

import hamwise
from hamwise.filter import read
from hamwise.store import Model
from hamwise.store.ledger import access_keys
from hamwise.values import LABELS, SITE, every_token

WAITING_FOR_A_LOCK = "SELECT pid FROM pg_locks WHERE NOT granted"


@contextmanager
def two_services(home):
    other = shutil.copytree(home, home.with_name("other-host"))
    with serving(home, workers=2) as first, serving(other) as second:
        yield first, second


def ledger(spam_filter):
    """The lessons in the order in which they were written, and every token's counts and weights."""
    with spam_filter.store.reading() as transaction:
        model = Model(transaction, SITE)
        lessons = [lesson for _, lesson in model.lessons.since(0, 10_000)]
        tokens = {token for lesson in lessons for token in every_token(lesson.groups)}
        model.tokens.load(tokens)
        columns = (model.tokens.spam, model.tokens.ham, model.tokens.mean, model.tokens.variance)
        return [lesson[:2] for lesson in lessons], {t: [column[t] for column in columns] for t in tokens}


def test_learning_at_once_ends_with_exact_counts_and_the_weights_of_a_serial_replay(
    postgres, tmp_path, empty
):
    home = postgres.new_home(tmp_path / "host")
    mails = [(sample(label)[number], label) for number in range(30) for label in LABELS]
    with two_services(home) as (first, second), ThreadPoolExecutor(6) as clients:
        # Each service gets half of the mail, and both get ten of the messages.
        shares = zip(mails[:35], mails[25:], strict=True)
        jobs = [
            clients.submit(service.teach, *lesson)
            for share in shares
            for service, lesson in zip((first, second), share, strict=True)
        ]
        assert all(job.result() for job in jobs)
    with hamwise.open(home) as shared:
        assert shared.status()[:2] == (30, 30)
        order, tokens = ledger(shared)
    by_id = {read(raw).id: raw for raw, _ in mails}
    for id, label in order:
        empty.learn(by_id[id], label)
    assert ledger(empty) == (order, tokens)


def test_one_users_locked_layer_holds_up_no_other_users_lesson(postgres, tmp_path):
    home = postgres.new_home(tmp_path / "host")
    with serving(home) as service, hamwise.open(home) as shared, ExitStack() as stack:
        waiting = [stack.enter_context(service.connect()) for _ in range(12)]  # more than it has threads
        with shared.store.writing("ann@example.org"):
            for number, client in enumerate(waiting):
                lesson = {"User": f"Ann+{number}@example.org", "Message_class": "spam", "Set": "local"}
                client.sendall(request("TELL", numbered(clear_spam(), number), **lesson))
            eventually(lambda: database.execute(shared.settings.store, WAITING_FOR_A_LOCK))
            assert service.teach(clear_spam(), "spam", "bob@example.org")
            assert shared.for_user("ann@example.org").status().spam == 0
        assert all(b"DidSet: local" in rest_of(client) for client in waiting)


def test_nor_does_a_locked_layer_hold_up_another_users_lesson_over_http(postgres, tmp_path):
    home, port = postgres.new_home(tmp_path / "host"), free_port()
    with serving(home, "--http", port), hamwise.open(home) as shared, ThreadPoolExecutor(12) as clients:
        ann, bob = (access_keys.create(shared.store, user, "")[0] for user in ("ann", "bob"))

        def teach(key, number):
            return (
                Client(port).bearing(key).post("/v1/learn?label=spam", numbered(clear_spam(), number)).status
            )

        with shared.store.writing("ann"):
            waiting = [clients.submit(teach, ann, number) for number in range(12)]
            eventually(lambda: len(database.execute(shared.settings.store, WAITING_FOR_A_LOCK)) >= 4)
            assert [teach(bob, number) for number in range(3)] == [200] * 3
        assert [job.result() for job in waiting] == [200] * 12


def test_restarting_the_database_under_load_loses_no_acknowledged_lesson_and_no_mail(tmp_path):
    numbers, finished = count(), threading.Event()
    acknowledged, refused, verdicts = [], [], []

    def teach(service):
        while not finished.wait(0.01):
            raw = numbered(clear_spam(), next(numbers))
            (acknowledged if service.teach(raw, "spam") else refused).append(raw)

    def deliver(service):
        while not finished.wait(0.01):
            reply = service.ask(request("PROCESS", raw := numbered(clear_ham(), next(numbers))))
            assert reply.endswith(raw)
            verdicts.extend(stamps(reply))

    def goes_well():
        lessons, judged = len(acknowledged), len(verdicts)
        eventually(lambda: len(acknowledged) > lessons + 5 and verdicts[judged:].count(b"ham") > 5)

    with database.running() as server:
        home = train(server.new_home(tmp_path / "host"))
        with two_services(home) as services, ThreadPoolExecutor(4) as clients:
            load = [clients.submit(job, service) for service in services for job in (teach, deliver)]
            try:
                goes_well()
                server.stop("immediate")
                eventually(lambda: refused and b"error" in verdicts)
                server.start()
                goes_well()
            finally:
                finished.set()
            for job in load:
                job.result()
            assert [service.verdict(clear_spam()) for service in services] == ["spam", "spam"]
        assert set(verdicts) == {b"ham", b"error"}
        with hamwise.open(home) as shared:
            kept = dict(ledger(shared)[0])
            assert {kept.get(read(raw).id) for raw in acknowledged} == {"spam"}
            assert sum(shared.status()[:2]) == len(kept)
