"""Read every message under some paths, whatever folder it is in. `planning.py` labels them too."""

from collections.abc import Iterator, Sequence

from hamwise.errors import InputError
from hamwise.mailboxes.entries import Entry, Skipped, display_name
from hamwise.mailboxes.files import Found, messages_in, messages_in_bytes
from hamwise.mailboxes.tree import File, Root, each_root, walk


def read(paths: Sequence[str]) -> Iterator[Entry | Skipped]:
    """Stream the messages in the order of `paths`, and by name within a directory.

    A missing path raises InputError at once. A path without messages raises it after the others
    have been read.
    """
    return _read(each_root(paths))


def read_bytes(data: bytes, name: str) -> Iterator[Entry | Skipped]:
    """Stream the messages in the contents of a file called `name`. An archive is skipped."""
    for item in messages_in_bytes(data, name):
        if isinstance(item, Skipped):
            yield item
        elif not item.deleted:
            yield item.entry


def _read(given: Iterator[Root]) -> Iterator[Entry | Skipped]:
    without_mail: list[Root] = []
    for root in given:
        reported = False
        for item in _under(root):
            if isinstance(item, Found):
                if not item.deleted:
                    reported = True
                    yield item.entry
            elif root.kind == "directory":
                yield item
            elif item.reason != "empty":
                reported = True
                yield item
        if not reported:
            without_mail.append(root)
    if without_mail:
        raise no_messages(without_mail[0], others=len(without_mail) - 1)


def _under(root: Root) -> Iterator[Found | Skipped]:
    for step in walk(root):
        if isinstance(step, File):
            yield from (item for item in messages_in(step) if not is_empty_folder(step, item))
        elif isinstance(step, Skipped):
            yield step


def is_empty_folder(file: File, item: Found | Skipped) -> bool:
    """Return whether a file that was skipped as empty is just an mbox with no mail, which is no problem."""
    if not isinstance(item, Skipped) or item.reason != "empty":
        return False
    return not (file.named or file.in_maildir or file.path.lower().endswith((".eml", ".emlx", ".txt")))


def no_messages(root: Root, *, others: int = 0, cause: Skipped | None = None) -> InputError:
    """Return the error for a path without messages. `others` is how many more paths have none."""
    more = f", and neither do {others:,} more of the paths" if others > 1 else ""
    more = ", and neither does one more of the paths" if others == 1 else more
    advice = cause.message if cause else "Give a message, a mailbox or a folder of them."
    return InputError(f"{display_name(root.path)} holds no messages{more}. {advice}")
