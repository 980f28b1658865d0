"""Parse Mork, the text database in which Thunderbird keeps the index of a folder (`.msf`).

A file is a series of dictionaries, tables and rows, followed by transactions that change them:

    <(A1=hello)>                 a dictionary, which gives the value `hello` the number A1
    < <(a=c)> (81=subject)>      a dictionary of names, for columns and scopes
    [5:^80(^81^A1)(^88=1)]       row 5 of scope 80, and two of its cells. `[-5` empties the row first
    {1:^80 {...} [5(...)] 6 -7}  table 1 gains rows 5 and 6, and loses row 7. `{-1` empties it first
    @$${9{@ ... @$$}9}@          a transaction, which counts only if it is complete

The order of a table's rows, and what it notes about itself, are not kept.
"""

import re
from collections.abc import Collection, Iterator

Key = tuple[bytes, int]  # the scope and number of a table or row
Cells = dict[bytes, bytes]

SIGNATURE = b"// <!-- <mdb:mork"
_MAX_VALUE_BYTES = 4096  # a longer value is cut, since any number of rows can refer to it

_VALUE = rb"(?>[^)\\]++|\\.)*+"
_CELLS = rb"(?>\s++|//[^\r\n]*+|\(%s\))*+" % _VALUE
_ID = rb"(?P<id>[0-9A-Fa-f]{1,16}+)(?::(?P<scope>\^?\w++))?"
_ITEM = re.compile(
    rb"\s++|//[^\r\n]*+|!\s*+\w++"  # the last moves a row within its table
    rb"|<\s*+(?:<(?P<about>%(cells)s)>)?(?P<dictionary>%(cells)s)>"
    rb"|(?P<mark>[-}])"
    rb"|(?:(?P<bracket>[\[{])\s*+(?P<emptied>-)?\s*+)?%(id)s" % {b"cells": _CELLS, b"id": _ID},
    re.DOTALL,
)
_REST_OF_ROW = re.compile(rb"\s*+(?:\[%s\])?(%s)\]" % (_CELLS, _CELLS), re.DOTALL)
_ABOUT_TABLE = re.compile(rb"\s*+\{(?>[^({}]++|\(%s\))*+\}" % _VALUE, re.DOTALL)
_CELL = re.compile(rb"//[^\r\n]*+|\(\s*+(\^?[^\s=^()]++)\s*+([=^])(%s)\)" % _VALUE, re.DOTALL)
_ESCAPE = re.compile(rb"\\(?:\r\n?|\n\r?)|\\(.)|\$([0-9A-Fa-f]{2})", re.DOTALL)
_TRANSACTION = re.compile(rb"(\w++)\{@(.*)@\$\$\}\1\}@\s*+", re.DOTALL)


def tables(data: bytes, columns: Collection[bytes]) -> dict[Key, list[Cells]]:
    """Return the rows of each table, with only the cells in `columns`. Raises ValueError for a bad file."""
    if not data.startswith(SIGNATURE):
        raise ValueError("it is not a Mork file")
    database = _Database(columns)
    for text in _committed(data):
        database.apply(text)
    return {key: [database.rows.get(row, {}) for row in rows] for key, rows in database.tables.items()}


def _committed(data: bytes) -> Iterator[bytes]:
    """Yield the start of the file, and then the text of each complete transaction."""
    start, *transactions = data.split(b"@$${")  # a dollar sign within a value is always escaped
    yield start
    for text in transactions:
        if complete := _TRANSACTION.fullmatch(text):
            yield complete[2]


class _Database:
    def __init__(self, columns: Collection[bytes]) -> None:
        self._columns = columns
        self._names: dict[bytes, bytes] = {}
        self._values: dict[bytes, bytes] = {}
        self.rows: dict[Key, Cells] = {}
        self.tables: dict[Key, set[Key]] = {}

    def apply(self, text: bytes) -> None:
        """Carry out every change in `text`."""
        position, removing = 0, False
        table: Key | None = None
        while position < len(text):
            item = _expect(_ITEM, text, position)
            position = item.end()
            if item["dictionary"] is not None:
                target = self._names if b"=c" in (item["about"] or b"") else self._values
                target.update((key.upper(), value) for key, _, value in _CELL.findall(item["dictionary"]))
            elif item["mark"]:
                removing = item["mark"] == b"-"
                table = table if removing else None
            elif item["bracket"] == b"{":
                table = self._key(item, None)
                if item["emptied"] or table not in self.tables:
                    self.tables[table] = set()
                if about := _ABOUT_TABLE.match(text, position):
                    position = about.end()
            elif item["id"]:
                row = self._key(item, table)
                if item["bracket"]:
                    rest = _expect(_REST_OF_ROW, text, position)
                    position = rest.end()
                    self._set_cells(row, rest[1], emptied=bool(item["emptied"]))
                if table:
                    (self.tables[table].discard if removing else self.tables[table].add)(row)
                removing = False
        if table:
            raise ValueError("it ends within a table")

    def _key(self, item: re.Match[bytes], table: Key | None) -> Key:
        """Return the key of a row or table. A row that names no scope has that of its table."""
        scope = self._name(item["scope"]) if item["scope"] else table[0] if table else b""
        return scope, int(item["id"], 16)

    def _name(self, written: bytes) -> bytes:
        return self._names.get(written[1:].upper(), written) if written.startswith(b"^") else written

    def _set_cells(self, row: Key, text: bytes, *, emptied: bool) -> None:
        if emptied or row not in self.rows:
            self.rows[row] = {}
        for written, sign, value in _CELL.findall(text):
            if (column := self._name(written)) in self._columns:
                escaped = value if sign == b"=" else self._values.get(value.strip().upper(), b"")
                self.rows[row][column] = _ESCAPE.sub(_unescape, escaped[:_MAX_VALUE_BYTES])


def _unescape(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[2], 16)]) if escape[2] else escape[1] or b""


def _expect(pattern: re.Pattern[bytes], text: bytes, position: int) -> re.Match[bytes]:
    if match := pattern.match(text, position):
        return match
    raise ValueError("it is not well-formed")
