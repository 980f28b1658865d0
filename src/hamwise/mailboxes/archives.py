"""Read a zip or tar archive as if it were a directory, without unpacking it to disk.

A file within it has the path `ARCHIVE/NAME`. Opening the archive lists its entries and parses its sidecars.
The files must then be read in the order of `position`, because a compressed tar can only be read forwards.
Symbolic links, devices and archives within the archive are not followed.
"""

import io
import os
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, BinaryIO, NamedTuple, cast

from hamwise import limits
from hamwise.mailboxes import compression, file_types
from hamwise.mailboxes.entries import ArchiveLimitError
from hamwise.mailboxes.storage import Read, Sidecar, sidecar_parser

# An archive that is past one of these limits is skipped. They are far above any real export.
MAX_ARCHIVE_ENTRIES = 1_000_000  # files and folders; their names are held in memory
MAX_ARCHIVE_DEPTH = 64  # folders within folders
MAX_ARCHIVE_GROWTH = 100  # its size unpacked, as a multiple of its own
MIN_ARCHIVE_ALLOWANCE = 1024 * limits.MIB  # any archive may unpack to this much, however small it is

_MAX_NAME_CHARS = 4096  # Linux's limit for a path
_MAX_TAR_HEADER_BYTES = 64 * limits.KIB  # `tarfile` would hold an extended header of any size in memory
_MAX_UNCHECKED_BYTES = 32 * limits.KIB  # a smaller file of a zip comes whole in the first read
_ENCRYPTED, _UTF8 = 0x1, 0x800  # flags of a zip entry
_MAGIC_OFFSET = 257  # in a tar's header
_UNIX = 3  # the system that made a zip entry


class _Member(NamedTuple):
    position: int
    open: Callable[[], Read]
    is_first_name: bool = True  # false for a hard link to an earlier file


@contextmanager
def opened(path: str) -> Iterator["Archive"]:
    """Open an archive. Raises OSError if it is damaged, and ArchiveLimitError if it is past a limit."""
    with ExitStack() as stack:
        file = stack.enter_context(open(path, "rb"))
        archive = Archive(path, os.fstat(file.fileno()).st_size)
        head = file.read(file_types.ARCHIVE_HEAD_BYTES)
        file.seek(0)
        with _damage_as_os_error():
            if head.startswith(file_types.ZIP):
                _list_zip(stack.enter_context(zipfile.ZipFile(file)), archive)
            else:
                _Tar(compression.decompressed(head, file)).list_into(archive)
        yield archive


class Archive:
    """The `Storage` of an open archive."""

    def __init__(self, path: str, size: int) -> None:
        self._path = path
        self._directories: dict[str, tuple[list[str], list[str]]] = {path: ([], [])}
        self._members: dict[str, _Member] = {}
        self._sidecars: dict[str, Sidecar | None] = {}
        self._entries = 0
        self._allowance = max(MIN_ARCHIVE_ALLOWANCE, MAX_ARCHIVE_GROWTH * size)
        self._unpacked = 0

    def children(self, path: str) -> tuple[list[str], list[str]]:
        return self._directories[path]

    def is_directory(self, path: str) -> bool:
        return path in self._directories

    def is_file(self, path: str) -> bool:
        return path in self._members

    def position(self, path: str) -> int:
        return self._members[path].position

    @contextmanager
    def reading(self, path: str) -> Iterator[Read]:
        with _damage_as_os_error():
            read = self._members[path].open()

        def checked_read(size: int) -> bytes:
            with _damage_as_os_error():
                return read(size)

        yield checked_read

    def limited(self, read: Read) -> Read:
        def counted_read(size: int) -> bytes:
            self.count_bytes(0)
            self.count_bytes(len(data := read(size)))
            return data

        return counted_read

    def sidecar(self, path: str) -> Sidecar | None:
        return self._sidecars.get(path)

    def count_bytes(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > self._allowance:
            raise ArchiveLimitError(f"unpacks to over {self._allowance // limits.MIB:,} MiB")

    def count_entry(self) -> None:
        self._entries += 1
        if self._entries > MAX_ARCHIVE_ENTRIES:
            raise ArchiveLimitError(f"has over {MAX_ARCHIVE_ENTRIES:,} files and folders")

    def add(self, name: str, member: _Member | None) -> None:
        """Record a file, or a directory if `member` is None. Of two files with one name, the later counts."""
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if len(parts) > MAX_ARCHIVE_DEPTH or len(name) > _MAX_NAME_CHARS:
            raise ArchiveLimitError(
                f"has a path of over {MAX_ARCHIVE_DEPTH} folders or {_MAX_NAME_CHARS:,} characters"
            )
        directory = self._path
        for part in parts[:-1] if member else parts:
            parent, directory = directory, directory + os.sep + part
            if directory not in self._directories:
                self.count_entry()
                self.count_bytes(len(directory))
                self._directories[directory] = [], []
                self._directories[parent][1].append(part)
        if member and parts:
            path = directory + os.sep + parts[-1]
            if path not in self._members:
                self._directories[directory][0].append(parts[-1])
            self._members[path] = member
            if member.is_first_name and (parse := sidecar_parser(path)):  # it will be needed out of order
                self._sidecars[path] = parse(member.open())


def _list_zip(source: zipfile.ZipFile, archive: Archive) -> None:
    entries = source.infolist()
    archive.count_bytes(sum(entry.file_size for entry in entries))  # `zipfile` returns no more than this
    for entry in entries:
        if entry.flag_bits & _ENCRYPTED:
            raise ArchiveLimitError("has a password")
        # `zipfile` sets no bound on the memory that its other methods take.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ArchiveLimitError("is compressed with another method than Deflate")
        name = entry.filename
        if entry.create_system == _UNIX and not entry.flag_bits & _UTF8:  # macOS writes UTF-8, unmarked
            name = name.encode("cp437", "replace").decode(errors="surrogateescape")
        if name.endswith(("/", "\\")):
            archive.add(name, None)
        elif not stat.S_ISLNK(entry.external_attr >> 16):
            archive.count_entry()
            archive.add(name, _Member(entry.header_offset, partial(_open_zipped, source, entry)))


def _open_zipped(source: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Read:
    if entry.file_size > _MAX_UNCHECKED_BYTES:  # the checksum is tested at the end, after mail has been used
        with source.open(entry) as member:
            while member.read(limits.MIB):
                pass
    return source.open(entry).read


class _Tar:
    """The decompressed bytes of a tar. `tarfile` reads the headers through `read`, `seek` and `tell`."""

    def __init__(self, stream: BinaryIO | io.BufferedIOBase) -> None:
        self._stream = stream
        self.seek, self.tell = stream.seek, stream.tell
        self._archive: Archive | None = None
        self._ended = False
        self._linked: set[int] = set()  # the positions of the files that have several names
        self._last_linked = -1, b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _MAX_TAR_HEADER_BYTES:
            raise OSError("an entry's header is too long")
        if self._archive:
            self._archive.count_bytes(size)
        data = self._stream.read(size)
        self._ended = data == bytes(tarfile.BLOCKSIZE)
        return data

    def list_into(self, archive: Archive) -> None:
        """List every tar in the stream. There are several if they were joined with `cat`."""
        self._archive = archive
        self._list_one(archive)
        # Reading to the end also checks the checksum of a compressed file.
        while data := archive.limited(self._stream.read)(limits.MIB):
            start = (len(data) - len(data.lstrip(b"\0"))) // tarfile.BLOCKSIZE * tarfile.BLOCKSIZE
            if data.startswith(b"ustar", start + _MAGIC_OFFSET):
                archive.count_bytes(self.seek(self.tell() - len(data) + start))  # it is unpacked again
                self._list_one(archive)

    def _list_one(self, archive: Archive) -> None:
        extents: dict[str, tuple[int, int]] = {}
        source = tarfile.TarFile(fileobj=cast(IO[bytes], self), encoding="utf-8")
        while entry := source.next():
            source.members.clear()  # type: ignore[attr-defined]  # or it would keep every header
            if entry.size < 0 or entry.issparse():
                raise ArchiveLimitError("has a sparse file, or one of negative size")
            archive.count_entry()
            archive.count_bytes(entry.size)
            if entry.isdir():
                archive.add(entry.name, None)
            elif entry.isreg():
                start, size = extents[entry.name] = entry.offset_data, entry.size
                archive.add(entry.name, _Member(start, partial(self._open, start, size)))
            elif entry.islnk() and entry.linkname in extents:  # Dovecot copies mail by linking to it
                start, size = extents[entry.linkname]
                if size > limits.MAX_MESSAGE_BYTES:
                    raise ArchiveLimitError("has a hard link to a file that is larger than any message")
                archive.count_bytes(size)
                self._linked.add(start)
                archive.add(entry.name, _Member(start, partial(self._open, start, size), is_first_name=False))
        if not self._ended:  # `tarfile` takes a damaged header for the end
            raise OSError("the mark that ends a tar is missing")

    def _open(self, start: int, size: int) -> Read:
        if start == self._last_linked[0]:
            return io.BytesIO(self._last_linked[1]).read
        self._stream.seek(start)
        if start in self._linked:  # keep it for its next name, as going back means decompressing all again
            self._last_linked = start, self._stream.read(size)
            return self._open(start, size)
        return lambda wanted: self._stream.read(max(min(wanted, start + size - self._stream.tell()), 0))


@contextmanager
def _damage_as_os_error() -> Iterator[None]:
    """Turn the errors with which `zipfile` and `tarfile` report bad data into OSError."""
    try:
        with compression.damage_as_os_error():
            yield
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        ValueError,
        IndexError,
        OverflowError,
        RuntimeError,
    ) as error:
        raise OSError(str(error)) from error
