"""Read the messages of one file or pipe, whatever its format."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, islice
from typing import NamedTuple

from hamwise import limits
from hamwise.mailboxes import compression, dbox, file_types, marks, mbox
from hamwise.mailboxes.entries import Entry, Skipped, empty, skipped, too_large, unreadable
from hamwise.mailboxes.storage import Read
from hamwise.mailboxes.thunderbird import FolderIndex
from hamwise.mailboxes.tree import File, Folder, is_bookkeeping

_HEAD = 64 * limits.KIB  # the first read; it holds any ordinary header, and most messages whole
_CHUNK = limits.MIB  # each later read; large enough that the cost of a call does not show

_EMLX_LENGTH = re.compile(rb" *(\d{1,10}) *\r?\n")
_PLIST = re.compile(rb"\s*<(?:\?xml|plist)")
_PLIST_END_SPAN = 32  # how near the end of an .emlx file its closing tag must be
_ACCOUNT_PATH = re.compile(
    r"[/\\]Mail[/\\][\w-]+(?:\.[\w-]+)+(?<!\.sbd)[/\\]"
)  # Exchange's, named after its server
_TEXT_NAME = re.compile(r"\.txt(?:\.(?:gz|bz2|xz))?$", re.IGNORECASE)
_MESSAGE_NAME = re.compile(r"(?:\.eml|[/\\]\d+)(?:\.(?:gz|bz2|xz))?$", re.IGNORECASE)  # digits: MH


class Found(NamedTuple):
    """A message, with what its file says about it."""

    entry: Entry
    from_line: bytes = b""  # the line before it, if the file is an mbox
    alone: bool = True  # it is the only message of its file
    deleted: bool = False  # its mail program no longer shows it
    indexed_as: str | None = None  # its entry in Thunderbird's index; None if there is no index
    may_have_labels: bool = True  # false in an mbox that Takeout did not write


def messages_in(file: File, *, whole: bool = True) -> Iterator[Found | Skipped]:
    """Yield each message in a file, or the reason why it cannot be read.

    Without `whole`, a message may be cut short after its header, which is enough to count and label it.
    """
    count = 0
    try:
        with (
            nullcontext(sys.stdin.buffer.read)
            if file.path == "-"
            else file.storage.reading(file.path) as read
        ):
            for item in _messages(file, read, whole):
                count += 1
                yield item
    except FileNotFoundError as error:
        if file.named:  # inside a mailbox, files come and go while its owner reads mail
            yield unreadable(file.path, error)
    except OSError as error:
        problem = unreadable(file.path, error)
        rest = f"{problem.message} Only its first {count:,} messages were read."
        yield problem._replace(message=rest) if count else problem


def messages_in_bytes(data: bytes, name: str) -> Iterator[Found | Skipped]:
    """Like `messages_in`, for the contents of a file that the user chose."""
    try:
        yield from _messages(File(name, Folder("", ()), named=True), io.BytesIO(data).read, whole=True)
    except OSError as error:
        yield unreadable(name, error)


def _messages(file: File, read: Read, whole: bool) -> Iterator[Found | Skipped]:
    head, read = _decompressed_start(file, read)
    if dbox.is_dbox(head):
        yield _dbox_message(file, head, read)
    elif (start := mbox.opening(head)) is not None and not file.in_maildir:
        yield from _mbox_messages(file, mbox.split(head[start:], read, opening=head[:start]))
    elif refusal := _refusal(file, head):
        yield refusal
    elif (raw := _read_rest(head, read) if whole or _EMLX_LENGTH.match(head) else head) is None:
        yield too_large(file.path)
    else:
        raw, plist = _split_emlx(file, raw[start:] if start else raw)
        deleted = marks.deleted_in_emlx(plist) or (file.in_maildir and marks.deleted_in_maildir(file.path))
        yield Found(Entry(file.path, raw), deleted=deleted and not file.named)


def _decompressed_start(file: File, read: Read) -> tuple[bytes, Read]:
    """Return the first bytes of the data and a function that reads the rest, decompressed if need be."""
    head = read(_HEAD)
    if compression.is_compressed(head):
        read = file.storage.limited(compression.decompressing(head, read))
        head = read(_HEAD)
    return head, read if len(head) == _HEAD else _nothing  # a terminal would wait for a second end of input


def _dbox_message(file: File, head: bytes, read: Read) -> Found | Skipped:
    if refusal := dbox.mdbox_refusal(file.path):
        return refusal
    if (data := _read_rest(head, read)) is None:
        return too_large(file.path)
    if isinstance(stored := dbox.message_in(file.path, data), Skipped):
        return stored
    head, read = _decompressed_start(file, io.BytesIO(stored).read)
    if refusal := _refusal(file._replace(in_maildir=True), head):
        return refusal
    raw = _read_rest(head, read)
    return too_large(file.path) if raw is None else Found(Entry(file.path, raw))


def _mbox_messages(file: File, pieces: Iterator[mbox.Piece]) -> Iterator[Found | Skipped]:
    index = _server_index(file)
    # One message's marks may be its sender's. A program that keeps the file marks its start too.
    start = list(islice(pieces, 2))
    is_named_message = file.named and start[0].last  # it is read whatever its marks say
    has_state = [not is_named_message and marks.has_mailbox_state(piece.raw or b"") for piece in start]
    all_have_top = all(marks.top_fields(piece.raw or b"") for piece in start)
    pieces = chain((start.pop(0) for _ in has_state), pieces)
    for number, (raw, last, from_line, offset) in enumerate(pieces, 1):
        alone = last and number == 1
        source = file.path if alone else f"{file.path}:{number}"
        if raw is None:
            yield too_large(source)
        elif number > 1 or not marks.is_folder_data(raw):
            indexed_as = index.find(offset, raw) if index else None
            is_kept = has_state[-1] if number == 1 else has_state[0]
            trusts_top = all_have_top or marks.is_own_separator(from_line)
            marked = not is_named_message and (
                (trusts_top and marks.deleted_by_thunderbird(raw))
                or (is_kept and marks.deleted_by_status(raw))
            )
            deleted = marked or (index is not None and indexed_as is None)
            yield Found(Entry(source, raw), from_line, alone, deleted, indexed_as, trusts_top)


def _server_index(file: File) -> FolderIndex | None:
    """Return Thunderbird's index of an account's folder. A local folder needs none: its mail is marked."""
    index = file.storage.sidecar(file.sidecar) if file.sidecar else None
    if not isinstance(index, FolderIndex):
        return None
    is_account = file.folder.in_imap_cache or _ACCOUNT_PATH.search(os.path.abspath(file.path))
    return index if index.is_on_server or is_account else None


def _refusal(file: File, head: bytes) -> Skipped | None:
    """Return why a file that is no mbox cannot be read as one message, or None if it can."""
    if refusal := file_types.unsupported(file.path, head):
        return refusal
    if file_types.has_mail_header(head):
        return None
    if len(head) < _HEAD and not head.removeprefix(file_types.BOM).strip():
        return empty(file.path)
    if file_types.is_text(head) and _counts_as_message(file, head):
        return None
    return skipped(file.path, "not-mail", file_types.NOT_MAIL)


def _counts_as_message(file: File, head: bytes) -> bool:
    """Return whether text without the usual header is a message all the same, going by its name and place."""
    if file.named:
        return not is_bookkeeping(file.path)  # a shell's `*` names these too
    if _TEXT_NAME.search(file.path):
        return True
    expected = file.in_maildir or _MESSAGE_NAME.search(file.path) or file.path.endswith(".emlx")
    length = _EMLX_LENGTH.match(head)
    return bool(expected) and file_types.starts_with_field(head[length.end() :] if length else head)


def _split_emlx(file: File, raw: bytes) -> tuple[bytes, bytes]:
    """Return the message and the property list of Apple Mail's .emlx file. Any other file is all message."""
    if length := _EMLX_LENGTH.match(raw):
        end = length.end() + int(length[1])
        if not _PLIST.match(raw, end) and b"</plist>" in raw[-_PLIST_END_SPAN:]:
            # The stated length is wrong, as after a change of line ends. The property list shows the end.
            end = raw.rfind(b"<?xml") if b"<?xml" in raw else end
        if _PLIST.match(raw, end) or file.path.endswith(".emlx"):
            return raw[length.end() : end], raw[end : end + _HEAD]
    return raw, b""


def _read_rest(head: bytes, read: Read) -> bytes | None:
    """Return `head` and all that follows it, or None if that is over the limit for a message."""
    gathered = io.BytesIO()  # hands over its contents without copying them
    chunk = head
    while chunk:
        if gathered.tell() + len(chunk) > limits.MAX_MESSAGE_BYTES:
            return None
        gathered.write(chunk)
        chunk = read(_CHUNK)
    return gathered.getvalue()


def _nothing(size: int) -> bytes:
    return b""
