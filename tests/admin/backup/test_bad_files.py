"""A bad file changes nothing, and the error names the line."""

import gzip
import io
import json
import os

import pytest

from hamwise.admin.backup import lines
from hamwise.admin.backup.importing import import_
from hamwise.errors import InputError

HEADER = {"format": "hamwise-export", "version": 1}
LESSON = {
    "type": "lesson",
    "user": "",
    "id": "0" * 32,
    "label": "spam",
    "rank": "stated",
    "time": 1.5,
    "correction": False,
    "digest_version": 1,
    "tokenizer_version": 1,
    "tokens": [["a"], ["é"], []],
}
SENDER = {"type": "sender", "user": "ann", "entry": "x.test", "kind": "block", "unverified": False, "time": 1}
ACCESS = {"type": "access_token", "user": "", "digest": "f" * 64, "note": "", "time": 2}
LEVEL = {"type": "level", "user": "", "level": "bold"}
WRITTEN = {"type": "correspondent", "user": "", "entry": "bob@x.test", "sent_as": "", "time": 1}
REVOKED = {"type": "revoked", "user": "", "digest": "e" * 64}
BARRED = {"type": "barred", "user": "ann"}
WRONG_FOR_ALL = (None, {}, [], -1, "\0", "\ud800", "x" * 5000, 10**30, float("nan"))


def text(*records):
    end = {"type": "end", "records": len(records)}
    return "".join(json.dumps(found) + "\n" for found in (HEADER, *records, end)).encode()


GOOD = text(LESSON, SENDER, ACCESS)


def refusal(spam_filter, data):
    with pytest.raises(InputError) as caught:
        import_(spam_filter, io.BytesIO(data), "backup")
    assert not os.path.exists(spam_filter.home)
    return str(caught.value)


@pytest.mark.parametrize(
    "data",
    [gzip.compress(GOOD), b"\xef\xbb\xbf" + GOOD.replace(b"\n", b"\r\n\r\n"), GOOD.rstrip()],
    ids=["packed", "saved on Windows", "no last line end"],
)
def test_a_file_may_be_unpacked_and_edited(data):
    clean = list(lines.read(io.BytesIO(GOOD), ""))
    assert len(clean) == 3 and list(lines.read(io.BytesIO(data), "")) == clean


@pytest.mark.parametrize(
    "record", [LESSON, SENDER, ACCESS, LEVEL, WRITTEN, REVOKED, BARRED], ids=lambda record: record["type"]
)
def test_every_field_is_checked(empty, record):
    for name in record:
        without = {key: value for key, value in record.items() if key != name}
        for wrong in [without, *({**record, name: value} for value in WRONG_FOR_ALL)]:
            assert refusal(empty, text(LESSON, wrong)).startswith(f"backup, line 3: `{name}`")
    assert "'mood' is not a field" in refusal(empty, text({**record, "mood": 1}))


@pytest.mark.parametrize(
    "tokens",
    [[["a"], ["a"], []], [["a\nb"], [], []], [[""], [], []], [[1], [], []], [["a"]], ["a", "b", "c"]],
)
def test_tokens_that_would_spoil_the_counts_are_refused(empty, tokens):
    assert "line 2: `tokens`" in refusal(empty, text({**LESSON, "tokens": tokens}))


@pytest.mark.parametrize("data", [GOOD.rstrip(), gzip.compress(GOOD)], ids=["plain", "packed"])
def test_a_file_that_is_cut_anywhere_is_noticed(empty, data):
    for size in range(len(data)):
        assert refusal(empty, data[:size])
    assert "cut short after line 4" in refusal(empty, GOOD[: GOOD.rindex(b"{")])


def test_damage_that_only_the_checksum_shows_is_noticed(empty):
    assert "damaged" in refusal(empty, gzip.compress(GOOD, 0).replace(b"1.5", b"2.5"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"From ann\n\nHello\n", "not a hamwise export"),
        (GOOD.decode().encode("utf-16"), "in UTF-8"),
        (GOOD.replace(b'"version": 1', b'"version": 4'), "format 4, from a newer hamwise"),
        (GOOD.replace(b'"version": 1', b'"version": "1"'), "line 1: `version`"),
        (GOOD.replace(b'"records": 3', b'"records": 4'), "line 5: the end marker's `records` must be 3"),
        (GOOD + GOOD, "line 6: there is more after the end marker"),
        (GOOD.replace(b"[[", b"[" * 5000), "line 2: it is not a whole JSON object"),
        (GOOD.replace(b"[[", b" " * lines.MAX_LINE_BYTES + b"[["), "line 2: it is over 16 MiB"),
    ],
    ids=range(8),
)
def test_other_faults_are_named(empty, data, cause):
    assert cause in refusal(empty, data)
