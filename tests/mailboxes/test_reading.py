import bz2
import gzip
import io
import lzma
import os
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mailboxes import FROM_LINE, contents, mbox, message, write

from hamwise import limits
from hamwise.errors import InputError
from hamwise.mailboxes import mbox as splitter
from hamwise.mailboxes import read, read_bytes

A, B = message("a", "From here on it is easy\n>From a quote\n"), message("b")


def emlx(raw, flags=0):
    return b"%-10d\n%s<?xml?><key>flags</key>\n<integer>%d</integer>" % (len(raw), raw, flags)


def measured(body):
    return message(body=body, extra=f"Content-Length: {len(body)}\n")


FORMATS = {
    "mbox": {"x": mbox(A, B)},
    "gzip": {"x": gzip.compress(mbox(A, B))},
    "unquoted": {"x": FROM_LINE + A + b"\n" + FROM_LINE + B + b"\n"},
    "takeout": {"x": mbox(A, B, separator=b"From 17@xxx Mon Jan 01 16:07:00 +0000 2024\n")},
    "French dates": {"x": mbox(A, B, separator=b"From a@example.org lun. janv.  1 10:00:00 2024\n")},
    "no dates": {"x": mbox(A, B, separator=b"From MAILER-DAEMON\n")},
    "imap state": {"x": mbox(message("FOLDER INTERNAL DATA", extra="X-IMAP: 1 2\n"), A, B)},
    "thunderbird": {
        "prefs.js": b"x",
        "pkcs11.txt": b"library=",
        "Mail/L/Inbox": mbox(A, message(extra="X-Mozilla-Status: 0009\n"), separator=b"From \n"),
        "Mail/L/Inbox.msf": b"// <!-- <mdb:mork",
        "Mail/L/Inbox.sbd/Work": mbox(B, separator=b"From - Mon Jan 01 10:00:00 2024\n"),
        "Mail/L/Trash": b"",
    },
    "maildir": {
        "cur/1:2,S": bz2.compress(A),
        "cur/2:2,ST": B,
        "tmp/3": B,
        ".Junk/new/4": lzma.compress(B),
        "dovecot.index.cache": b"\1\0",
    },
    "mh": {"2": A, "10": B, ",3": B, ".mh_sequences": b"cur: 2"},
    "apple": {
        "I.mbox/U/Data/Messages/1.emlx": emlx(A),
        "I.mbox/U/Data/Messages/2.emlx": emlx(A, flags=2),
        "I.mbox/U/Data/Attachments/1/a.txt": b"words",
        "J.mbox/mbox": mbox(B),
        "J.mbox/table_of_contents": b"\0\1",
    },
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_back_the_same_bytes(tmp_path, name):
    assert contents(write(tmp_path, FORMATS[name])) == [A, B]


LINES = st.sampled_from(["From x\n", ">From x\n", ">>From \n", "\n", "To: y\n", FROM_LINE.decode()])


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(LINES), min_size=1, max_size=4), st.integers(1, 90), st.booleans(), st.booleans())
def test_an_mbox_round_trips_wherever_reads_end(bodies, size, crlf, by_length):
    bodies = [*bodies, []] if by_length else bodies  # one message alone does not show who wrote its length
    messages = [(measured if by_length else lambda it: message(body=it))("".join(body)) for body in bodies]
    data = b"".join(FROM_LINE + raw + b"\n" for raw in messages) if by_length else mbox(*messages)
    if crlf and not by_length:
        data, messages = data.replace(b"\n", b"\r\n"), [raw.replace(b"\n", b"\r\n") for raw in messages]
    stream = io.BytesIO(data[splitter.opening(data) :])
    assert [piece.raw for piece in splitter.split(b"", lambda _: stream.read(size))] == messages


def test_a_wrong_content_length_and_a_missing_final_newline_lose_nothing(tmp_path):
    wrong = message(extra="Content-Length: 40\n")
    assert contents(write(tmp_path, {"x": mbox(wrong, B)[:-2]})) == [wrong, B[:-1]]


@pytest.mark.parametrize("line_end", [b"\r\n", b" \n"])
def test_an_emlx_with_a_stale_count_ends_at_its_property_list(tmp_path, line_end):
    files = {"1.emlx": emlx(A) + b"</plist>\n", "2.emlx": emlx(B, flags=2) + b"</plist>\n"}
    write(tmp_path, {name: data.replace(b"\n", line_end) for name, data in files.items()})
    assert contents(tmp_path) == [A.replace(b"\n", line_end)]


def test_only_the_messages_of_an_mbox_are_numbered(tmp_path):
    root = write(tmp_path, {"many": mbox(A, B), "one": FROM_LINE + B})
    assert [item.source for item in read([root])] == [f"{root}/many:1", f"{root}/many:2", f"{root}/one"]


def test_headerless_text_counts_when_named_or_as_txt(tmp_path):
    text, stray = b"From here on\nit is easy", b"delivering now\n" + B
    write(tmp_path, {"a": text, "b.txt": text, "c": stray})
    assert contents(tmp_path, tmp_path / "a") == ["not-mail", text, stray, text]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"!BDN\0", "outlook"),
        (bytes.fromhex("d0cf11e0a1b11ae1"), "outlook"),
        (b"-----BEGIN PGP MESSAGE-----\n", "encrypted"),
        (b"PK\3\4", "unreadable"),
        (b"7z\xbc\xaf\x27\x1c", "archive"),
        (b"Inbox".ljust(100, b"\0") + b"0000644\0" * 3 + b"00000001000\0" + A, "archive"),
        (b"\1\1\1\1\n" + A + b"\1\1\1\1\n\1\1\1\1\n" + B + b"\1\1\1\1\n", "not-mail"),
        (b"BABYL OPTIONS:\nVersion: 5\n\x1f\x0c\n1,,\n" + A + b"\x1f", "not-mail"),
        (b"%PDF-1.7", "not-mail"),
        (mbox(A, B).replace(b"\n", b"\r"), "not-mail"),
        (bytes(range(256)), "not-mail"),
        (gzip.compress(A, mtime=0)[:-12], "unreadable"),
        (lzma.compress(A)[:20] + bytes(50), "unreadable"),
    ],
)
def test_a_bad_file_is_skipped_and_the_run_goes_on(tmp_path, data, reason):
    write(tmp_path, {"bad": data, "good": B})
    assert contents(tmp_path / "bad", tmp_path / "good") == [reason, B]


def test_missing_and_empty_paths_are_errors_that_name_them(tmp_path):
    write(tmp_path, {"void": b""})
    with pytest.raises(InputError, match="gone does not exist"):
        read([str(tmp_path), str(tmp_path / "gone")])
    with pytest.raises(InputError, match="void holds no messages"):
        contents(tmp_path / "void")


def test_pipes_and_standard_input_are_read(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(B)))
    reader, writer = os.pipe()
    with open(reader), open(writer, "wb") as pipe:
        pipe.write(gzip.compress(mbox(A, B)))
        pipe.close()
        assert contents("-", f"/dev/fd/{reader}") == [B, A, B]


def test_bytes_in_memory_are_read_like_a_named_file():
    assert list(read_bytes(gzip.compress(mbox(A, B)), "x")) == [("x:1", A), ("x:2", B)]
    assert [item.reason for item in read_bytes(b"%PDF-1.7", "x")] == ["not-mail"]
    assert [item.reason for item in read_bytes(gzip.compress(A)[:-12], "x")] == ["unreadable"]


def test_link_loops_and_vanishing_files_are_harmless(tmp_path):
    root = write(tmp_path, {"a/1": A, "a/2": A, "a/3": B})
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to(tmp_path / "self")
    items = read([root])
    next(items)
    (tmp_path / "a/2").unlink()
    assert [item.raw for item in items] == [B]


def test_an_endless_line_is_skipped_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MESSAGE_BYTES", limits.MIB)
    huge = message(body="x" * 20 * limits.MIB + "\n")
    write(tmp_path, {"box": gzip.compress(mbox(A, huge, B), 1), "one": gzip.compress(huge, 1)})
    tracemalloc.start()
    found, peak = contents(tmp_path), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == [A, "too-large", B, "too-large"]
    assert peak < 10 * limits.MIB
