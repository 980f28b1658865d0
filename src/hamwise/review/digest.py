"""Write a list of recent mail as a mail message, which hamwise will neither junk nor learn."""

from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import default
from email.utils import formatdate, make_msgid

from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.mail.addresses import address_of
from hamwise.mail.mime import parse
from hamwise.mail.seal import SEAL_FIELD, fingerprint
from hamwise.verdict import own_digest

_NAME = "hamwise"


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
