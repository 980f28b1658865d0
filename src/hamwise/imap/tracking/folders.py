"""Work out what each of an account's folders is for, from the settings, its attributes and its name."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from hamwise.errors import SettingsError
from hamwise.imap.connection.client import FolderStatus, Server
from hamwise.imap.connection.failures import Refused
from hamwise.mailboxes import vocabulary
from hamwise.mailboxes.names import UNSURE_FOLDER, FolderNames, Roles, same_name, usual_role
from hamwise.settings.accounts import Account
from hamwise.store.watcher.state import Side

INBOX = "INBOX"
MAX_FOLDERS = 2_000  # without LIST-STATUS, each costs a command whenever mail arrives

Role = Literal[
    "kept",  # the inbox, an archive, or another folder whose name says that its mail is wanted
    "unnamed",  # its name says nothing, so it may be a Trash, and a move to it teaches no ham
    "all",  # Gmail's All Mail, which has archived mail beside sent mail and the mail of other folders
    "sent",
    "own",  # drafts, notes and the like, from which a first run learns nothing
    "junk",
    "unsure",
    "trash",
    "view",  # it shows mail that lies elsewhere, such as all that is flagged
    "ignored",
]

_TRASH_NAMES = [name.strip() for name in re.split("[,\n]", vocabulary.TRASH) if name]
_NO_MAIL = {"\\noselect", "\\nonexistent"}
_VIEWS = {"\\all", "\\flagged", "\\important"}  # they show mail that lies elsewhere, perhaps in Trash


class _Folder(NamedTuple):
    name: str
    path: Sequence[str]
    attributes: set[str]

    def within(self, other: "_Folder | None") -> bool:
        return other is not None and self.path[: len(other.path)] == other.path


class Folders(NamedTuple):
    """An account's folders, as they were when they were last listed."""

    roles: Mapping[str, Role]  # of all that exist
    junk: str  # where spam goes
    unsure: str  # where unsure mail goes; empty if it stays in the inbox
    statuses: Mapping[str, FolderStatus]  # of those for which the server sent one with the list

    def is_watched(self, folder: str) -> bool:
        return self.roles.get(folder, "ignored") not in ("view", "ignored")

    @property
    def watched(self) -> list[str]:
        return list(filter(self.is_watched, self.roles))

    @property
    def missing(self) -> list[str]:
        return [name for name in (self.junk, self.unsure) if name and name not in self.roles]

    def named(self, role: Role) -> list[str]:
        return [name for name in self.roles if self.roles[name] == role]

    def side(self, folder: str) -> Side:
        role = self.roles.get(folder)
        return role if role == "junk" or role == "unsure" or role == "trash" else "kept"


def find_folders(server: Server, account: Account) -> Folders:
    """List the account's folders, and give each its role."""
    (prefix, foreign), (rows, statuses) = server.namespaces, server.list_folders()
    listed = {
        folder.name: folder
        for folder in map(_folder, rows)
        if not folder.attributes & _NO_MAIL and not folder.name.startswith(foreign)
    }
    if len(listed) > MAX_FOLDERS:
        raise SettingsError(f"The account has {len(listed):,} folders, and the limit is {MAX_FOLDERS:,}.")

    def spelled(name: str) -> str:
        """Return a name from the settings as the server spells it."""
        alike = (found for found in listed if same_name(found, name) or same_name(found, prefix + name))
        return name if not name or name in listed else next(alike, prefix + name.removeprefix(prefix))

    junk = spelled(account.junk_folder or _usual_junk(list(listed.values())))
    unsure, trash = spelled(account.unsure_folder), spelled(account.trash_folder)
    chosen = [name for name in (INBOX, junk, unsure, trash) if name]
    if len(set(chosen)) < len(chosen):
        raise SettingsError("`junk_folder`, `unsure_folder`, `trash_folder` and the inbox must all differ.")
    if trash and trash not in listed:
        raise SettingsError(f'There is no folder "{account.trash_folder}". Correct `trash_folder`.')

    bins = [folder for folder in listed.values() if folder.name == trash or _is_trash(folder)]
    given: dict[str, Role] = dict.fromkeys(map(spelled, account.ignore_folders), "ignored")
    given |= {INBOX: "kept", junk: "junk", unsure: "unsure"}
    gmail = server.has("X-GM-EXT-1")
    roles = {
        name: given.get(name)
        or ("trash" if any(map(folder.within, bins)) else _role(folder, listed.get(junk), gmail=gmail))
        for name, folder in listed.items()
    }
    statuses.pop(INBOX, None)  # the inbox is always looked at afresh
    return Folders({INBOX: "kept", **roles}, junk, unsure, statuses)


def create_missing(server: Server, folders: Folders) -> None:
    for name in folders.missing:
        try:
            server.call("create_folder", name)
            server.call("subscribe_folder", name)
        except Refused as error:
            raise Refused(f'Cannot create the folder "{name}". {error}') from None


def _folder(row: tuple[Sequence[bytes], bytes | None, str]) -> _Folder:
    attributes, separator, name = row
    name = INBOX if name.upper() == INBOX else name
    path = name.split(separator.decode()) if separator else [name]
    return _Folder(name, path, {attribute.decode().lower() for attribute in attributes})


def _is_trash(folder: _Folder) -> bool:
    """Return whether a folder is Trash or lies in it. Its parent may be missing from the list."""
    aside = (part for part in folder.path if usual_role(part) == "aside")
    return "\\trash" in folder.attributes or any(
        same_name(part, name) for part in aside for name in _TRASH_NAMES
    )


def _plainly_junk(folder: _Folder) -> bool:
    return "\\junk" in folder.attributes or folder.path[-1].lower() in ("junk", "spam")


def _usual_junk(folders: list[_Folder]) -> str:
    """Choose the folder for spam: by its attribute, or else the one nearest the top with a usual name."""

    def role(folder: _Folder) -> str | None:
        return Roles(FolderNames()).of_folder(folder.path)

    likely = [folder for folder in folders if "\\junk" in folder.attributes or role(folder) == "spam"]
    likely.sort(
        key=lambda one: ("\\junk" not in one.attributes, len(one.path), not _plainly_junk(one), one.name)
    )
    return likely[0].name if likely else "Junk"


def _role(folder: _Folder, junk: _Folder | None, *, gmail: bool) -> Role:
    if folder.attributes & _VIEWS:
        # Gmail's All Mail leaves out Spam and Trash, and is the only place of archived mail.
        return "all" if gmail and "\\all" in folder.attributes else "view"
    usual = Roles(FolderNames()).of_folder(folder.path)
    if usual == "ham":
        return "kept"
    if folder.within(junk) or _plainly_junk(folder):
        return "junk"
    if usual in ("spam", "doubtful"):  # such as Bulk, or "Spam reports": it may mean either
        return "ignored"
    if "\\sent" in folder.attributes or Roles(FolderNames()).is_sent(folder.path):
        return "sent"
    if same_name(folder.path[-1], UNSURE_FOLDER):  # even if the settings do not name it, as on a new computer
        return "unsure"
    if usual == "aside" or "\\drafts" in folder.attributes:
        return "own"
    is_named = any(usual_role(part) for part in folder.path if part.upper() != INBOX)
    return "kept" if is_named or "\\archive" in folder.attributes else "unnamed"
