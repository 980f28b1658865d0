"""Recognise gzip, bzip2 and xz by their first bytes, and decompress them as a stream."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_SIGNATURE = re.compile(rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh[1-9]1AY&SY)|(?P<xz>\xfd7zXZ\0)")


def is_compressed(head: bytes) -> bool:
    return _SIGNATURE.match(head) is not None


def decompressed(head: bytes, stream: BinaryIO) -> BinaryIO | io.BufferedIOBase:
    """Wrap `stream`, whose first bytes are `head`, in the right decompressor, if it needs one."""
    # The modules are imported here because most runs meet no compressed file.
    match (signature := _SIGNATURE.match(head)) and signature.lastgroup:
        case "gzip":
            import gzip

            return gzip.GzipFile(fileobj=stream, mode="rb")
        case "bzip2":
            import bz2

            return bz2.BZ2File(stream)
        case "xz":
            import lzma

            return lzma.LZMAFile(stream)
    return stream


def decompressing(head: bytes, read: Callable[[int], bytes]) -> Callable[[int], bytes]:
    """Return a function that reads the decompressed data, given what was read so far and the rest."""
    stream = decompressed(head, io.BufferedReader(_Rewound(head, read)))

    def read_decompressed(size: int) -> bytes:
        with damage_as_os_error():
            return stream.read(size)

    return read_decompressed


@contextmanager
def damage_as_os_error() -> Iterator[None]:
    """Turn the errors with which each decompressor reports bad data into OSError."""
    import lzma

    try:
        yield
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise OSError(str(error) or "it ends too soon") from error


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, read: Callable[[int], bytes]) -> None:
        self._head = io.BytesIO(head)
        self._rest = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        view = memoryview(buffer)
        chunk = self._head.read(len(view)) or self._rest(len(view))
        view[: len(chunk)] = chunk
        return len(chunk)
