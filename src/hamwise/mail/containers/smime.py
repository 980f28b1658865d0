"""Take the message out of signed S/MIME (CMS SignedData, RFC 5652). The signature is not checked.

`asn1crypto` fails on a part that was cut at our limit, and takes 1.7 s over 0.5 MB of one-byte chunks, so
the few steps to the content are taken here.
"""

_SIGNED_DATA = bytes.fromhex("2a864886f70d010702")  # its object identifier
_SEQUENCE, _EXPLICIT, _OCTETS, _CHUNKED_OCTETS = 0x30, 0xA0, 0x04, 0x24
# The way to the content: enter an element with this tag, or with None step over one.
_PATH = (_SEQUENCE, None, _EXPLICIT, _SEQUENCE, None, None, _SEQUENCE, None, _EXPLICIT)
_MAX_CHUNKS = 100_000  # in one message; programs write chunks of 1,000 bytes or more
_MIN_CHUNKS = 50  # in each part


def signed_content(data: bytes, effort: float) -> bytes:
    """Return the signed content, as far as it is there. Encrypted or malformed data gives b"".

    `effort` is this part's share of the work that one message may take, from 0 to 1.
    """
    if _SIGNED_DATA not in data[:32]:
        return b""
    at = 0
    for wanted in _PATH:
        tag, start, length = _element(data, at)
        if wanted and tag != wanted:
            return b""
        at = start if wanted else start + length
    chunks = []
    for _ in range(max(int(effort * _MAX_CHUNKS), _MIN_CHUNKS)):
        tag, at, length = _element(data, at)
        if tag == _OCTETS:
            chunks.append(data[at : at + length])
            at += length
        elif tag != _CHUNKED_OCTETS:
            break
    return b"".join(chunks)


def _element(data: bytes, at: int) -> tuple[int, int, int]:
    """Return the tag of the BER element at `at`, where its content starts, and its length, or 0."""
    if at + 2 > len(data):
        return -1, len(data), 0
    tag, length = data[at], data[at + 1]
    if length < 0x80:
        return tag, at + 2, length
    start = at + 2 + length - 0x80
    return tag, start, int.from_bytes(data[at + 2 : start])
