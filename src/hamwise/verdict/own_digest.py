"""Sign the digest of `hamwise recent`, and know it again when it arrives.

A digest quotes spam, so it would be junked, and learning it would teach that spam as ham. Its seal is a
keyed hash of its subject and text, under a secret in the store. A copied seal fits no other message.
"""

import hashlib
from collections.abc import Iterable, Iterator

from hamwise.store import Database, Transaction
from hamwise.store.ledger import secret_keys
from hamwise.values import Label, Reading
from hamwise.verdict.case import Case, Match

_KEY_NAME = "digest"


def sign(store: Database, fingerprint: bytes) -> str:
    """Return the seal for a digest with this fingerprint."""
    return _signature(secret_keys.get_or_make(store, _KEY_NAME), fingerprint)


def is_own(sql: Transaction, reading: Reading) -> bool:
    """Say whether a message is a digest that was made from this store."""
    if not (reading.seal and (key := secret_keys.get(sql, _KEY_NAME))):
        return False
    from hmac import compare_digest

    fingerprint, claimed = reading.seal
    return compare_digest(_signature(key, fingerprint).encode(), claimed)


def matches(case: Case) -> Match | None:
    return Match() if is_own(case.among.sql, case.reading) else None


def set_aside(
    store: Database, messages: Iterable[tuple[Reading, Label]], digests: list[str]
) -> Iterator[tuple[Reading, Label]]:
    """Yield the messages that may be learned, and add the ids of our own digests to `digests`."""
    for reading, label in messages:
        if reading.seal:
            with store.reading() as sql:
                if is_own(sql, reading):
                    digests.append(reading.id)
                    continue
        yield reading, label


def _signature(key: bytes, fingerprint: bytes) -> str:
    return hashlib.blake2b(fingerprint, key=key, digest_size=20).hexdigest()
