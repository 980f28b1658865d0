"""Recognise the report in which SpamAssassin wraps a spam (`report_safe`), and take the original out.

Anyone can write such a wrapper: a spam as the report, around a good message as the original. So a wrapper
is only dropped if it was made on our side, and shows its reader nothing of its own. A report in another
language, or from a changed template, is read like any mail with an attachment.
"""

import re

from hamwise import limits
from hamwise.mail.header import Header, split_message
from hamwise.mail.parts import Walk
from hamwise.mail.received import origin_of
from hamwise.mail.spans import Span
from hamwise.mail.text import TRANSFER_ENCODINGS

_MAX_REPORT_BYTES = 32 * limits.KIB  # a hundred rules take a third of that
_MAX_HOPS = 50  # mail servers take more for a loop
# The words of SpamAssassin's own template, and of its warning about HTML.
_TEMPLATE_WORDS = frozenset(
    "a address administrator an analysis and any as attached be been can clients completely confirm contact "  # noqa: SIM905
    "contain content description details detection editor email file for future has have identified if in "
    "incoming isn it label may message name not of on open or original particular plain points possible "
    "preview pts questions receive required rule running safer save see similar so software some spam system "
    "t text that the this to unsafe view virus was wish with you your block".split()
)
_WORD = re.compile(r"[^\W\d_]+")
_PREVIEW = re.compile(r"^Content preview:(.{0,600}?)^(?=Content analysis details:)", re.M | re.S)
# The name of the host, and whom to ask.
_SITE_DETAILS = re.compile(r'(?<=the system )"[\w.-]{1,253}"|(?<=see\s)\S{1,100}@[\w.-]{1,253}(?=\sfor\s)')
# One rule: its points, name and description, which may go on in indented lines.
_RULE = re.compile(r"^ {0,3}-?\d{1,4}(?:\.\d)? [A-Z_][\w]{1,60} .*(?:\n {20}.*){0,12}", re.M)
_MAX_STRANGE_LETTERS = 20  # outside the template, the preview and the rules: room for a tag in the subject
# The preview is compared with the original in runs of this many letters. Not all need be found, as
# SpamAssassin decodes and renders in its own way. Both figures were tried on real reports.
_RUN_LETTERS = 12
_MIN_PREVIEW_SHARE = 0.6
_MAX_HOP_BYTES = 600  # a longer one may have its address pushed out of what is read


def original_in(raw: bytes) -> bytes | None:
    """Return the original if this is a genuine report, and otherwise None."""
    start = Walk(raw[: limits.MAX_HEADER_BYTES])  # a report shows what it is early on, however large
    if not _is_laid_out_as_report(start, *start.splitter.children(start.body, limits.MAX_PARTS)):
        return None
    walk = Walk(raw)
    parts, doubtful = walk.splitter.children(walk.body, limits.MAX_PARTS)
    if not _is_laid_out_as_report(walk, parts, doubtful):
        return None
    report, original = parts
    header, _ = split_message(raw, original.start, original.end)
    if not _was_made_here(walk.header, header) or not _copies_header(walk.header, header):
        return None
    tag = walk.header.subject(walk.charset).removesuffix(header.subject(walk.charset))
    tag += " " + walk.header.text(b"from").removeprefix(header.text(b"from"))
    inside = original.decoded()
    return inside if _says_nothing_new(report.decoded().decode(errors="replace"), tag, inside) else None


def _is_laid_out_as_report(walk: Walk, parts: list[Span], doubtful: list[Span]) -> bool:
    """Whether there is a short plain text and then the original, and no program could see it otherwise."""
    is_ambiguous = doubtful or any(len(span.contents) > 1 for span in (walk.body, *parts))
    if walk.header.cut or len(parts) != 2 or is_ambiguous:
        return False
    report, original = parts
    return (
        walk.body.content.type == "multipart/mixed"
        and report.content.type == "text/plain"
        and report.size <= _MAX_REPORT_BYTES
        and original.content.type in ("message/rfc822", "text/plain")
        and b"x-spam-type=original" in original.raw[report.end : original.start]
        and not any(span.content.encoding in TRANSFER_ENCODINGS for span in parts)
    )


def _was_made_here(wrapper: Header, original: Header) -> bool:
    """Whether the wrapper has not crossed the internet. Our server records that, whatever is sent."""
    hops, copied = wrapper.every(b"received"), {b"".join(hop.split()) for hop in original.every(b"received")}
    own = [hop for hop in hops if b"".join(hop.split()) not in copied]
    return len(hops) <= _MAX_HOPS and not any(len(hop) > _MAX_HOP_BYTES or origin_of(hop)[1] for hop in own)


def _copies_header(wrapper: Header, original: Header) -> bool:
    def senders(header: Header) -> set[str]:
        return {sender.address for sender in header.addresses(b"from")}

    return (
        senders(wrapper) == senders(original)
        and wrapper.last(b"from") in (wrapper.raw(b"from"), original.last(b"from"))
        # A server adds these to a wrapper whose original had none.
        and all(
            wrapper.raw(n).split() == original.raw(n).split()
            for n in (b"date", b"message-id")
            if n in original
        )
    )


def _says_nothing_new(report: str, tag: str, original: bytes) -> bool:
    """Whether the report is SpamAssassin's template, a table of rules, and a preview of this original."""
    report = report.replace("\r", "")
    preview = _PREVIEW.search(report)
    rest = _RULE.sub("", _SITE_DETAILS.sub("", _PREVIEW.sub("", report, 1), 2))
    strange = set(_WORD.findall(f"{rest} {tag}".lower())) - _TEMPLATE_WORDS
    return sum(map(len, strange)) <= _MAX_STRANGE_LETTERS and (not preview or _is_from(preview[1], original))


def _is_from(preview: str, original: bytes) -> bool:
    """Whether a preview repeats the text of the original."""
    text = " ".join(part.text for part in Walk(original[: limits.MAX_PART_BYTES]).parts())
    shown, source = _letters(preview), _letters(text) + _letters(re.sub(r"<[^<>]*+>|&#?\w{1,9};", "", text))
    runs = [shown[at : at + _RUN_LETTERS] for at in range(0, len(shown) - _RUN_LETTERS, _RUN_LETTERS)]
    return sum(run in source for run in runs) >= _MIN_PREVIEW_SHARE * len(runs)


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.lower()))
