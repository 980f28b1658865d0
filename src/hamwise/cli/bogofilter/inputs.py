"""Read the messages that a bogofilter command line names. `mailboxes` is imported late, to save time."""

import os
from collections.abc import Iterator
from contextlib import suppress

from hamwise.cli.bogofilter.flags import Request
from hamwise.cli.judging.filter import blocking
from hamwise.errors import InputError, UsageError
from hamwise.limits import KIB, MAX_MESSAGE_BYTES

STDIN = "-"
_MAX_NAME_BYTES = 8 * KIB  # twice the longest path; the rest of a longer line is never read


def _files(request: Request) -> Iterator[str]:
    if request.has("-b", "-B"):
        for path in request.paths or _names():
            yield from _in_folder(path) if os.path.isdir(path) else [path]
    else:
        yield request.values.get("-I", STDIN)


def whole(path: str, limit: int = -1) -> bytes:
    """Read up to `limit` bytes of a file. Standard input is read to its end, or its writer would fail."""
    if path == STDIN:
        with open(_stdin(), "rb", closefd=False) as stream:
            return stream.read()
    with open(path, "rb") as file:
        return file.read(limit)


def to_judge(request: Request) -> Iterator[tuple[str, bytes]]:
    """Yield each message to judge, with its path. Without -M a file is one message, whatever it holds."""
    for path in _files(request):
        for raw in _split(path) if request.has("-M") else [whole(path, MAX_MESSAGE_BYTES)]:
            yield path, raw


def to_register(request: Request, unread: list[InputError]) -> Iterator[bytes]:
    """Yield each message to learn or forget. A file that cannot be read is added to `unread` and skipped."""
    for path in _files(request):
        try:
            yield from _split(path)
        except InputError as error:
            unread.append(error)


def _split(path: str) -> Iterator[bytes]:
    """Yield the one message in a file, or each message of an mbox."""
    from hamwise import mailboxes

    if path == STDIN:
        _stdin()
    items, refusal = mailboxes.read([path]), None
    with suppress(InputError):  # an empty file is no error to bogofilter
        for item in items:
            if isinstance(item, mailboxes.Skipped):
                refusal = refusal or item
            else:
                yield item.raw
    if refusal:
        raise InputError(refusal.message)


def _names() -> Iterator[str]:
    """Yield the file names on standard input as they come. Claws Mail waits for an answer after each."""
    with open(_stdin(), "rb", closefd=False) as stream:
        while line := stream.readline(_MAX_NAME_BYTES):
            if len(line) == _MAX_NAME_BYTES or b"\0" in line:
                raise InputError("-b takes the names of files, one on each line.")
            if name := line.rstrip(b"\r\n"):
                yield os.fsdecode(name)


def _in_folder(path: str) -> list[str]:
    """List the messages of a Maildir or MH folder. Subfolders are left out, or `-n -B` would learn Junk."""
    from hamwise.mailboxes.tree import is_bookkeeping

    maildir = [part for name in ("cur", "new") if os.path.isdir(part := os.path.join(path, name))]
    return [
        file
        for folder in maildir or [path]
        for name in sorted(os.listdir(folder), key=lambda name: (len(name), name))
        if os.path.isfile(file := os.path.join(folder, name))
        and not (name.startswith(".") or is_bookkeeping(name))
    ]


def _stdin() -> int:
    if os.isatty(0):
        raise UsageError("No mail was given. Send it to standard input, or name it with -I FILE.")
    return blocking(0)
