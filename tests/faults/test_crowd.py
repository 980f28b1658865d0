import os
from contextlib import ExitStack

from support.commands import finish, started
from support.faults import failures, store_class
from support.mail import records
from support.mailboxes import mbox, write
from support.models import lessons, outward, outward_of

import hamwise

PROCESSES = 16


def test_sixteen_processes_create_one_store_and_learn_at_once(any_home, tmp_path):
    kind = store_class(any_home)
    home = any_home if hamwise.open(any_home).settings.store else tmp_path / "not" / "yet"
    taught = lessons(PROCESSES + 1)
    ham, spam = ([raw for raw, label in taught if label == wanted] for wanted in ("ham", "spam"))
    # Each shares a message of each class with its neighbour.
    for at in range(PROCESSES):
        write(tmp_path / str(at), {"ham": mbox(*ham[at : at + 2]), "spam": mbox(*spam[at : at + 2])})

    gate, opener = os.pipe()
    ready = f"import hamwise.cli.teaching.train, {kind.__module__}\nos.write(1, b'!'); os.read(0, 1)"
    with ExitStack() as stack:
        arguments = ("train", "--ham", "ham", "--spam", "spam", "--json")
        processes = [
            stack.enter_context(started(home, *arguments, first=ready, stdin=gate, cwd=tmp_path / str(at)))
            for at in range(PROCESSES)
        ]
        assert {os.read(process.stdout.fileno(), 1) for process in processes} == {b"!"}
        os.close(opener)
        os.close(gate)
        results = list(map(finish, processes))

    assert {(result.returncode, result.stderr) for result in results} == {(0, b"")}
    assert sum(records(result)[0]["learned"] for result in results) == len(taught)
    with hamwise.open(home) as spam_filter:
        assert not spam_filter.status().needs_rebuild
        spam_filter.rebuild()
        assert outward(spam_filter) == outward_of(taught)
    assert failures(home) == []
