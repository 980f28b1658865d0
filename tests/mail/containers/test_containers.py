"""Text in invitations, signed mail, TNEF and uuencode. The mail in `fixtures/reading` is model-labelled."""

import binascii
import json
import struct
from base64 import encodebytes
from pathlib import Path

import pytest
from compressed_rtf import compress
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mime import multipart, page, part, tokens, unseen, words, words_read

FOLDER = Path(__file__).parents[2] / "fixtures/reading"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))
HTML = b'<p>jackpot <a href="https://lure.test/">voucher</a>'
RTF = (
    rb"{\rtf1\ansi{\fonttbl{\f0\fcharset0 Arial;}}jackpot "
    rb'{\field{\*\fldinst{HYPERLINK "https://lure.test/"}}{\fldrslt{voucher}}}\par}'
)


def tnef(*attributes):
    records = (struct.pack("<BII", 1, name, len(value)) + value + b"\0\0" for name, value in attributes)
    return b"\x78\x9f\x3e\x22\0\0" + b"".join(records)


def properties(kind, tag, value):
    """A number, a named string and a list come first, which must be stepped over."""
    others = struct.pack("<HHI", 3, 0x17, 1) + struct.pack(
        "<HH16xII4sII4s", 0x1E, 0x8001, 1, 4, b"n", 1, 2, b"v"
    )
    others += struct.pack("<HHI16x", 0x1040, 0x18, 2)
    return struct.pack("<I", 4) + others + struct.pack("<HHII", kind, tag, 1, len(value)) + value + b"\0\0\0"


def signed_in_chunks(content):
    start = "3080 06092a864886f70d010702 a080 3080 020101 3100 3080 06092a864886f70d010701 a080 2480"
    chunks = (content[at : at + 7] for at in range(0, len(content), 7))
    return bytes.fromhex(start) + b"".join(bytes([4, len(chunk)]) + chunk for chunk in chunks) + bytes(12)


def uuencoded(name, data):
    lines = b"".join(binascii.b2a_uu(data[at : at + 45], backtick=True) for at in range(0, len(data), 45))
    return b"See the file\nbegin 644 %s\n%s`\nend\nBye\n" % (name, lines)


TNEF = "application/ms-tnef"
CONTAINERS = {
    "RTF in TNEF": (TNEF, tnef((0x9003, properties(0x102, 0x1009, compress(RTF))))),
    "Unicode in TNEF": (
        "application/octet-stream; name=WINMAIL.DAT",
        tnef((0x9003, properties(0x1F, 0x1000, "jackpot voucher https://lure.test".encode("utf-16le")))),
    ),
    "a file in TNEF": (TNEF, tnef((0x9002, b""), (0x8010, b"A.HTM\0"), (0x800F, HTML))),
    "signed in chunks": ("application/x-pkcs7-mime", signed_in_chunks(multipart(page(HTML), boundary=b"s"))),
    "an invitation's HTML": (
        "text/calendar",
        b'X-ALT-DESC;FMTTYPE="a:b":' + HTML.replace(b"ckp", b"c\r\n kp"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_sample_has_the_tokens_that_its_reader_sees(name):
    raw = (FOLDER / name).read_bytes()
    found = tokens(raw) | unseen(raw)
    assert found >= set(CASES[name]["must_have"])
    assert found.isdisjoint(CASES[name]["must_not_have"])


@pytest.mark.parametrize("name", CONTAINERS)
def test_the_words_and_links_inside_a_container_are_read(name):
    kind, data = CONTAINERS[name]
    raw = multipart(part(encodebytes(data), kind, "base64"))
    assert words_read(raw) == {"jackpot", "voucher"}
    assert "link:lure.test" in tokens(raw) | unseen(raw)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_file_that_is_uuencoded_in_a_text_is_an_attachment(line_end):
    raw = part(uuencoded(b"a.html", HTML) + uuencoded(b"b.exe", bytes(range(256)))).replace(b"\n", line_end)
    assert words_read(raw) >= {"see", "the", "file", "bye", "jackpot", "voucher"}
    assert "attachment:exe" in tokens(raw)


def test_flowed_text_keeps_its_spaces_without_delsp_and_its_signature_with_it():
    assert words_read(part("time \ntable", "text/plain; format=flowed")) == {"time", "table"}
    assert words_read(part("> time \n> table\n-- \nAnn", "text/plain; format=Flowed; DelSp=Yes")) == {
        "timetable",
        "ann",
    }


def in_tnef(rtf):
    return part(encodebytes(tnef((0x9003, properties(0x102, 0x1009, compress(rtf))))), TNEF, "base64")


def test_rtf_is_read_in_the_charset_of_its_font():
    rtf = rb"{\rtf1\ansi{\fonttbl{\f0\fcharset0 A;}{\f1\fswiss\fcharset204 B;}}\f1 \'ec\'e8\'f0\par}"
    assert words(in_tnef(rtf)) == {"мир"}


def test_html_inside_rtf_is_read_as_html():
    raw = in_tnef(
        rb"{\rtf1\ansi\fromhtml1 {\*\htmltag64 <p>}\htmlrtf {\b other\htmlrtf0 jackpot\htmlrtf }\htmlrtf0 "
        rb'{\*\htmltag84 <div style="display:none">}agenda{\*\htmltag92 </div>}}'
    )
    assert (words(raw), unseen(raw)) == ({"jackpot"}, {"agenda"})


def test_text_that_only_looks_uuencoded_is_still_read():
    raw = b"begin 644 a.jpg\nJACKPOT VOUCHER\n`\nend\n"
    assert words_read(part(raw)) >= words_read(part(raw, encoding="x-uuencode")) == {"jackpot", "voucher"}


def test_small_containers_leave_the_next_one_its_share_of_work():
    kind, data = CONTAINERS["RTF in TNEF"]
    assert "jackpot" in words_read(
        multipart(*[part(tnef(), kind)] * 30, part(encodebytes(data), kind, "base64"))
    )


EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), st.binary(max_size=4)), min_size=1, max_size=4)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from([*CONTAINERS.values(), ("text/plain", uuencoded(b"a.txt", HTML))]), EDITS)
def test_a_damaged_container_does_not_keep_the_rest_from_being_read(container, edits):
    kind, data = container
    for place, removed, inserted in edits:
        at = int(place * len(data))
        data = data[:at] + inserted + data[at + removed :]
    assert "hello" in words_read(multipart(part("hello"), part(data, kind, "binary")))
