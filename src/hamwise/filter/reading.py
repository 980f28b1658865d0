"""Turn a message into a `Reading`: its identity, tokens and senders. Every front end reads mail here."""

from hamwise.errors import InputError
from hamwise.limits import KIB
from hamwise.mail.addresses import Address, addresses, sole_address
from hamwise.mail.bounces import returned_message
from hamwise.mail.header import Header, split_message
from hamwise.mail.identity import identity
from hamwise.mail.message_ids import list_address, own_id, referenced_ids
from hamwise.mail.mime import parse, unwrap
from hamwise.mail.seal import seal_of, sent_seal_of
from hamwise.text import Text
from hamwise.tokens import tokens_of
from hamwise.values import Reading

Message = bytes | str | Text | Reading

# A reading is kept in the history, so all of it is bounded. Honest mail stays well below each figure.
_MAX_SUBJECT_CHARS = 200
_MAX_NAME_CHARS = 100
_MAX_SENDERS = 20
_MAX_AUTH_RESULTS = 20
_MAX_FROM_BYTES = KIB


def read(message: Message) -> Reading:
    """Read a message. A `str` is mail in UTF-8, a `Text` is not parsed, and a `Reading` is returned as it is.

    A SpamAssassin report has the identity and tokens of the message inside it. What the sender lists
    look at always comes from the outer header.
    """
    if isinstance(message, Reading):
        return message
    if isinstance(message, Text):
        from hamwise.filter.plain_text import read_text  # a delivery of mail is spared the import

        return read_text(str(message))
    if isinstance(message, str):
        message = message.encode(errors="replace")
    if not isinstance(message, bytes | bytearray | memoryview):
        raise InputError(f"A message is bytes, a str or a Text, not {type(message).__name__}.")
    outer = bytes(message)
    raw = unwrap(outer)
    parsed = parse(raw)
    header = parsed.header if raw is outer else split_message(outer, 0, len(outer))[0]
    senders = _senders(header, parsed.charset)
    groups, unseen = tokens_of(parsed)
    returned_id, returned_to = returned_message(raw, parsed)
    return Reading(
        identity(raw, (parsed.header, parsed.body_start)),
        groups,
        tuple([sender.address for sender in senders if sender.address]),
        parsed.header.subject(parsed.charset)[:_MAX_SUBJECT_CHARS],
        tuple(header.every(b"authentication-results")[:_MAX_AUTH_RESULTS]),
        _from_fields(header),
        sender_name=senders[0].name[:_MAX_NAME_CHARS] if senders else "",
        unseen=unseen,
        message_id=own_id(header),
        references=referenced_ids(header) + returned_id,
        returned_to=returned_to,
        list_address=list_address(header),
        seal=seal_of(parsed) if raw is outer else None,
        sent_seal=sent_seal_of(outer, header),
    )


def _senders(header: Header, charset: str) -> list[Address]:
    """Return everyone in every From field. Of too many, keep the first and last, which programs show."""
    fields = header.every(b"from")
    del fields[_MAX_SENDERS // 2 : -_MAX_SENDERS // 2]
    found = [sender for field in fields for sender in addresses(field, charset)]
    del found[_MAX_SENDERS // 2 : -_MAX_SENDERS // 2]
    return found


def _from_fields(header: Header) -> tuple[bytes, ...]:
    """Keep what is needed to tell later whether the message has exactly one sender."""
    fields = header.every(b"from")
    if header.cut or len(fields) != 1:  # a header that was cut may hide a second From
        return ()
    return (fields[0] if len(fields[0]) <= _MAX_FROM_BYTES else sole_address(fields[0]).encode(),)
