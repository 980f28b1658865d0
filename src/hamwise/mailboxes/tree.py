"""Find the files under a path that may hold mail, and the mail folder that each belongs to."""

import errno
import os
import re
import stat
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from hamwise.errors import InputError
from hamwise.mailboxes import dbox, file_types, proton
from hamwise.mailboxes.entries import Skipped, unreadable
from hamwise.mailboxes.storage import DISK, Storage
from hamwise.wording import printable

# Files in which mail programs and servers keep their own state.
_BOOKKEEPING = re.compile(
    r"""dovecot[-.].* | courier(?:imap|pop3).* | maildir(?:folder|size) | subscriptions | cyrus\..*
    | (?:msgFilterRules|popstate|virtualFolders|rules|feeds|hostinfo)\.(?:dat|json)
    | (?:filter|junk)log\.html | table_of_contents | Thumbs\.db | desktop\.ini | archive_browser\.html
    | .*\.(?:msf|plist|emlxpart|lock|cmeta|ev-summary(?:-meta)?|ibex\.index(?:\.data)?|metadata\.json)
    | labels\.json
    | [,#]\d+  # deleted from an MH folder
    """,
    re.VERBOSE,
)
# Copies of messages for desktop search, and the state of Courier, Cyrus and Apple Mail.
_BOOKKEEPING_DIRECTORY = re.compile(r".*\.mozmsgs|courierimap.*|MailData|__MACOSX")
_IMAP_CACHE = "ImapMail"  # where a Thunderbird profile keeps a directory for each IMAP account
_THUNDERBIRD_STORES = (_IMAP_CACHE, "Mail")
_MAILDIR_PARTS = ("cur", "new")
_APPLE_FOLDER = (".mbox", ".imapmbox")
_ARCHIVE_SUFFIX = re.compile(r"\.(?:zip|tgz|tbz2?|txz|tar(?:\.(?:gz|bz2|xz))?)$", re.IGNORECASE)
_FOLDER_SUFFIX = re.compile(
    r"(?<=.)(?:\.(?:mbox|imapmbox|mbx|mbs|sbd|directory|partial))*(?:\.(?:gz|bz2|xz))?$", re.IGNORECASE
)
_GMAIL_FOLDER = re.compile(r"\[(?:Gmail|Google Mail)\](?:\.sbd)?", re.IGNORECASE)
# A Takeout holds the user's files from Google's other products too, such as notes in .txt files.
_TAKEOUT_OTHER_FILE = re.compile(r"(?!.*\.(?:mbox|eml)\b).*\.[a-z]\w*", re.IGNORECASE)
_NO_SUCH_PATH = (errno.ENOENT, errno.ENOTDIR, errno.EINVAL)  # the last is Windows' answer to `*` in a name
_DIGITS = re.compile(r"\d+")


class Root(NamedTuple):
    """A path that the user gave. A stream can be read only once."""

    path: str
    kind: Literal["file", "directory", "archive", "stream"]


class Folder(NamedTuple):
    """A mail folder: a directory, or an mbox file."""

    path: str
    names: tuple[str, ...]  # as a mail program shows them, from below the root down to this folder
    is_inbox: bool = False  # it is the top of a Maildir that has folders
    in_imap_cache: bool = False  # it is Thunderbird's copy of a folder on a server
    account: str = ""  # the directory of its account, if that may hold extra copies: see `copies.py`


class File(NamedTuple):
    """A file that may hold mail."""

    path: str
    folder: Folder
    named: bool = False  # given by the user, not found in a directory
    in_maildir: bool = False
    sidecar: str = ""  # the path of the file that describes its mail
    storage: Storage = DISK


def roots(paths: Sequence[str]) -> list[Root]:
    """Find out what each path is. Raises InputError for one that is not there."""
    return list(each_root(paths))


def each_root(paths: Sequence[str]) -> Iterator[Root]:
    """Like `roots`, and it raises at once too, but a file is only opened when its turn comes."""
    if list(paths).count("-") > 1:
        raise InputError("Standard input can be read only once. Give `-` once.")
    found = [_root(path) for path in paths]
    return (
        Root(root.path, "archive") if root.kind == "file" and file_types.is_archive(root.path) else root
        for root in found
    )


def _root(path: str) -> Root:
    if path == "-":
        return Root(path, "stream")
    try:
        mode = os.stat(path).st_mode
    except (OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno not in _NO_SUCH_PATH:
            return Root(path, "file")  # reading it will say what is wrong
        raise InputError(f"{printable(path) or 'An empty path'} does not exist. Check the path.") from None
    if stat.S_ISREG(mode):
        return Root(path, "file")
    return Root(path, "directory" if stat.S_ISDIR(mode) else "stream")


def is_bookkeeping(path: str) -> bool:
    """Return whether a file is named like an index, or other state of a mail program."""
    return _BOOKKEEPING.fullmatch(os.path.basename(path)) is not None


def folder_names(filename: str) -> tuple[str, ...]:
    """Return the nested folders that the name of a file or directory stands for.

    `Junk.mbox.gz`, `Junk.sbd` and `Junk.zip` are Junk. In Maildir++, `.Lists.python` is python within Lists.
    """
    if filename.lower() == "archive.zip":  # macOS gives this name to whatever is zipped
        return ()
    name = _FOLDER_SUFFIX.sub("", _ARCHIVE_SUFFIX.sub("", filename), count=1)
    nested = name.startswith((".", "INBOX."))
    return tuple(filter(None, name.split("."))) if nested else (name,)


def own_names(root: Root) -> tuple[str, ...]:
    """Return the folder names of the root itself. `Junk/cur` and Apple's `Junk.mbox/mbox` are Junk."""
    if root.kind == "stream":
        return ()
    parent, name = os.path.split(os.path.abspath(root.path))
    in_apple_folder = name in ("mbox", "Messages") and parent.endswith(_APPLE_FOLDER)
    in_maildir = name in _MAILDIR_PARTS and _is_maildir(DISK, parent)
    is_part = in_apple_folder or in_maildir or name == dbox.MAIL_DIRECTORY
    return folder_names(os.path.basename(parent) if is_part else name)


def as_folder(file: File) -> Folder:
    """Return the folder that a file is, once it has turned out to be an mbox."""
    name = os.path.basename(file.path)
    if name == "mbox" and not file.named and file.folder.path.rstrip(os.sep).endswith(_APPLE_FOLDER):
        return file.folder
    return _within(file.folder, file.path, () if file.named else folder_names(name))


def walk(root: Root) -> Iterator[Folder | File | Skipped]:
    """Yield each folder under a root, even an empty one, and each file that may hold mail."""
    top = _top_folder(root.path)
    if root.kind == "archive":
        yield from _walk_archive(top)
    elif root.kind == "directory":
        yield from _walk_directory(DISK, top)
    else:
        sidecar = _proton_sidecar(root.path) if root.path.endswith(".eml") else root.path + ".msf"
        sidecar = sidecar if root.kind == "file" and os.access(sidecar, os.F_OK) else ""
        directory = os.path.dirname(root.path) or os.curdir
        yield File(root.path, top._replace(path=directory), named=True, sidecar=sidecar)


def _top_folder(path: str) -> Folder:
    """Return the folder at a root. The directories above it may show that it is part of an account."""
    absolute = os.path.abspath(path)
    if _IMAP_CACHE not in absolute and "[" not in absolute:  # the usual case, for each of thousands of files
        return Folder(path, ())
    parts = absolute.split(os.sep)
    for depth, name in enumerate(parts):
        if name == _IMAP_CACHE and depth + 2 <= len(parts):
            return Folder(path, (), in_imap_cache=True, account=os.sep.join(parts[: depth + 2]))
    for depth, name in enumerate(parts):
        if _GMAIL_FOLDER.fullmatch(name):
            return Folder(path, (), account=os.sep.join(parts[: depth + 1]))
    return Folder(path, ())


def _within(parent: Folder, path: str, names: tuple[str, ...]) -> Folder:
    return parent._replace(path=path, names=parent.names + names, is_inbox=False)


def _walk_archive(top: Folder) -> Iterator[Folder | File | Skipped]:
    """Yield the folders of an archive, and then its files in the order in which they are stored."""
    from hamwise.mailboxes import archives  # slow to import, and most runs meet no archive

    try:
        with archives.opened(top.path) as archive:
            steps = _walk_directory(archive, top)
            yield from sorted(steps, key=lambda it: archive.position(it.path) if isinstance(it, File) else -1)
    except OSError as error:
        yield unreadable(top.path, error)


def _walk_directory(storage: Storage, top: Folder) -> Iterator[Folder | File | Skipped]:
    """Yield each folder, then its files by name, and then the folders within it."""
    real = os.path.realpath(top.path)
    in_maildir = os.path.basename(real) in _MAILDIR_PARTS and _is_maildir(storage, os.path.dirname(real))
    pending = [(top.path, top._replace(is_inbox=_is_inbox(storage, top.path)), in_maildir)]
    followed = {real}
    while pending:
        path, folder, in_maildir = pending.pop()
        try:
            files, directories = (sorted(names, key=_numeric_order) for names in storage.children(path))
        except FileNotFoundError:
            continue
        except OSError as error:
            yield unreadable(path, error)
            continue
        if path == folder.path:
            folder = _with_account(folder, files + directories)
            yield folder
        if "prefs.js" in files and any(name in directories for name in _THUNDERBIRD_STORES):
            files, directories = [], [name for name in directories if name in _THUNDERBIRD_STORES]
        prefix, listed = os.path.join(path, ""), set(files)
        if not in_maildir and "Takeout" in (os.path.basename(real), *path[len(top.path) :].split(os.sep)):
            files = [name for name in files if not _TAKEOUT_OTHER_FILE.fullmatch(name)]
        for name in files:
            if name.startswith(".") or _BOOKKEEPING.fullmatch(name):
                continue
            if storage is DISK and _ARCHIVE_SUFFIX.search(name) and file_types.is_archive(prefix + name):
                yield from _walk_archive(_within(folder, prefix + name, folder_names(name)))
            else:
                sidecar = _sidecar(name, listed)
                yield File(prefix + name, folder, False, in_maildir, sidecar and prefix + sidecar, storage)
        # Proton leaves the pieces of a message that it could not put together in a directory.
        directories = [name for name in directories if name + proton.METADATA_SUFFIX not in listed]
        below = _subdirectories(storage, prefix, directories, folder)
        pending += reversed([step for step in below if _should_enter(step[0], followed)])


def _with_account(folder: Folder, children: list[str]) -> Folder:
    """Mark a folder as the top of an account, if it is one of Thunderbird's IMAP accounts or is Gmail's."""
    if os.path.basename(os.path.dirname(os.path.abspath(folder.path))) == _IMAP_CACHE:
        return folder._replace(in_imap_cache=True, account=os.path.abspath(folder.path))
    if not folder.account and any(map(_GMAIL_FOLDER.search, children)):
        return folder._replace(account=os.path.abspath(folder.path))
    return folder


def _sidecar(name: str, listed: set[str]) -> str:
    """Return the name of the sidecar of a file. Every message in an export from Proton must have one."""
    if name.endswith(".eml"):
        sidecar = _proton_sidecar(name)
        return sidecar if sidecar in listed or proton.LABELS_FILE in listed else ""
    return name + ".msf" if name + ".msf" in listed else ""


def _proton_sidecar(path: str) -> str:
    return path.removesuffix(".eml") + proton.METADATA_SUFFIX


def _numeric_order(name: str) -> tuple[int, str]:
    """A key that sorts by name, except that MH's 2 comes before its 10."""
    return (len(name) if _DIGITS.fullmatch(name) else 1 << 16), name


def _subdirectories(
    storage: Storage, prefix: str, directories: list[str], folder: Folder
) -> Iterator[tuple[str, Folder, bool]]:
    """Yield each directory to enter, the folder that it belongs to, and whether it is `cur` or `new`."""
    maildir = "cur" in directories or ("new" in directories and "tmp" in directories)
    apple = folder.path.rstrip(os.sep).endswith(_APPLE_FOLDER)
    if maildir:
        yield from ((prefix + name, folder, True) for name in _MAILDIR_PARTS if name in directories)
    for name in directories:
        path = prefix + name
        if (maildir and name in (*_MAILDIR_PARTS, "tmp")) or _BOOKKEEPING_DIRECTORY.fullmatch(name):
            continue
        if name.startswith(".") and not (_is_maildir(storage, path) or name.endswith(".directory")):
            continue
        if name == dbox.MAIL_DIRECTORY:
            yield path, folder, False
        elif not apple or name.endswith(_APPLE_FOLDER):
            child = _within(folder, path, folder_names(name))
            yield path, child._replace(is_inbox=_is_inbox(storage, path)), False
        elif name != "Attachments":  # Apple spreads one folder over UUID/Data/1/2/Messages
            yield path, folder, False


def _is_maildir(storage: Storage, path: str) -> bool:
    return any(storage.is_directory(os.path.join(path, name)) for name in _MAILDIR_PARTS)


def _is_inbox(storage: Storage, path: str) -> bool:
    """Return whether a directory is the top of a Maildir, where the inbox's own mail is."""
    if not _is_maildir(storage, path):
        return False
    if os.path.basename(os.path.abspath(path)).lower() in ("maildir", ".maildir"):
        return True
    try:
        directories = storage.children(path)[1]
    except OSError:
        return False
    return any(name[0] == "." and _is_maildir(storage, os.path.join(path, name)) for name in directories)


def _should_enter(path: str, followed: set[str]) -> bool:
    """Follow a link only if it leads out of the tree, so that Junk is not read under a second name."""
    if not os.path.islink(path):
        return True
    target = os.path.join(os.path.realpath(path), "")
    for known in (os.path.join(one, "") for one in followed):
        if target.startswith(known) or known.startswith(target):
            return False
    followed.add(target)
    return True
