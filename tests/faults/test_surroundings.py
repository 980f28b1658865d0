"""A full disk, a closed pipe, and a store that is locked, damaged, foreign or out of reach."""

import os
import random
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import apsw
import pytest
from support.commands import call, complaint, stamp_on, steered
from support.faults import failures, store_class
from support.mail import SAMPLE, clear_ham, clear_spam, train
from support.models import outward
from support.postgres import PASSWORD, execute
from support.programs import free_port
from support.stores import tamper

import hamwise

NEW = SAMPLE / "new.mbox"
TRAIN = ("train", "--ham", NEW)
PAGE = 4096


def refused(home, **options):
    """The causes that `filter` and `train` give for a store that they cannot use."""
    result = steered(home, "filter", input=clear_ham(), **options)
    assert stamp_on(clear_ham(), result) == "error; code=store"
    return complaint(result, 0), complaint(steered(home, "train", "--ham", "-", input=b"hello", **options))


def both_say(cause, lines):
    assert [cause in line for line in lines] == [True, True], lines


def file_size_limit(size):
    return f"""
import resource
sys.dont_write_bytecode = True  # or Python would leave its own cache cut short, for every later run
resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))
"""


@pytest.mark.parametrize("size", [0, 2 * PAGE, 10 * PAGE])
def test_a_store_that_cannot_grow_is_left_as_it_was(home, size):
    with hamwise.open(home) as spam_filter:
        before = outward(spam_filter)
    assert "full" in complaint(steered(home, *TRAIN, first=file_size_limit(size)))
    delivery = steered(home, "filter", input=clear_spam(), first=file_size_limit(size))
    assert stamp_on(clear_spam(), delivery).startswith(("spam", "error; code=store"))
    with hamwise.open(home) as spam_filter:
        assert outward(spam_filter) == before
    assert call(home, *TRAIN).returncode == 0


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("new", [False, True], ids=["trained", "new"])
def test_on_a_full_disk_mail_is_delivered_and_training_goes_on_once_there_is_room(small_disk, new):
    home = small_disk / "home" if new else train(small_disk / "home")
    with pytest.raises(OSError, match="No space"):
        (small_disk / "ballast").write_bytes(bytes(5_000_000))
    both_say("full", refused(home))
    os.truncate(small_disk / "ballast", (small_disk / "ballast").stat().st_size - 10 * PAGE)
    assert "disk is full" in complaint(call(home, *TRAIN))
    (small_disk / "ballast").unlink()
    assert b"Learned 6" in call(home, *TRAIN).stdout
    assert failures(home) == []


def impatient(home):
    return f"""
import {store_class(home).__module__} as store
store.READER_LOCK_TIMEOUT = store.WRITER_LOCK_TIMEOUT = 0.1
"""


@contextmanager
def locked_against_all(home):
    if url := hamwise.open(home).settings.store:
        with pytest.importorskip("psycopg").connect(url) as connection:
            connection.execute("LOCK TABLE models")
            yield
        return
    with closing(apsw.Connection(str(home / "hamwise.db"))) as connection:
        connection.pragma("locking_mode", "exclusive")
        connection.execute("BEGIN EXCLUSIVE")
        yield


def test_a_store_that_another_program_has_locked(any_home):
    train(any_home)
    with locked_against_all(any_home):
        both_say("locked", refused(any_home, first=impatient(any_home)))


def test_a_writer_that_hangs_holds_up_lessons_but_no_verdict(any_home):
    with hamwise.open(train(any_home)) as spam_filter, spam_filter.store.writing(spam_filter.model):
        delivery = steered(any_home, "filter", input=clear_spam())
        assert stamp_on(clear_spam(), delivery).startswith("spam")
        assert "locked" in complaint(steered(any_home, *TRAIN, first=impatient(any_home)))


def on_file(statement):
    def spoil(path):
        with closing(apsw.Connection(str(path))) as connection:
            connection.execute(statement)

    return spoil


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b"Dear diary,\n" * 500), "not a hamwise store"),
        (on_file("PRAGMA application_id = 7"), "not a hamwise store"),
        (on_file("PRAGMA user_version = 999"), "newer hamwise"),
        (lambda path: os.truncate(path, 5 * PAGE), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:PAGE].ljust(path.stat().st_size)), "damaged"),
    ],
    ids=["text", "foreign", "newer", "cut short", "overwritten"],
)
def test_a_file_that_cannot_be_the_store_is_named_and_left_untouched(home, spoil, cause):
    store = home / "hamwise.db"
    spoil(store)
    before = store.read_bytes()
    lines = refused(home)
    both_say(cause, lines)
    both_say(str(store), lines)
    assert store.read_bytes() == before


def test_damage_anywhere_in_the_file_gives_a_result_or_names_the_store(home):
    store, chance, complaints = home / "hamwise.db", random.Random(8), []
    sound = store.read_bytes()
    for _ in range(40):
        damaged = bytearray(sound)
        for _ in range(20):
            at = chance.randrange(len(sound) - 8)
            damaged[at : at + 8] = chance.randbytes(8)
        store.write_bytes(damaged)
        for words in (["classify", NEW], ["classify", NEW, "--engine", "bernoulli"], ["log"], ["undo", 1]):
            if (result := call(home, *words)).returncode:
                complaints.append(complaint(result))
    assert complaints
    assert [line for line in complaints if f"{store} is" not in line or "damaged" not in line] == []


@pytest.mark.parametrize("count", [-7, 41])
def test_a_count_that_the_lessons_cannot_have_given_names_the_store(home, count):
    tamper(home, f"UPDATE tokens SET ham = {count}, spam = 20")
    line = complaint(call(home, "classify", NEW, "--engine", "bernoulli"))
    assert f"{home / 'hamwise.db'} is damaged" in line


def test_a_lesson_that_cannot_be_read_names_the_store(any_home):
    tamper(train(any_home), "UPDATE lessons SET fields = 'spoilt'")
    assert f"{hamwise.open(any_home).store.name} is damaged" in complaint(call(any_home, "rebuild"))


def test_a_server_with_a_table_missing(postgres, tmp_path):
    home = train(postgres.new_home(tmp_path / "home"))
    execute(hamwise.open(home).settings.store, "DROP TABLE tokens")
    both_say("damaged", refused(home))


def test_a_server_that_is_down(tmp_path):
    pytest.importorskip("psycopg")
    url = f"postgresql://hamwise:{PASSWORD}@127.0.0.1:{free_port()}/mail"
    (tmp_path / "hamwise.toml").write_text(f'store = "{url}"')
    lines = refused(tmp_path)
    both_say("cannot be reached", lines)
    assert PASSWORD not in str(lines)


# Root may do anything, so it becomes `nobody`, after a rehearsal has imported what is needed.
UNPRIVILEGED = f"""
import hamwise, hamwise.cli.judging.filter, hamwise.cli.teaching.train, shlex, tempfile
from support.commands import call
with tempfile.TemporaryDirectory() as scratch:
    call(scratch, "train", "--ham", {str(NEW)!r})
if os.geteuid() == 0:
    os.setgroups([]); os.setgid(65534); os.setuid(65534)
"""


@pytest.fixture
def reachable_home():
    """Not under pytest's folder, which only its owner may enter."""
    with tempfile.TemporaryDirectory() as folder:
        home = train(Path(folder))
        if os.geteuid() == 0:
            for path in (home, *home.iterdir()):
                os.chown(path, 65534, 65534)
        yield home


def test_the_unprivileged_owner_can_use_the_home(reachable_home):
    result = steered(reachable_home, "filter", input=clear_spam(), first=UNPRIVILEGED)
    assert stamp_on(clear_spam(), result).startswith("spam")


@pytest.mark.parametrize(("file", "folder"), [(0o000, 0o700), (0o400, 0o500), (0o600, 0o500)], ids=oct)
def test_an_unreadable_store_or_a_read_only_home(reachable_home, file, folder):
    (reachable_home / "hamwise.db").chmod(file)
    reachable_home.chmod(folder)
    both_say(f"{reachable_home}/hamwise.db cannot be opened", refused(reachable_home, first=UNPRIVILEGED))


def test_a_read_only_folder_with_no_store_yet(reachable_home):
    for name in ("hamwise.db", "has-store"):
        (reachable_home / name).unlink()
    reachable_home.chmod(0o500)
    for home in (reachable_home, reachable_home / "new"):
        both_say(f"{home}", lines := refused(home, first=UNPRIVILEGED))
        both_say("Permission denied", lines)


def test_someone_else_s_home(reachable_home):
    reachable_home.chmod(0)
    result = steered(reachable_home, "filter", input=clear_ham(), first=UNPRIVILEGED)
    assert stamp_on(clear_ham(), result).startswith("error")
    assert "Permission denied" in complaint(result, 0)


@pytest.mark.parametrize(
    "words", [["classify", NEW], ["explain", NEW], ["tokens", NEW], ["status"]], ids=lambda w: w[0]
)
def test_a_closed_pipe_is_one_line(home, words):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert "output was closed" in complaint(steered(home, *words, stdout=pipe))


def test_output_to_a_full_disk_is_one_line_and_the_lessons_are_kept(home, trained):
    with open("/dev/full", "wb") as full:
        result = steered(home, "train", "--ham", "-", input=clear_ham(), stdout=full)
    assert "No space left" in complaint(result)
    assert trained.status().ham == 41
