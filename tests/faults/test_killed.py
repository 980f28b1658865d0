"""kill -9 and Ctrl-C, at seeded moments."""

import os
import random
import signal
from contextlib import contextmanager

import pytest
from support.commands import call, complaint, finish, stamp_on, started
from support.faults import at_call, failures, intercepted, store_class, whole_lessons
from support.mail import clear_ham, numbered, sample
from support.mailboxes import mbox, write
from support.models import outward, outward_of

import hamwise
from hamwise.filter import read

SIZE, KILLS = 10, 3
SMALL_GROUPS = "from hamwise.learning import teaching\nteaching.GROUP_LESSONS = 6"  # several transactions
SIGNAL_US = "os.write(1, b'!')"
LINGER = "sys.stdin.read()"  # so that it cannot end before the signal

# Judges and teaches until its input ends. It says `+` for each lesson once that is on disk.
BYSTANDER = """
import hamwise, itertools, select
with hamwise.open(sys.argv[2]) as spam_filter:
    for number in itertools.count():
        spam_filter.classify("hello")
        spam_filter.learn(f"note {number}", "ham")
        os.write(1, b"+")
        if select.select([0], [], [], 0.05)[0]:
            sys.exit()
"""


@contextmanager
def bystander(home, lessons):
    with started(home, first=BYSTANDER) as process:
        assert os.read(process.stdout.fileno(), 1) == b"+"
        yield
        result = finish(process)
    assert (result.returncode, result.stderr) == (0, b"")
    lessons += [(read(f"note {number}"), "ham") for number in range(1 + len(result.stdout))]


def calls_made(home, job):
    numbers = []
    with intercepted(store_class(home), numbers.append):
        assert call(home, *job.arguments).returncode == 0
    return len(numbers)


@pytest.mark.parametrize("name", ["train", "undo", "rebuild", "import"])
def test_after_kill_9_every_lesson_is_in_or_out_and_a_second_run_finishes(any_home, prepare, name):
    calls, chance = calls_made(any_home, prepare(any_home, name, SIZE)), random.Random(name)
    for part in range(KILLS):
        job, theirs = prepare(any_home, name, SIZE), []
        number = 1 + int(calls * (part + chance.random()) / KILLS)
        first = SMALL_GROUPS + at_call(any_home, number, SIGNAL_US)
        with (
            bystander(any_home, theirs),
            started(any_home, *job.arguments, first=first, last=f"{SIGNAL_US}; {LINGER}") as victim,
        ):
            victim.stdout.read(1)  # it runs on meanwhile, so the signal may land inside the database's code
            victim.kill()
            assert victim.wait() == -signal.SIGKILL

        messages = list(dict([*job.before, *job.after, *theirs]))
        with hamwise.open(any_home) as spam_filter:
            found = set(whole_lessons(spam_filter, messages))
            assert {*theirs, *set(job.before) & set(job.after)} <= found <= {*theirs, *job.before, *job.after}
            assert failures(any_home) == []

            assert call(any_home, *job.arguments).returncode == 0
            assert set(whole_lessons(spam_filter, messages)) == {*theirs, *job.after}
            assert not spam_filter.status().needs_rebuild
            spam_filter.forget_ids(message.id for message, _ in theirs)
            assert outward(spam_filter) == outward_of(job.after)


@pytest.mark.parametrize("name", ["train", "undo", "import"])
def test_ctrl_c_says_how_to_finish(any_home, prepare, name):
    number = calls_made(any_home, prepare(any_home, name, SIZE)) // 2
    job = prepare(any_home, name, SIZE)
    first = SMALL_GROUPS + at_call(any_home, number, f"{SIGNAL_US}; {LINGER}")
    assert "run the command again" in complaint(interrupted(any_home, *job.arguments, first=first), 130)
    assert call(any_home, *job.arguments).returncode == 0
    with hamwise.open(any_home) as spam_filter:
        assert outward(spam_filter) == outward_of(job.after)


def interrupted(home, *arguments, first, input=b"", send=signal.SIGINT, kill=os.killpg):
    """A terminal sends Ctrl-C to the whole group. The streams end only when every worker has ended too."""
    listening = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with started(home, *arguments, first=listening + first, process_group=0) as process:
        if input:
            process.stdin.write(input)
            process.stdin.close()
            process.stdin = None
        assert os.read(process.stdout.fileno(), 1) == b"!"
        kill(process.pid, send)
        return finish(process)


@pytest.fixture
def enough_for_workers(tmp_path):
    return write(tmp_path / "mail", {"box": mbox(*(numbered(sample("ham")[0], n) for n in range(300)))})


WITH_WORKERS = f"""
import hamwise, time
def learn_all(self, lessons, **options):
    next(lessons); {SIGNAL_US}; time.sleep(300)
hamwise.Filter.learn_all = learn_all
"""


def test_ctrl_c_is_reported_once_however_many_workers_are_reading(tmp_path, enough_for_workers):
    result = interrupted(tmp_path, "train", "--ham", enough_for_workers, first=WITH_WORKERS)
    assert "Interrupted" in complaint(result, 130)


def test_workers_do_not_outlive_a_command_that_was_killed(tmp_path, enough_for_workers):
    arguments = ("train", "--ham", enough_for_workers)
    result = interrupted(tmp_path, *arguments, first=WITH_WORKERS, send=signal.SIGKILL, kill=os.kill)
    assert (result.returncode, result.stderr) == (-signal.SIGKILL, b"")


def test_ctrl_c_while_judging_still_delivers(any_home):
    first = at_call(any_home, 1, f"{SIGNAL_US}; import time; time.sleep(300)")
    result = interrupted(any_home, "filter", first=first, input=clear_ham())
    assert stamp_on(clear_ham(), result).startswith("error")


def test_ctrl_c_ends_the_wait_for_another_writer(home, trained):
    waiting = f"import time\nsleep = time.sleep\ndef nap(_): {SIGNAL_US}; sleep(300)\ntime.sleep = nap"
    with trained.store.writing(""):
        assert "Interrupted" in complaint(interrupted(home, "rebuild", first=waiting), 130)
