"""What a mail server tells of a message while it receives it, as a milter or over rspamd's protocol."""

import re
from typing import NamedTuple

from hamwise.mail.outgoing import MAX_RECIPIENTS

_NOT_IN_HELO = re.compile(rb'[\0- \x7f<>()\\";@]')  # Postfix writes "?" for these


class Client(NamedTuple):
    """The SMTP client that is sending the mail. Its names stay bytes, as it can put anything in them."""

    host: bytes = b"unknown"
    address: bytes = b""
    helo: bytes = b""

    def received_line(self) -> bytes:
        """Rebuild the Received line that the mail server adds only after it has asked us.

        With it, the verdict rests on the same tokens as training later finds in the delivered copy.
        """
        helo = _NOT_IN_HELO.sub(b"?", self.helo or self.host)
        address = b"IPv6:" + self.address.removeprefix(b"IPv6:") if b":" in self.address else self.address
        return b"Received: from %s (%s [%s]) by localhost\r\n" % (helo, self.host, address)


class Envelope:
    """`login` names the sender's account if they logged in, and is "" for mail from outside."""

    def __init__(self, login: str, sender: str, queue_id: str = "") -> None:
        self.login, self.sender, self.queue_id = login, sender, queue_id
        self.recipients: list[str] = []

    def add_recipient(self, address: str) -> None:
        if len(self.recipients) < MAX_RECIPIENTS and address.lower() not in self.recipients:
            self.recipients.append(address.lower())

    @property
    def user(self) -> str:
        """The only recipient, whose model judges the message. With several it is the site's model."""
        return self.recipients[0] if len(self.recipients) == 1 else ""


def bare_address(address: bytes) -> str:
    return address.removeprefix(b"<").removesuffix(b">").decode(errors="replace")
