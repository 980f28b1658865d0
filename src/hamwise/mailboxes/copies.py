"""Find the extra copies of messages in an account, which must not be learned as ham.

Gmail shows the user's sent mail and drafts in All Mail and under other labels too. Thunderbird leaves a copy
in an IMAP folder when a message is moved to Junk or Trash. Its index shows that (`thunderbird.py`), so the
copies are compared only for a folder whose index is missing or damaged.
"""

import os
from collections.abc import Iterator

from hamwise.mailboxes import marks
from hamwise.mailboxes.files import Found, messages_in
from hamwise.mailboxes.names import Roles, is_own_mail_name
from hamwise.mailboxes.tree import File, Folder, Root, as_folder, walk

_Time = tuple[int, ...]  # from the year down to the second; empty if it is unknown


class Copies:
    """The messages in the Sent, Drafts, Junk and Trash folders of the accounts under one root."""

    def __init__(self, root: Root, account: str, roles: Roles) -> None:
        """Read those folders. `account` is any account under the root, or the one that the root is in."""
        self._own_mail: set[tuple[str, bytes]] = set()
        self._discarded: dict[tuple[str, bytes], _Time] = {}
        if os.path.abspath(root.path).startswith(os.path.join(account, "")):
            root = Root(account, "directory")
        for folder, found in _set_aside(root, roles):
            key = folder.account, marks.fingerprint(found.entry.raw)
            if any(map(is_own_mail_name, folder.names)):
                self._own_mail.add(key)
            else:
                self._discarded[key] = max(self._discarded.get(key, ()), _stored_at(found))

    def is_own_mail(self, folder: Folder, found: Found) -> bool:
        """Return whether the message is also in Sent or Drafts."""
        return (folder.account, marks.fingerprint(found.entry.raw)) in self._own_mail

    def was_moved(self, folder: Folder, found: Found) -> bool:
        """Return whether Junk or Trash has a copy of the message that is not older than this one."""
        moved_at = self._discarded.get((folder.account, marks.fingerprint(found.entry.raw)))
        return moved_at is not None and (not moved_at or moved_at >= _stored_at(found))


def _set_aside(root: Root, roles: Roles) -> Iterator[tuple[Folder, Found]]:
    """Yield the messages of every account's folders that are spam or are passed over."""
    for file in walk(root):
        if not isinstance(file, File) or not file.folder.account:
            continue
        folder = file.folder if file.in_maildir else as_folder(file)
        if roles.of_folder(folder.names) in ("spam", "aside"):
            for found in messages_in(file, whole=False):
                if isinstance(found, Found) and not found.deleted:
                    yield folder, found


def _stored_at(found: Found) -> _Time:
    """Return when Thunderbird stored this copy, which most versions note in its `From ` line."""
    from email.utils import parsedate  # slow to import, and rarely needed

    return (parsedate(found.from_line.decode("latin-1").removeprefix("From - ")) or ())[:6]
