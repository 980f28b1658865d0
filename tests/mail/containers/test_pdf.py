import io
import sys
import zlib
from base64 import encodebytes

import pytest
from pypdf import PdfWriter
from support.mime import multipart, part, unseen, words

from hamwise.mail.containers import pdf


def document(*pages):
    """A PDF without a table of offsets, which readers rebuild. Each page is its drawing commands."""
    kids = b" ".join(b"%d 0 R" % (3 + 2 * at) for at in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages))]
    font = b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for stream in map(zlib.compress, pages):
        objects.append(b"<</Type/Page/Parent 2 0 R/Contents %d 0 R/Resources%s>>" % (len(objects) + 2, font))
        objects.append(b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(stream), stream))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R/Size 99>>\nstartxref\n0\n%%EOF\n"


def saying(word):
    return b"BT /F 12 Tf (%s) Tj ET\n" % word


def mail(*files):
    return multipart(part("hello"), *(part(encodebytes(each), "a/b; name=a.PDF", "base64") for each in files))


def locked():
    writer, saved = PdfWriter(io.BytesIO(document(saying(b"secret")))), io.BytesIO()
    writer.encrypt("password")
    writer.write(saved)
    return saved.getvalue()


def test_only_the_first_pages_are_read():
    assert unseen(mail(document(*map(saying, b"one two three four".split())))) == {"one", "two", "three"}


@pytest.mark.parametrize(
    "bad", [lambda: b"%PDF-1.4 and no more", locked, lambda: document(b" " * 50_000_000)]
)
def test_a_bad_file_does_not_keep_the_rest_from_being_read(bad):
    raw = mail(bad(), document(saying(b"refund")))
    assert (words(raw), unseen(raw)) == ({"hello"}, {"refund"})


def test_a_slow_file_is_given_up_and_the_next_message_is_read():
    assert "late" not in unseen(mail(document(*[saying(b"x") * 150_000] * 2, saying(b"late"))))
    assert unseen(mail(document(saying(b"refund")))) == {"refund"}


def test_a_message_is_read_where_no_process_can_be_started(monkeypatch):
    monkeypatch.setattr(pdf, "_idle", [])
    monkeypatch.setattr(sys, "executable", "/nowhere/python")
    assert words(mail(document(saying(b"refund")))) == {"hello"}
