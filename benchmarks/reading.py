"""Is all real mail read, and is no message slow or large to read?

    python benchmarks/reading.py CORPORA_FOLDER

Exits 1 if a shape takes over 2 s, or more memory than 100 MB plus three times its size. Needs Linux.
"""

import argparse
import multiprocessing
import re
import struct
import sys
import tempfile
import time
from base64 import encodebytes
from collections.abc import Callable, Iterable
from pathlib import Path

from page_shapes import PAGE_SHAPES

from hamwise.filter.reading import read
from hamwise.mail.mime import parse, unwrap
from hamwise.mail.stamp import SPAM_FLAG, STAMP, stamp
from hamwise.tokens import tokens_of

MB = 1_000_000
LARGE = 100 * MB
MAX_SECONDS = 2.0

HEAD = b"From: ann@example.org\nSubject: hello\n"
PAGE = b"Content-Type: text/html\n\n"
REPORT = b"X-Note: x-spam-type=original\n"  # makes `unwrap` walk the message too
BASE64_LINE = b"QUJD" * 19 + b"\n"


def fill(unit: bytes | str, size: int = LARGE) -> bytes:
    data = unit.encode() if isinstance(unit, str) else unit
    return data * (size // len(data))


def each(pattern: bytes, count: int) -> bytes:
    return b"".join(pattern % number for number in range(count))


def multipart(parts: Iterable[bytes], boundary: bytes = b"b") -> bytes:
    opening = b'Content-Type: multipart/mixed; boundary="%s"\n\n' % boundary
    return opening + b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts) + b"--%s--\n" % boundary


def nested(levels: int, gap: bytes = b"\n") -> bytes:
    level = b"Content-Type: multipart/mixed; boundary=%d.\n" + gap + b"--%d.\n"
    return b"".join(level % (number, number) for number in range(levels))


def pages(html: bytes) -> bytes:
    """Several parts, because one alone does not reach the limit on text."""
    return multipart([PAGE + html[: MB // 2 >> halvings] for halvings in range(6)])


def texts(text: str) -> bytes:
    return multipart([b"\n" + fill(text, MB)] * 4)


def original(encoding: bytes, body: bytes) -> bytes:
    part = b"Content-Type: message/rfc822; x-spam-type=original\nContent-Transfer-Encoding: %s\n\n" % encoding
    return multipart([b"\nreport", part + body])


def encoded(kind: bytes, data: bytes) -> bytes:
    return b"Content-Type: %s\nContent-Transfer-Encoding: base64\n\n" % kind + encodebytes(data)


def tnef(*attributes: tuple[int, bytes]) -> bytes:
    records = (struct.pack("<BII", 1, name, len(value)) + value + b"\0\0" for name, value in attributes)
    return encoded(b"application/ms-tnef", b"\x78\x9f\x3e\x22\0\0" + b"".join(records))


def rtf(kind: bytes, data: bytes) -> bytes:
    value = bytes(8) + kind + bytes(4) + data
    return tnef((0x9003, struct.pack("<IHHII", 1, 0x102, 0x1009, 1, len(value)) + value))


def signed(chunks: bytes) -> bytes:
    start = "3080 06092a864886f70d010702 a080 3080 020101 3100 3080 06092a864886f70d010701 a080 2480"
    return encoded(b"application/pkcs7-mime", bytes.fromhex(start) + chunks)


def labelled(content_type: bytes, unit: bytes) -> bytes:
    return multipart([b"Content-Type: %s\n\n" % content_type + fill(unit, 3 * MB)] * 4)


def addressed(value: bytes) -> bytes:
    return b"".join(name + b": " + value + b"\n" for name in (b"To", b"Cc", b"Reply-To", b"Message-ID"))


COSTLY = (
    *("MIME, long parameters", "MIME, wrong charset", "MIME, compressed RTF", "MIME, international links"),
    *("HTML, distinct colours", "HTML, descendant selectors"),
)
COSTLY_PAGES = ("distinct colours", "distinct entities", "hidden rare characters")

# What follows HEAD in each message.
SHAPES: dict[str, Callable[[], bytes]] = {
    "attachment, then text": lambda: multipart([b"Content-Type: a/b\n\n" + fill(BASE64_LINE), b"\nhello"]),
    "100,000 nested multiparts": lambda: nested(100_000),
    "nested around dashes": lambda: REPORT + nested(19) + b"\n" + fill("\n--"),
    "nested around dots": lambda: REPORT + nested(19) + b"\n" + fill("."),
    "nested around empty lines": lambda: REPORT + nested(19) + fill("\n"),
    "nested, no empty line": lambda: REPORT + nested(19, b"") + fill("a\n"),
    "250 nested messages": lambda: b"Content-Type: message/rfc822\n\n" * 250 + fill("word "),
    "nested encoded messages": lambda: (
        b"Content-Type: message/rfc822\nContent-Transfer-Encoding: quoted-printable\n\n" * 250 + fill("a ")
    ),
    "millions of parts": lambda: multipart([fill("\nx\n--b\n")]),
    "near misses of a boundary": lambda: REPORT + multipart([b"\n" + fill("\n--" + "a" * 69)], b"a" * 70),
    "500 parts with long headers": lambda: REPORT + multipart([fill("a:\n", LARGE // 500) + b"\nx"] * 499),
    "500 bad content types": lambda: multipart([b"Content-Type: " + fill("a", 4000) + b"\n\nx"] * 499),
    "500 pages": lambda: multipart([PAGE + b"<p>x<style>p{color:red}</style>"] * 499),
    "report around a large message": lambda: original(b"8bit", HEAD + b"\n" + fill("word\n")),
    "report around nested dashes": lambda: original(b"8bit", nested(19) + b"\n" + fill("\n--")),
    "report around padding": lambda: original(b"base64", fill("AA=")),
    "base64 of padding": lambda: b"Content-Transfer-Encoding: base64\n\n" + fill("AA="),
    "one long field": lambda: b"X-Long: " + fill("a") + b"\n\nhello",
    "one much-folded field": lambda: REPORT + b"X-Long: a\n" + fill(" \n") + b"\nhello",
    "short fields": lambda: REPORT + fill("a:\n") + b"\nhello",
    "10 MB of short fields": lambda: REPORT + fill("a:\n", 10 * MB) + b"\nhello",
    "distinct fields": lambda: each(b"x-spam-%x:\n", MB) + b"\nhello",
    "forged stamps": lambda: fill("X-Hamwise: ham\n") + b"\nhello",
    "forged stamps among fields": lambda: REPORT + fill("X-Hamwise:\na:\n") + b"\nhello",
    "encoded words": lambda: addressed(fill("=?utf-8?b?QQ==?= ", MB)) + b"\nhello",
    "commas for addresses": lambda: addressed(fill("a,", MB)) + b"\nhello",
    "open quote and semicolons": lambda: b'Content-Type: text/plain; a="' + fill(";", MB) + b"\n\nhello",
    "no empty line": lambda: REPORT + fill("a\n"),
    "empty lines": lambda: fill("\r\n"),
    "quotations in a page": lambda: PAGE + fill("a:\n&gt; b\n", MB),
    "500 banners": lambda: multipart([b"\n" + fill("Caution, external mail\n", 2000)] * 499),
    "500 parts without a charset": lambda: multipart([b"\n" + fill(bytes(range(128, 256)), 2000)] * 499),
    "one word": lambda: b"\n" + fill("a"),
    "distinct words": lambda: b"\n" + each(b"w%x ", MB),
    "distinct links": lambda: b"\n" + each(b"www.%x.com ", MB),
    "combining marks": lambda: texts("a" + "\u0315" * 499 + "\u0316" * 500),
    "Thai marks": lambda: texts("\u0e48" * 500 + "\u0e38" * 500),
    "ligatures": lambda: texts("\ufdfa"),
    "zero-width characters": lambda: texts("a" + "\u200b" * 999),
    "every character": lambda: texts("".join(map(chr, range(0x30000, 0x6D000)))),
    "bad bytes": lambda: b"\n" + fill(b"\xff"),
    "MIME, long From fields": lambda: (b"From: " + fill("a@b,(", 300_000) + b"\n") * 30 + b"\nhello",
    "MIME, many From fields": lambda: each("From: a@é%d.é\n".encode(), 20_000) + b"\nhello",
    "MIME, subject of charsets": lambda: (b"Subject: " + fill("=?a?q?=FF?= =?b?q?=FE?= ", MB) + b"\n") * 2,
    "MIME, authentication": lambda: (b"Authentication-Results: " + fill("(", 4000) + b"\n") * 60 + b"\nx",
    "MIME, escaped brackets": lambda: (
        (b"Authentication-Results: x; (" + rb"\(" * 2040 + b"\n") * 20
        + b"From: <(%s\nContent-Type: text/plain; (%s\n\nx" % (rb"\(" * 30_000, rb"\(" * 30_000)
    ),
    "MIME, text after boundaries": lambda: multipart([fill("\n--b x\n\nword")]),
    "MIME, text after boundaries at each level": lambda: (
        b"".join(nested(1).replace(b"0.", b"%d." % n) + b"--%d. x\n" % n for n in range(19)) + fill("\nword")
    ),
    "MIME, long parameters": lambda: multipart([(b"Content-Type: " + fill("a=b;", 9000) + b"\n") * 2] * 2000),
    "MIME, comments in types": lambda: multipart([b"Content-Type: " + fill("(", 9000) + b"\n"] * 2000),
    "MIME, two types at each level": lambda: (
        each(b"Content-Type: multipart/a; boundary=a\nContent-Type: multipart/b; boundary=a\n\n--a%d\n", 30)
        + fill("\n--a\nContent-Type: message/rfc822\nContent-Type: text/html\n\n", 30 * MB)
    ),
    "MIME, wide and deep": lambda: multipart(
        [multipart([b"Content-Type: a/b\n" + fill("a:\n", 2000)] * 9, b"c")] * 2000
    ),
    "MIME, too deep, empty lines": lambda: nested(30) + fill("\n"),
    "MIME, long comments": lambda: labelled(b"text/html", b"<!-- - --->"),
    "MIME, nearly long blanks": lambda: labelled(b"text/html", b" " * 39 + b";base64,"),
    "MIME, flowed": lambda: labelled(b"text/plain; format=flowed; delsp=yes", b" \n"),
    "MIME, wrong charset": lambda: labelled(b"text/plain; charset=utf-7", b"\xff+"),
    "MIME, wrong charsets in 500 parts": lambda: multipart([b"\n" + fill(b"\xa4\xe1\xc1", 20_000)] * 499),
    "MIME, calendar": lambda: labelled(b"text/calendar", b"\n URL:\n"),
    "MIME, uuencode": lambda: b"Content-Transfer-Encoding: uue\n\n" + fill("!80\n"),
    "MIME, uuencoded files": lambda: multipart(
        [b"\nbegin 644 a.txt\n" + fill("!80\n", 200_000) + b"x"] * 400
    ),
    "MIME, signed chunks": lambda: multipart([signed(fill(b"\x04\x01a", MB))] * 50),
    "MIME, TNEF properties": lambda: multipart([tnef(*[(0x9003, fill(b"\x03\0\0\0", 4000))] * 2000)] * 3),
    "MIME, compressed RTF": lambda: multipart([rtf(b"LZFu", fill(b"\xff" + b"\0\x0f" * 8, MB))] * 20),
    "MIME, RTF fields": lambda: multipart([rtf(b"MELA", fill(rb"{\field{\*\fldinst{HYPERLINK ", MB))] * 20),
    "MIME, wrapped links": lambda: b"\n" + each(b"http://google.com/url?%d" + fill("&a=b", 480) + b" ", 2000),
    "MIME, international links": lambda: pages(each(("<a href=//" + "é丁ж丂." * 60 + "%d>.").encode(), 9000)),
    "MIME, all at once": lambda: (
        b"From: " + fill("a@b,(", 300_000) + b"\n" + multipart([SHAPES[name]() for name in COSTLY], b"all")
    ),
    "slow page and attachment": lambda: multipart(
        [PAGE + PAGE_SHAPES["distinct colours"]().encode(), b"Content-Type: a/b\n\n" + fill(BASE64_LINE)]
    ),
    "slow pages, rare words and attachment": lambda: multipart(
        [PAGE + PAGE_SHAPES[name]().encode()[: MB // 3] for name in COSTLY_PAGES]
        + [b"Content-Type: a/b\n\n" + fill(BASE64_LINE)]
    ),
    **{f"HTML, {name}": lambda shape=shape: pages(shape().encode()) for name, shape in PAGE_SHAPES.items()},
}


def messages_of(corpus: Path) -> list[Path]:
    if (index := corpus / "index").exists():
        return [corpus / line.split(maxsplit=1)[1] for line in index.read_text().splitlines()]
    return sorted(path for path in corpus.rglob("*") if path.is_file())


def count_wordless(folder: Path, *, name_them: bool) -> None:
    print(f"{'corpus':<14}{'files':>8}{'no body words':>15}{'past a limit':>14}{'ms each':>9}")
    for corpus in sorted(path for path in folder.iterdir() if path.is_dir()):
        paths, wordless, limited = messages_of(corpus), [], 0
        started = time.process_time()
        for path in paths:
            _, body, route, *_ = tokens_of(parse(unwrap(path.read_bytes())))[0]
            limited += any(token.startswith("limit:") for token in body + route)
            if all(":" in token for token in body):
                wordless.append(path)
        milliseconds = 1000 * (time.process_time() - started) / max(1, len(paths))
        print(f"{corpus.name:<14}{len(paths):>8}{len(wordless):>15}{limited:>14}{milliseconds:>9.2f}")
        for path in wordless if name_them else ():
            print(" ", path)


def read_once(path: Path) -> tuple[float, float]:
    """Processor seconds, and the peak megabytes of the whole process, Python and the message included."""
    raw = path.read_bytes()
    started = time.process_time()
    read(raw)
    stamp(raw, [(STAMP, "ham"), (SPAM_FLAG, None)])
    seconds = time.process_time() - started
    # `getrusage` would count the parent's peak as well.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return seconds, int(peak) * 1024 / MB


def measure_shapes(wanted: str) -> bool:
    print(f"{'shape':<32}{'MB':>7}{'seconds':>9}{'peak MB':>9}{'allowed':>9}")
    within = True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "message")
        for name in (name for name in SHAPES if wanted in name):
            size = path.write_bytes(HEAD + SHAPES[name]()) / MB
            with multiprocessing.get_context("spawn").Pool(1) as process:
                seconds, peak = process.apply(read_once, (path,))
            allowed = 100 + 3 * size
            over = seconds > MAX_SECONDS or peak > allowed
            within &= not over
            print(f"{name:<32}{size:>7.1f}{seconds:>9.2f}{peak:>9.0f}{allowed:>9.0f}{'  OVER' * over}")
    return within


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="?", help="a folder with one folder for each corpus")
    parser.add_argument("--wordless", action="store_true", help="name the files with no body words")
    parser.add_argument("--shapes", default="", metavar="TEXT", help="only shapes with this in their name")
    arguments = parser.parse_args()
    if arguments.corpora:
        if not arguments.corpora.is_dir():
            parser.error(f"{arguments.corpora} is not a folder")
        count_wordless(arguments.corpora, name_them=arguments.wordless)
        print()
    return 0 if measure_shapes(arguments.shapes) else 1


if __name__ == "__main__":
    sys.exit(main())
