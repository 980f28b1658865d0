"""Generated and mutated mail: there are always tokens, and they are safe to store and show."""

from base64 import encodebytes

from hypothesis import given, settings
from hypothesis import strategies as st
from support.mime import HEADER, multipart, page, part, token_groups

from hamwise import limits
from hamwise.mail.identity import identity
from hamwise.mail.mime import attached_messages, unwrap

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def joined(pieces, size=12):
    return st.lists(st.sampled_from(pieces.split("|")) | st.text(max_size=4), max_size=size).map("".join)


CSS = joined(
    "display:none|font-size:|font:|color:|background:|opacity:|left:|;|{|}|/*|*/|@media|p|.a|#fff|rgba(|0|-9999"
    "|1e9|.5|٣|em|%|,|)|transparent|url("
)
HTML = st.lists(
    joined(
        "<p class=a>|</p>|<a href='|http://|@|[|'>|</a>|<img src=|<!--|-->|<title>|</html>|<|&#0;|&#xD800;|\0"
    )
    | CSS.map('<b style="{}">word'.format)
    | CSS.map("<style>{}</style>".format),
    max_size=6,
).map("".join)
NAMES = st.sampled_from(
    [
        "Authentication-Results",
        "From",
        "To",
        "Subject",
        "Received",
        "Message-ID",
        "X-Mailer",
        "Content-Type",
        "DKIM-Signature",
        "X-A",
    ]
)
VALUES = joined(
    '=?utf-8?b?|=?utf-16?q?|=?|?=|=00|=D8|<|>|"|(|@|,|;|a.org|[203.0.113.5]|\n |d=|name*0*=|%|\0'
    "|)|\\|é|xn--|dkim="
)
FIELDS = st.lists(st.builds("{}: {}\n".format, NAMES, VALUES), max_size=4).map("".join).map(str.encode)
CHARSETS = st.sampled_from(
    ["utf-8", "utf-16", "iso-2022-jp", "iso-2022-kr", "gbk", "x-user-defined", "utf-7"]
)
LEAVES = st.one_of(
    HTML.map(page),
    st.text().map(part),
    st.builds(
        part,
        st.binary() | st.binary().map(encodebytes),
        CHARSETS.map("text/plain; charset={}".format),
        st.sampled_from(["base64", "quoted-printable", "8bit"]),
    ),
)


def containers(inner):
    def holding(parts, kind):
        return multipart(*parts, kind=kind, boundary=b"%d." % sum(map(len, parts)))

    return st.one_of(
        st.builds(holding, st.lists(inner, max_size=3), st.sampled_from(["mixed", "alternative", "digest"])),
        inner.map(lambda raw: part(raw, "message/rfc822; x-spam-type=original")),
        inner.map(lambda raw: part(encodebytes(raw), "message/rfc822", "base64")),
    )


MESSAGES = st.tuples(FIELDS, st.just(HEADER), st.recursive(LEAVES, containers, max_leaves=5)).map(b"".join)
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=4)), min_size=1, max_size=6
)


def check(raw):
    for message in (raw, unwrap(raw), *attached_messages(raw)):
        groups = token_groups(message)
        found = [token for group in groups for token in group]
        assert len(groups) in (3, 4)  # HTML has a fourth, for its build
        assert all(len(group) <= limits.MAX_GROUP_TOKENS for group in groups)
        assert len(set(found)) == len(found) > 0
        # Neither NUL nor a surrogate is printable.
        assert all(0 < len(token) <= limits.MAX_TOKEN_CHARS and token.isprintable() for token in found)
        assert len(bytes.fromhex(identity(message))) == 16


@SEEDED
@given(MESSAGES)
def test_generated_mail_gives_sound_tokens(raw):
    check(raw)


@SEEDED
@given(MESSAGES, EDITS)
def test_mutated_mail_gives_sound_tokens(raw, edits):
    for place, removed, inserted in edits:
        at = int(place * len(raw))
        raw = raw[:at] + inserted + raw[at + removed :]
    check(raw)


@SEEDED
@given(HTML)
def test_any_page_gives_sound_tokens(html):
    check(page(html))


URLS = joined(
    "https://|www.|google.com/url?q=|google.com/amp/|urldefense.com/v3/__|__;|%|%00|xn--|é|。|.|@|[|:|/"
)


@SEEDED
@given(URLS)
def test_any_link_gives_sound_tokens(url):
    check(multipart(page(f'<a href="{url}">{url}</a><img src="{url}">'), part(url)))
