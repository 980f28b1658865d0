"""The n-th call to the store fails, for every n."""

from contextlib import contextmanager
from itertools import count

import apsw
import pytest
from support.commands import call, complaint
from support.faults import COUNTING_ENGINES, failures, intercepted, store_class
from support.mail import clear_spam, train
from support.models import lessons, outward, outward_of

import hamwise
from hamwise.filter import deliver
from hamwise.store.databases.sqlite import SQLite


@contextmanager
def failing(home, number):
    """With the driver's own error. Yields a list, which stays empty if there were not that many calls."""
    kind, failed = store_class(home), []

    def step(n):
        if n == number:
            failed.append(n)
            raise (apsw.IOError if kind is SQLite else pytest.importorskip("psycopg").OperationalError)(
                "lost"
            )

    with intercepted(kind, step):
        yield failed


@pytest.mark.parametrize("name", ["train", "undo", "forget", "rebuild", "import"])
def test_a_command_leaves_the_old_ledger_or_the_new_and_finishes_when_run_again(any_home, prepare, name):
    job = prepare(any_home, name, 2)
    old, new = (outward_of(taught, engines=COUNTING_ENGINES) for taught in (job.before, job.after))
    finished, seen = outward_of(job.after), []
    with hamwise.open(any_home) as spam_filter:
        for number in count(1):
            with failing(any_home, number) as failed:
                result = call(any_home, *job.arguments)
            if not failed:
                break
            assert spam_filter.store.name in complaint(result)
            seen.append(outward(spam_filter, engines=COUNTING_ENGINES))
            assert seen[-1] in (old, new), number
            if seen[-1] == new:
                assert call(any_home, *job.arguments).returncode == 0
                assert outward(spam_filter) == finished, number
                if old != new:  # a rebuild ends where it began
                    job = prepare(any_home, name, 2)
        assert (result.returncode, outward(spam_filter)) == (0, finished)
    assert (seen[0], seen[-1]) == (old, new)
    assert failures(any_home) == []


def test_one_lesson_changes_counts_weights_and_log_together_or_not_at_all(any_home):
    with hamwise.open(any_home) as spam_filter:
        spam_filter.learn_all(lessons(3))
        before = outward(spam_filter), spam_filter.log()
        for number in count(1):
            with failing(any_home, number) as failed:
                try:
                    change = spam_filter.learn(lessons(1)[0][0], "spam")
                    break
                except hamwise.StoreError:
                    assert failed
            assert (outward(spam_filter), spam_filter.log()) == before
        assert number > 1
        # Only the upkeep that follows the commit may fail without an error: the lesson is stored by then.
        assert change == hamwise.Change(2, relabelled=1)
        assert (spam_filter.status()[:2], len(spam_filter.log())) == ((4, 2), 2)
        assert spam_filter.classify(lessons(1)[0][0]).probability > 0.5


@pytest.mark.parametrize("user", [None, "ann"])
def test_a_delivery_is_stamped_error_and_the_next_is_judged(any_home, user):
    train(any_home)
    for number in count(1):
        with hamwise.open(any_home) as spam_filter:
            with failing(any_home, number) as failed:
                first = deliver(spam_filter, clear_spam(), user)
            assert deliver(spam_filter, clear_spam(), user).verdict.label == "spam"
        if first.verdict.label != "error":
            break  # past the last call, or at one that only records the history
        assert failed
        assert first.stamps == [("X-Hamwise", "error; code=store"), ("X-Hamwise-Sent", None)]
        assert spam_filter.store.name in first.cause
    assert number > 2
    assert first.verdict.label == "spam"
