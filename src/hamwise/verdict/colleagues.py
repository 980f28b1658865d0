"""Seal the mail that one of the site's users sends after logging in, and know it again at delivery.

Only the mail server knows who logged in, so it adds a field that Dovecot's filter can check. The seal is a
time and a keyed hash of the message, under a secret in the store: nobody outside can make one, or move one
to another message. Sending the same message again does not work either, because the mail server stamps all
mail from outside, and a stamp voids a seal. Delivery removes the seal, so no mailbox holds one.

A message that is changed between the mail server and delivery, as by a disclaimer, is judged as usual.
"""

import hashlib
import time

from hamwise.limits import DAY
from hamwise.mail.seal import sent_fingerprint
from hamwise.store import Database
from hamwise.store.ledger import secret_keys
from hamwise.verdict.case import Case, Match

_KEY_NAME = "sent"
_VALID_SECONDS = 7 * DAY  # a message can wait in Postfix's queue for five days


def seal(store: Database, raw: bytes) -> str:
    """Return the value of the field that seals a user's message."""
    with store.reading() as sql:
        key = secret_keys.get(sql, _KEY_NAME)  # so that only the first message ever waits for a writer
    key = key or secret_keys.get_or_make(store, _KEY_NAME)
    return _seal(key, int(time.time()) + _VALID_SECONDS, sent_fingerprint(raw))


def matches(case: Case) -> Match | None:
    """Match a message whose seal was made for it from this store, and has not expired."""
    if not (case.reading.sent_seal and (key := secret_keys.get(case.among.sql, _KEY_NAME))):
        return None
    from hmac import compare_digest

    fingerprint, claimed = case.reading.sent_seal
    digits = claimed.partition(b".")[0][:20]
    expires = int(digits) if digits.isdigit() else 0
    is_genuine = compare_digest(_seal(key, expires, fingerprint).encode(), claimed)
    return Match() if is_genuine and time.time() < expires else None


def _seal(key: bytes, expires: int, fingerprint: bytes) -> str:
    signature = hashlib.blake2b(b"%d.%s" % (expires, fingerprint), key=key, digest_size=20)
    return f"{expires}.{signature.hexdigest()}"
