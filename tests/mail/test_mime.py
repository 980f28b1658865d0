from base64 import encodebytes

import pytest
from support.mime import HEADER, LETTER, multipart, page, part, token_groups, tokens, words, words_read

from hamwise.mail.identity import identity
from hamwise.mail.mime import attached_messages, parse, unwrap

TEXT = b"hello world"
HELLO = {"hello", "world"}
BROKEN = {
    "space after base64": part(encodebytes(TEXT), encoding="base64 "),
    "no padding": part(encodebytes(TEXT).replace(b"=", b""), encoding="BASE64"),
    "padded lines": part(encodebytes(b"hell") + encodebytes(b"o world"), encoding="base64"),
    "junk in base64": part(b"aGVs!bG8g\xffd29y bGQ=", encoding="base64"),
    "soft line break": part("hel=\nlo=20world", encoding="quoted-printable"),
    "no closing boundary": multipart(part(TEXT)).removesuffix(b"--b--\n"),
    "boundary never appears": b"Content-Type: multipart/mixed; boundary=b\n\n" + TEXT,
    "no boundary named": b"Content-Type: multipart/mixed\n\n" + TEXT,
    "one boundary starts another": multipart(multipart(part("hello"), boundary=b"b1"), part("world")),
    "open message id": b"Message-ID: <\n\n" + TEXT,
    "half an address": b"To: a@\n\n" + TEXT,
    "no semicolon": part("<p>hello <b>world", "text/html charset=utf-8"),
    "junk line in the header": b"delivering now\nTo: a\n" + page("<p>hello <b>world"),
    "no empty line": b"To: a\n" + TEXT,
    "odd parameters": part(TEXT, 'text/plain; a*=1; a*0=2; b="'),
    "utf-16 in a meta tag": part("<meta charset=utf-16>hello world", "text/html"),
    "attached message": multipart(part("hello"), part(b"Subject: x\n\nworld", "message/rfc822")),
    "encoded attached message": part(encodebytes(b"Subject: x\n\n" + TEXT), "message/rfc822", "base64"),
    "digest": multipart(b"\nSubject: x\n\nhello", b"\nSubject: y\n\nworld", kind="digest"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_the_text_of_odd_and_broken_mail_is_read(name):
    assert words_read(b"From: a@example.org\n" + BROKEN[name]) == HELLO


def test_a_decoded_body_that_still_claims_base64_is_read():
    assert words(part("привет мир", encoding="base64")) == {"привет", "мир"}


@pytest.mark.parametrize(
    ("text", "label", "codec"),
    [
        ("請求書を送ります", "Shift_JIS", "shift_jis"),
        ("請求書を送ります", "ISO-2022-JP", "iso2022_jp"),
        ("朱镕基的发票", "gb2312", "gbk"),
        ("똠방각하 안녕", "ks_c_5601-1987", "cp949"),
        ("สวัสดีครับ", "windows-874", "cp874"),
        ("café crème", "iso-8859-1", "cp1252"),
        *(("café crème", label, "utf-8") for label in ("x-unknown", "idna", "hex", "a\0b", "")),
    ],
)
def test_a_charset_gives_the_tokens_that_utf8_does(text, label, codec):
    data = text.encode(codec)
    subject = b"Subject: =?%s?b?%s?=\n" % (label.encode(), encodebytes(data).strip())
    plain = f"Subject: {text}\n".encode() + part(text)
    assert len(words(plain)) > 1
    assert token_groups(subject + part(data, f'text/plain; charset="{label}"')) == token_groups(plain)


def test_a_character_split_between_encoded_words_is_joined():
    assert parse(b"Subject: =?utf-8?q?caf=C3?=\n =?UTF-8?Q?=A9_noir?=\n\n").header.subject() == "café noir"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (
            b'"Lee, Ann" <Ann@Example.org>, b@c.org (Bob)',
            [("Lee, Ann", "ann@example.org"), ("Bob", "b@c.org")],
        ),
        (b"Lee, Ann <a@b.org>", [("Lee Ann", "a@b.org")]),
        (b'"x@bank.com" <a@b.org', [("x@bank.com", "a@b.org")]),
    ],
)
def test_addresses_are_read_leniently(value, expected):
    assert parse(b"To: " + value + b"\n\n").header.addresses(b"to") == tuple(expected)


@pytest.mark.parametrize(
    "first", ["Note: call me", "From here we leave at 10:30", "  call me", "http://a.org me"]
)
def test_text_without_a_header_is_all_body(first):
    text = f"{first}\n\nsee you\n"
    assert [each.text for each in parse(text.encode()).parts] == [text]
    claims, body, route = token_groups(text.encode())
    assert (claims, route) == ((), ())
    assert "see" in body


def test_text_behind_a_30_mb_attachment_is_read():
    attachment = part((b"QUJD" * 19 + b"\n") * 400_000, "application/pdf", "base64")
    raw = HEADER + multipart(multipart(attachment, part(TEXT), boundary=b"inner"))
    assert words(raw) == HELLO | {"invoice"}
    assert not any(token.startswith("limit:") for token in tokens(raw))


def test_a_long_attached_text_does_not_crowd_out_the_message():
    table = part(" ".join(f"w{number}" for number in range(200_000)), "text/csv; name=a.csv")
    assert words(multipart(table, part(TEXT))) >= HELLO


def test_attached_messages_come_out_whole_and_nothing_of_the_cover():
    forward = b"Subject: again\n" + multipart(part(LETTER, "message/rfc822"), boundary=b"deep")
    third = b"Subject: three\r\n\r\n\xff\r\n"
    raw = HEADER + multipart(
        part("These are spam"),
        part(LETTER, "message/rfc822"),
        multipart(part(forward, "Message/RFC822"), part("x", "image/png"), boundary=b"inner"),
        part(encodebytes(third), 'application/octet-stream; name="Three.EML"', "base64"),
    )
    assert attached_messages(raw) == [LETTER, forward, third]
    assert attached_messages(LETTER) == []
    assert unwrap(raw) == raw


def test_identity_does_not_follow_the_better_reading_of_a_charset():
    subject = "Subject: café\n\n".encode()
    assert parse(subject).header.subject() == "café"
    assert identity(subject) == identity("Subject: =?utf-8?q?cafÃ©?=\n\n".encode())


def test_a_mislabelled_part_reads_as_in_a_mail_program():
    assert parse(part("café", "text/plain; charset=iso-8859-1")).parts[0].text == "cafÃ©"


def test_a_body_does_not_take_the_charset_of_the_subject():
    assert words("Subject: =?gb2312?b?t6LGsQ==?=\n\n欢迎咨询".encode()) == {"发票", "欢迎", "迎咨", "咨询"}


@pytest.mark.parametrize(("codec", "label"), [("utf-8", "koi8-r"), ("koi8-r", "koi8-r"), ("cp1251", "")])
def test_a_subject_in_bare_bytes_is_read(codec, label):
    message = parse("Subject: ваш счёт оплачен\n".encode(codec) + part("", f'text/plain; charset="{label}"'))
    assert message.header.subject(message.charset) == "ваш счёт оплачен"


@pytest.mark.parametrize("field", ["a @ ex . com", "a@ex. com (A)", "A <@b.org:a(b)@ex .com>", "'a@ex.com'"])
def test_an_obsolete_address_is_read(field):
    assert parse(f"From: {field}\n\n".encode()).header.addresses(b"from")[0].address == "a@ex.com"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("안녕하세요 광고입니다", "iso2022_kr", "ISO-2022-KR"),
        ("代开发票，欢迎来电咨询", "hz", "hz-gb-2312"),
        ("代开发票，欢迎来电咨询", "gbk", ""),
        ("請求書を送ります", "iso2022_jp", ""),
        ("Привет, ваш счёт оплачен вчера", "koi8-r", "x-unknown"),
        ("Votre colis a été expédié, merci de vérifier", "cp1252", ""),
        ("Grüße aus Köln", "cp850", "ibm850"),
    ],
)
def test_a_rare_missing_or_unknown_charset_gives_the_words(text, codec, label):
    assert words(part(text.encode(codec), f'text/plain; charset="{label}"')) == words(part(text))


def test_one_bad_byte_does_not_overturn_a_label():
    assert words(part("привет мир ".encode() + b"\xff")) >= {"привет", "мир"}


@pytest.mark.parametrize(("label", "data"), [(b"utf-7", b"+2AA-"), (b"iso-2022-jp-2", b"=1B.J=1BNa")])
def test_a_subject_can_be_stored_whatever_its_charset_spells(label, data):
    assert (
        parse(b"Subject: =?%s?q?hello_%s?=\n\n" % (label, data))
        .header.subject()
        .encode()
        .startswith(b"hello")
    )
