"""Where the files of a mailbox are: on disk, or in an archive (`archives.py`).

A *sidecar* is a file that describes the mail beside it: Thunderbird's index, or Proton's labels.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from hamwise import limits
from hamwise.mailboxes import proton, thunderbird

Read = Callable[[int], bytes]  # returns as many bytes as are asked for, unless the file ends first
Sidecar = thunderbird.FolderIndex | proton.Metadata | proton.LabelNames

_BUFFER = 4 * limits.KIB  # stating a size spares `open` a system call for each file


class Storage(Protocol):
    def children(self, path: str) -> tuple[list[str], list[str]]:
        """Return the names of the files, and of the directories, in a directory."""

    def is_directory(self, path: str) -> bool: ...

    def is_file(self, path: str) -> bool: ...

    def reading(self, path: str) -> AbstractContextManager[Read]:
        """Open a file. Raises OSError, then or later, if it cannot be read."""

    def limited(self, read: Read) -> Read:
        """Count what a decompressor returns towards the limit on unpacked bytes, if there is one."""

    def sidecar(self, path: str) -> Sidecar | None:
        """Return what a sidecar says, or None if it is missing or damaged."""


def sidecar_parser(path: str) -> Callable[[Read], Sidecar | None] | None:
    """Return the function that parses a file of this name, if it is named like a sidecar."""
    if path.endswith(".msf"):
        return thunderbird.read_index
    if path.endswith(proton.METADATA_SUFFIX):
        return proton.read_metadata
    return proton.read_label_names if os.path.basename(path) == proton.LABELS_FILE else None


class Disk:
    """The file system."""

    def children(self, path: str) -> tuple[list[str], list[str]]:
        """List a directory's files and directories. Pipes and devices are left out: they could block."""
        files, directories = [], []
        with os.scandir(path) as children:
            for child in children:
                try:
                    if child.is_file():
                        files.append(child.name)
                    elif child.is_dir():
                        directories.append(child.name)
                except OSError:
                    if not child.is_symlink():  # a link that leads in a circle holds nothing
                        files.append(child.name)
        return files, directories

    def is_directory(self, path: str) -> bool:
        return os.path.isdir(path)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    @contextmanager
    def reading(self, path: str) -> Iterator[Read]:
        with open(path, "rb", buffering=_BUFFER) as file:
            yield file.read

    def limited(self, read: Read) -> Read:
        return read

    def sidecar(self, path: str) -> Sidecar | None:
        parse = sidecar_parser(path)
        try:
            with self.reading(path) as read:
                return parse(read) if parse else None
        except OSError:
            return None


DISK = Disk()
