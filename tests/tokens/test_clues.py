import random
import re
from base64 import b64encode

import pytest
from support.mime import HEADER, LETTER, multipart, page, part, token_groups, tokens, words

from hamwise.mail.domains import ascii_host
from hamwise.tokens import sender_token


def link(url, text="here"):
    return HEADER + page(f'<a href="{url}">{text}</a>')


def attachment(parameter):
    return HEADER + multipart(part("x", "application/octet-stream; " + parameter))


def sent_by(sender):
    return LETTER.replace(b"Ann Lee <ann@example.org>", sender)


PAIRS = {
    "link:text-names-other-domain": (
        link("https://evil.test/", "www.bank.com"),
        link("https://login.bank.com/", "www.bank.com"),
    ),
    "link:shop.co.uk": (link("HTTP://www.Shop.co.uk/a"), link("http://shop.co.uk@evil.test/")),
    "link:numeric-host": (link("http://203.0.113.9/"), link("http://a.test/203.0.113.9")),
    "link:has-user": (link("http://bank.com@evil.test/"), link("http://a.test/?to=a@b.org")),
    "link:to-sender": (link("http://www.example.org"), link("http://example.org.evil.test")),
    "attachment:exe": (attachment("name*=utf-8''%C3%A9%2EEXE"), attachment('name="exe.pdf"')),
    "attachment:zip": (attachment('name*0="a.z"; name*1="ip"'), attachment("name=zip")),
    "attachment:double-extension": (attachment("name=a.pdf.exe"), attachment("name=v1.2.pdf")),
    "part:application/octet-stream": (attachment(""), LETTER),
    "from:name-has-other-domain": (
        sent_by(b'"help@bank.com" <a@evil.test>'),
        sent_by(b'"Bank.com" <a@mail.bank.com>'),
    ),
    "reply-to:other-domain": (b"Reply-To: a@evil.test\n" + LETTER, b"Reply-To: b@example.org\n" + LETTER),
    "auth:dmarc=fail": (
        b"Authentication-Results: mx; spf=pass;\n DMARC=fail\n" + LETTER,
        b"Authentication-Results: mx; spf=fail; dmarc=pass\n" + LETTER,
    ),
    "dkim:by-other": (
        b"DKIM-Signature: v=1; d=evil.test\n" + LETTER,
        b"DKIM-Signature: v=1; d=mail.example.org\n" + LETTER,
    ),
    "received:net:203.0.113": (LETTER, LETTER.replace(b"203.0.113.5", b"192.168.0.5")),
}


@pytest.mark.parametrize("clue", PAIRS)
def test_structure_is_a_clue(clue):
    with_it, without_it = PAIRS[clue]
    assert clue in tokens(with_it)
    assert clue not in tokens(without_it)


def test_one_linked_image_is_judged_on_header_link_and_structure():
    raw = link("http://shop.test/offer", '<img src="http://cdn.pictures.test/1.png">')
    assert words(raw) == {"invoice"}  # the subject's
    assert tokens(raw) >= {"from:domain:example.org", "link:shop.test", "image:pictures.test", "html:img"}


def test_the_sender_has_a_token():
    assert sender_token(token_groups(sent_by(b"ANN@example.org"))) == "from:address:ann@example.org"
    assert sender_token(token_groups(b"Subject: x\n\n")) is None


def test_control_characters_never_reach_a_token():
    found = tokens(b"X-Mailer: =?utf-8?q?a=00b=0D=1B[2J<b>?=\nSubject: x\n\n")
    assert "mailer:is:a?b ?[2j<b>" in found
    assert all(token.isprintable() for token in found)


def test_signatures_and_random_identifiers_do_not_fill_the_store():
    def signed(seed):
        chance = random.Random(seed)
        signature, code = b64encode(chance.randbytes(192)).decode(), "a1" + chance.randbytes(15).hex()
        names = (
            "X-Google-DKIM-Signature ARC-Seal X-Gm-Message-State X-Google-Smtp-Source Thread-Index X-SG-EID"
        )
        header = "".join(f"{name}: {signature[:64]}\n\t{signature[64:]}\n" for name in names.split())
        header += f"DKIM-Signature: v=1; d=example.org; b={signature}\nMessage-ID: <{code}@example.org>\n"
        header += f"References: <{code}@example.org>\nX-Campaign: {code}\nFrom: ann@example.org\n"
        header += f"List-Unsubscribe: <https://example.org/u?id={code}>\n"
        return header.encode() + page(f'Order {code[:12]} <a href="http://a.test/{code}?{signature}">see</a>')

    first = tokens(signed(0))
    assert {token for seed in range(1, 50) for token in tokens(signed(seed))} == first


GOOD = "https%3A%2F%2Fgood.example%2Fa"


@pytest.mark.parametrize(
    "url",
    [
        f"https://www.google.co.uk/url?sa=t&amp;url={GOOD}",
        "https://www.google.com/amp/s/good.example/a",
        f"https://nam12.safelinks.protection.outlook.com/?url={GOOD}&amp;data=1",
        "https://urldefense.com/v3/__https://good.example/a?b__;!!x$",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__good.example_a&amp;d=x",
        f"https://l.facebook.com/l.php?u=https%3A%2F%2Fgoogle.com%2Furl%3Fq%3D{GOOD}",
        "https://go\nod%2Eexample/",
        "https://ｇood。example./",
        "https://evil.test:" + "x" * 600 + "@good.example/",
    ],
    ids=lambda url: ascii(url[:40]),
)
def test_a_link_counts_for_the_site_that_it_leads_to(url):
    assert {token for token in tokens(link(url)) if re.fullmatch(r"link:.*\..*", token)} == {
        "link:good.example"
    }


@pytest.mark.parametrize(
    "url",
    [
        f"https://evil.test/url?q={GOOD}",
        f"https://www.google.com.evil.test/url?q={GOOD}",
        f"https://www.google.com@evil.test/url?q={GOOD}",
        f"https://evilsafelinks.protection.outlook.com.evil.test/?url={GOOD}",
        f"https://sites.google.com/url?q={GOOD}",
        f"https://www.google.com/search?q={GOOD}",
        f"https://www.google.com/url?q={GOOD}&amp;url=https://evil.test",
        f"https://www.google.com/url?sa=t#&amp;q={GOOD}",
        "https://www.google.com/amp/good.example/../evil.test",
        "https://evil.test\\@good.example/",
    ],
)
def test_a_false_wrapper_does_not_borrow_a_sites_name(url):
    assert "link:good.example" not in tokens(link(url))


@pytest.mark.parametrize("host", ["bücher.example", "пример.рф", "www.例え.jp"])
def test_an_international_link_in_plain_text_is_its_ascii_form(host):
    site = ascii_host(host).removeprefix("www.")
    assert "link:" + site in tokens(part(f"See https://{host}/a today"))


def test_a_link_ends_where_chinese_text_begins():
    assert tokens(part("www.shop.test欢迎访问.谢谢")) >= {"link:shop.test", "欢迎"}
