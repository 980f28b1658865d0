"""Write and read an export's file: gzipped JSON lines, between a header and an end marker."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any

from hamwise.admin.backup.records import Record, from_object, is_outdated, to_object
from hamwise.errors import InputError
from hamwise.limits import MIB

VERSION = 3  # each format only adds keys and types, so one reader takes them all
MAX_LINE_BYTES = 16 * MIB  # the largest lesson that mail can make takes 3 MiB

_FORMAT = "hamwise-export"
_LESSON = re.compile(rb'"type"\s*:\s*"lesson"')
_GZIP = b"\x1f\x8b"
_LEVEL = 3  # of compression; higher levels take twice as long, for a file that is a tenth smaller


def write(file: IO[bytes], records: Iterable[Record]) -> None:
    with gzip.GzipFile("", "wb", _LEVEL, file, mtime=0) as packed:
        packed.write(_line({"format": _FORMAT, "version": VERSION}))
        written = 0
        for record in records:
            packed.write(_line(to_object(record)))
            written += 1
        packed.write(_line({"type": "end", "records": written}))


def is_export(file: IO[bytes]) -> bool:
    """Say whether a file starts with an export's header."""
    try:
        return _object(_unpacked(file).readline(MAX_LINE_BYTES)).get("format") == _FORMAT
    except (InputError, EOFError, gzip.BadGzipFile, zlib.error):
        return False


def count_lessons(file: IO[bytes]) -> int:
    """Count the lessons in an export of any format, as far as it can be read. They are not checked."""
    lessons = 0
    with suppress(EOFError, gzip.BadGzipFile, zlib.error):
        for line in iter(partial(_unpacked(file).readline, MAX_LINE_BYTES), b""):
            lessons += bool(_LESSON.search(line))
    return lessons


def read(file: IO[bytes], name: str) -> Iterator[Record]:
    """Yield the records of a seekable file, from its start. A file that is cut short raises at its end."""
    if not is_export(file):
        raise InputError(
            f"{name} is not a hamwise export: line 1 is not its header, in UTF-8. "
            "`hamwise export` makes one; to learn from mail, use `hamwise train`."
        )
    lines = iter(partial(_unpacked(file).readline, MAX_LINE_BYTES + 1), b"")
    _check_version(_object(next(lines)).get("version"), name)
    number, records, ended = 1, 0, False
    try:
        for line in lines:
            number += 1
            if line.isspace():
                continue
            if ended:
                raise InputError("there is more after the end marker. Import each export by itself")
            found = _object(line)
            if ended := found.get("type") == "end":
                if found != {"type": "end", "records": records}:
                    raise InputError(f"the end marker's `records` must be {records}, the number before it")
            else:
                if not is_outdated(found):
                    yield from_object(found)
                records += 1
    except InputError as error:
        raise InputError(f"{name}, line {number}: {error}.") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{name} is damaged, at or before line {number + 1}. Copy it again.") from error
    except EOFError:
        ended = False
    if not ended:
        raise InputError(f"{name} is cut short after line {number}. Copy it again, or export again.")


def _check_version(version: object, name: str) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"{name}, line 1: `version` must be a whole number, from 1.")
    if version > VERSION:
        raise InputError(
            f"{name} has format {version}, from a newer hamwise; this one reads up to {VERSION}. "
            "Upgrade hamwise."
        )


def _unpacked(file: IO[bytes]) -> "IO[bytes] | gzip.GzipFile":
    file.seek(0)
    is_packed = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    return gzip.GzipFile(fileobj=file, mode="rb") if is_packed else file


def _line(found: dict[str, object]) -> bytes:
    return json.dumps(found, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def _object(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_LINE_BYTES:
        raise InputError(f"it is over {MAX_LINE_BYTES // MIB} MiB, the limit for a line")
    try:
        found = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise InputError("it is not a whole JSON object, in UTF-8")
    return found
