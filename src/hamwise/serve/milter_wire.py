"""Encode and decode the packets of the milter protocol, with no I/O.

Host names and header fields stay bytes, because a sender can put anything in them.
"""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hamwise.limits import MIB
from hamwise.mail.stamp import Stamp
from hamwise.serve.envelope import Client, bare_address

VERSION = 6
LENGTH_BYTES = 4
MAX_PACKET_BYTES = 2 * MIB  # a packet holds one header field (100 KB in Postfix) or 64 KB of body
# Postfix searches the header again for each deletion, and panics and defers the mail after about 10,000.
# A message gains one stamp for each server that it passes, so honest mail has far fewer than 100.
MAX_DELETED_FIELDS = 100

_OLDEST_VERSION = 2
_ADD_FIELD, _DELETE_FIELD, _QUARANTINE, _CHOOSE_MACROS = 0x01, 0x10, 0x20, 0x100  # what a milter asks to do
# The protocol bits that ask the mail server not to send an event that hamwise does not use,
_NOT_SENT = {b"U": 0x100, b"T": 0x200, b"N": 0x40}
# and those that ask it not to wait for a reply to an event, which saves a round trip.
_NOT_ANSWERED = {b"C": 0x1000, b"H": 0x2000, b"R": 0x8000, b"L": 0x80, b"B": 0x80000}
_ANSWERED = frozenset(bytes([letter]) for letter in b"CHMRTULNB")  # the events that need a reply otherwise
_MACROS = {2: b"{auth_authen}", 5: b"i"}  # the login at MAIL, and the queue id at the end of the message


class MilterError(Exception):
    """The peer does not follow the protocol."""


def packet(command: bytes, data: bytes = b"") -> bytes:
    return struct.pack(">I", len(data) + 1) + command + data


CONTINUE, ACCEPT = packet(b"c"), packet(b"a")
REJECT = packet(b"y", b"550 5.7.1 This message was taken for spam\0")
QUARANTINE = packet(b"q", b"hamwise took it for spam\0")


def first_packet(data: bytes | bytearray) -> tuple[bytes, bytes, int] | None:
    """Return the first packet's command, data and total length, or None if it is still incomplete."""
    if len(data) < LENGTH_BYTES:
        return None
    length = int.from_bytes(data[:LENGTH_BYTES])
    if not 0 < length <= MAX_PACKET_BYTES:
        raise MilterError(f"a packet must have 1 to {MAX_PACKET_BYTES:,} bytes")
    end = LENGTH_BYTES + length
    if len(data) < end:
        return None
    return bytes(data[LENGTH_BYTES : LENGTH_BYTES + 1]), bytes(data[LENGTH_BYTES + 1 : end]), end


def options(version: int, actions: int, protocol: int, macros: bytes = b"") -> bytes:
    """Return the packet with which either side opens a session."""
    return packet(b"O", struct.pack(">III", version, actions, protocol) + macros)


class Agreement(NamedTuple):
    """What was agreed when the session opened."""

    answered: frozenset[bytes]  # the events that need a reply
    may_delete: bool  # maddy lets a milter add fields, but not delete any


def negotiate(offer: bytes, *, quarantine: bool) -> tuple[bytes, Agreement]:
    """Return the answer to the mail server's opening offer, and what it agrees to."""
    if len(offer) < 12:
        raise MilterError("the offer is cut short")
    version, actions, protocol = struct.unpack_from(">III", offer)
    needed = _ADD_FIELD | (_QUARANTINE if quarantine else 0)
    if version < _OLDEST_VERSION or actions & needed != needed:
        raise MilterError("the mail server does not let a milter do enough; set milter_protocol = 6")
    actions &= needed | _DELETE_FIELD | _CHOOSE_MACROS
    protocol &= sum(_NOT_SENT.values()) | sum(_NOT_ANSWERED.values())
    macros = b"".join(struct.pack(">I", stage) + names + b"\0" for stage, names in _MACROS.items())
    silent = {event for event, bit in _NOT_ANSWERED.items() if protocol & bit}
    answer = options(min(version, VERSION), actions, protocol, macros if actions & _CHOOSE_MACROS else b"")
    return answer, Agreement(_ANSWERED - silent, bool(actions & _DELETE_FIELD))


def first_string(data: bytes) -> bytes:
    return data.partition(b"\0")[0]


def macros(data: bytes) -> dict[bytes, bytes]:
    """Decode a packet of macros, which are the mail server's named values, such as the queue id.

    Names are returned without braces, as Postfix sends `{auth_authen}` and maddy `auth_authen`.
    """
    strings = data[1:].split(b"\0")
    return {name.strip(b"{}"): value for name, value in zip(strings[::2], strings[1::2], strict=False)}


def client(data: bytes) -> Client:
    """Decode the packet that announces a new SMTP connection."""
    host, _, rest = data.partition(b"\0")
    family, address = rest[:1], first_string(rest[3:])
    # A host without a name comes as its address in brackets, but is `unknown` in a Received line.
    return Client(b"unknown" if host.startswith(b"[") else host, address if family in b"46" else b"")


def mail_address(data: bytes) -> str:
    return bare_address(first_string(data))


def field(data: bytes) -> tuple[bytes, bytes]:
    """Decode a header packet into the field's lower-case name and its whole line."""
    name, _, value = data.partition(b"\0")
    return name.rstrip().lower(), b"%s: %s\r\n" % (name, value.removesuffix(b"\0"))


def restamp(stamps: Sequence[Stamp], present: Mapping[bytes, int]) -> bytes:
    """Return the packets that delete incoming fields with the stamps' names, and put the stamps on top.

    `present` counts the message's fields by lower-case name. Only the first `MAX_DELETED_FIELDS` of a name
    are deleted, from the last to the first, because each deletion renumbers the fields below it.
    """
    edits: list[bytes] = []
    for name, value in reversed(stamps):
        key = name.encode()
        for number in range(min(present.get(key.lower(), 0), MAX_DELETED_FIELDS), 0, -1):
            edits.append(packet(b"m", struct.pack(">I", number) + key + b"\0\0"))
        if value:
            edits.append(packet(b"i", struct.pack(">I", 0) + b"%s\0%s\0" % (key, value.encode())))
    return b"".join(edits)
