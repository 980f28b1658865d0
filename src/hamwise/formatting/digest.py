"""Write a list of recent mail as a mail message, which hamwise will neither junk nor learn."""

from collections import Counter
from collections.abc import Iterable
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import default
from email.utils import formatdate, make_msgid

from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.formatting.dead_links import without_links
from hamwise.formatting.recent_mail import entry_lines, totals_line
from hamwise.limits import MAX_PART_BYTES
from hamwise.mail.addresses import address_of
from hamwise.mail.mime import parse
from hamwise.mail.seal import SEAL_FIELD, fingerprint
from hamwise.store.history.recent import Entry, Selection
from hamwise.verdict import own_digest
from hamwise.wording import printable

_NAME = "hamwise"
_MAX_NAMED = 200  # messages, which is more than anyone reads. The rest are only counted
_MAX_BYTES = MAX_PART_BYTES // 4  # even once it is encoded, hamwise must read all of it to know it


def digest(spam_filter: Filter, entries: Iterable[Entry], selection: Selection, to: str | None) -> bytes:
    """Make the digest of the messages that `review.messages.every` gives for this selection."""
    counts: Counter[str] = Counter()
    paragraphs: list[str] = []
    room = _MAX_BYTES
    for entry in entries:
        counts[entry.label] += 1
        if len(paragraphs) < _MAX_NAMED and room > 0:
            paragraphs.append(without_links("\n".join(map(printable, entry_lines(entry, spam_filter.user)))))
            room -= len(paragraphs[-1].encode())
    totals = totals_line(counts, selection.kind, max(selection.since, spam_filter.history.oldest))
    if left_out := counts.total() - len(paragraphs):
        paragraphs.append(f"The other {left_out:,} are on the review page.")
    if counts:
        order = "The newest come first" if selection.order == "time" else "The least certain come first"
        advice = "If a verdict is wrong, mark the message on the review page."
        paragraphs.insert(0, f"{order}. Links and addresses are broken up, to keep them harmless.\n{advice}")
    return compose(spam_filter, f"hamwise: {totals}", "\n\n".join([f"{totals}.", *paragraphs]), to)


def compose(spam_filter: Filter, subject: str, text: str, to: str | None) -> bytes:
    """Make the sealed message. It comes from its recipient's own address, which any server will take."""
    if to is not None and not address_of(to):
        raise InputError(f"{to[:80]!r} is not a mail address, such as ann@example.org.")
    local, _, domain = (address_of(to or spam_filter.user) or f"{_NAME}@localhost").rpartition("@")
    message = EmailMessage(default.clone(utf8=not local.isascii()))
    message["From"] = Address(_NAME, local, domain)
    if to or address_of(spam_filter.user):
        message["To"] = Address("", local, domain)
    message["Subject"] = subject
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=domain)
    message["Auto-Submitted"] = "auto-generated"  # so that nothing answers it
    message.set_content(text, cte="quoted-printable")
    message[SEAL_FIELD] = own_digest.sign(spam_filter.store, fingerprint(parse(message.as_bytes())))
    return message.as_bytes()
