"""Convert an export's records to and from JSON objects. `docs/storage.md` describes the format."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from hamwise.errors import InputError
from hamwise.mail.addresses import address_of, folded
from hamwise.mail.domains import domain_of
from hamwise.settings.rules import Rule
from hamwise.store.ledger.access_keys import AccessKey
from hamwise.store.ledger.correspondents import Correspondent
from hamwise.values import LABELS, LEVELS, LIST_KINDS, RANKS, Lesson, Listed, every_token

# These belong to the format, so they do not change with the tokenizer's own limits, which are lower.
MAX_LESSON_TOKENS = 20_000
MAX_TOKEN_CHARS = 200
MAX_TEXT_CHARS = 960  # a name or a note; normalising a name of 320 characters can make it three times as long
_LATEST = 32_503_680_000  # the year 3000


class Taught(NamedTuple):
    """A lesson, and whose it is."""

    user: str
    lesson: Lesson


class ChosenLevel(NamedTuple):
    """The level that `hamwise tune` has set for a user or the site."""

    user: str
    level: str


class Barred(NamedTuple):
    """A user whose reports the administrator keeps from the site."""

    user: str


class Revoked(NamedTuple):
    """An access key that no import may bring back. Its `user` is always the site."""

    user: str
    digest: str


Record = Taught | Listed | AccessKey | ChosenLevel | Correspondent | Barred | Revoked

# The types whose JSON keys are simply their attributes.
_PLAIN: dict[str, Any] = {
    "sender": Listed,
    "level": ChosenLevel,
    "correspondent": Correspondent,
    "revoked": Revoked,
    "barred": Barred,
}
_TYPE_NAMES = {kind: name for name, kind in _PLAIN.items()}


def user_of(record: Record) -> str:
    return record.owner if isinstance(record, AccessKey) else record.user


def to_object(record: Record) -> dict[str, object]:
    """Turn a record into the JSON object for its line."""
    if isinstance(record, Taught):
        values = record.lesson._asdict()
        values["tokens"] = values.pop("groups")
        return {"type": "lesson", "user": record.user, **values}
    if isinstance(record, AccessKey):
        values = {"user": record.owner, "digest": record.hash, "note": record.note, "time": record.time}
        return {"type": "access_token", **values}
    return {"type": _TYPE_NAMES[type(record)], **record._asdict()}


def is_outdated(found: Mapping[str, Any]) -> bool:
    """Say whether a line is about what format 2 shared. That is worked out anew from the users' lessons."""
    return found.get("type") == "report" or (found.get("rank"), found.get("user")) == ("shared", "")


def from_object(found: Mapping[str, Any]) -> Record:
    """Turn a line's JSON object into a record. If it is wrong, `InputError` has the end of a sentence."""
    kind = found.get("type")
    if not isinstance(kind, str) or kind not in _KEYS:
        raise InputError(f"`type` must be one of {', '.join(_KEYS)}, end")
    rules = _KEYS[kind]
    if kind == "lesson":
        found = {**Lesson._field_defaults, **found}  # older formats lack some of these
    if kind == "correspondent":
        found = {**Correspondent._field_defaults, **found}
    if unknown := found.keys() - rules.keys() - {"type"}:
        raise InputError(f"{min(unknown)[:40]!r} is not a field of the type `{kind}`")
    for name, rule in rules.items():
        if name not in found:
            raise InputError(f"`{name}` is missing")
        if not rule.holds(found[name]):
            raise InputError(f"`{name}` must be {rule.wanted}")
    values: dict[str, Any] = {name: float(found[name]) if name == "time" else found[name] for name in rules}
    if kind == "sender" and found["unverified"] and found["kind"] == "block":
        raise InputError("`unverified` must be false on the block list")
    if kind in _PLAIN:
        record: Record = _PLAIN[kind](**values)
        return record
    user = values.pop("user")
    if kind == "access_token":
        return AccessKey(values.pop("digest"), user, **values)
    return Taught(user, Lesson(groups=tuple(map(tuple, values.pop("tokens"))), **values))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_TEXT_CHARS and _is_safe(value)


def _is_safe(text: str) -> bool:
    """Say whether text has no control characters. `isprintable` alone rejects a later Python's letters."""
    return text.isprintable() or not re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff]", text)


def _are_tokens(groups: Any) -> bool:
    if type(groups) is not list or set(map(type, groups)) != {list} or len(groups) not in (3, 4):
        return False
    tokens = every_token(tuple(groups))
    return (
        set(map(type, tokens)) <= {str}
        and len(set(tokens) - {""}) == len(tokens) <= MAX_LESSON_TOKENS
        and max(map(len, tokens), default=0) <= MAX_TOKEN_CHARS
        and _is_safe("".join(tokens))
    )


def _is_entry(entry: Any) -> bool:
    return bool(entry) and _is_text(entry) and entry in (address_of(entry), "." in entry and domain_of(entry))


def _one_of(words: tuple[str, ...]) -> Rule:
    return Rule(lambda value: value in words, "one of " + ", ".join(words))


def _hexadecimal(digits: int) -> Rule:
    pattern = re.compile(f"[0-9a-f]{{{digits}}}")
    return Rule(
        lambda v: isinstance(v, str) and pattern.fullmatch(v), f"{digits} hexadecimal digits, 0-9 a-f"
    )


_FLAG = Rule(lambda value: type(value) is bool, "true or false")
_VERSION = Rule(lambda value: type(value) is int and 0 <= value < 2**31, "a whole number")
_TURN = Rule(lambda value: type(value) is int and 0 <= value < 2**53, "a whole number")
_OWNER = Rule(lambda user: _is_text(user) and user == folded(user), 'a name in lower case and NFC, or ""')
_USER = Rule(lambda user: user and _OWNER.holds(user), "a name in lower case and NFC")
_TEXT = Rule(_is_text, f"printable text of at most {MAX_TEXT_CHARS} characters")
_COMMON = {
    "user": _OWNER,
    "time": Rule(lambda time: type(time) in (int, float) and 0 <= time < _LATEST, "seconds since 1970"),
}
_KEYS = {
    "lesson": {
        **_COMMON,
        "id": _hexadecimal(32),
        "label": _one_of(LABELS),
        "rank": _one_of(RANKS[1:]),
        "correction": _FLAG,
        "digest_version": _VERSION,
        "tokenizer_version": _VERSION,
        "turn": _TURN,
        "earlier_turn": Rule(lambda value: value is None or _TURN.holds(value), "a whole number, or null"),
        "confirmed": _FLAG,
        "sender": _TEXT,
        "subject": _TEXT,
        "tokens": Rule(
            _are_tokens,
            f"3 or 4 lists with at most {MAX_LESSON_TOKENS:,} tokens in all, each given once "
            f"and of 1 to {MAX_TOKEN_CHARS} printable characters",
        ),
    },
    "sender": {
        **_COMMON,
        "entry": Rule(_is_entry, "an address or a domain, in lower case"),
        "kind": _one_of(LIST_KINDS),
        "unverified": _FLAG,
    },
    "access_token": {
        **_COMMON,
        "digest": _hexadecimal(64),
        "note": _TEXT,
    },
    "level": {"user": _OWNER, "level": _one_of(LEVELS)},
    "correspondent": {
        **_COMMON,
        "entry": Rule(
            lambda entry: _hexadecimal(32).holds(entry) or (_is_entry(entry) and "@" in entry),
            "an address in lower case, or 32 hexadecimal digits",
        ),
        "sent_as": _OWNER,
        "recipients": Rule(lambda text: isinstance(text, str) and _is_safe(text), "addresses and spaces"),
        "junked": _TEXT,
    },
    "revoked": {"user": Rule(lambda user: user == "", '""'), "digest": _hexadecimal(64)},
    "barred": {"user": _USER},
}
