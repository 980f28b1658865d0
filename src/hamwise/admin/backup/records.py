"""The records of an export, to and from JSON objects. `docs/administration.md` describes the format."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from hamwise.errors import InputError
from hamwise.mail.addresses import address_of, folded
from hamwise.mail.domains import domain_of
from hamwise.settings.rules import Rule
from hamwise.store.access_keys import AccessKey
from hamwise.values import LABELS, LIST_KINDS, RANKS, Lesson, Listed, every_token

# These belong to the format, so they stay put when the tokenizer's own, lower limits move.
MAX_LESSON_TOKENS = 20_000
MAX_TOKEN_CHARS = 200
MAX_TEXT_CHARS = 960  # a name or a note; normalising a name of 320 characters can make it three times as long
_LATEST = 32_503_680_000  # the year 3000


class Taught(NamedTuple):
    user: str
    lesson: Lesson


Record = Taught | Listed | AccessKey


def user_of(record: Record) -> str:
    return record.owner if isinstance(record, AccessKey) else record.user


def to_object(record: Record) -> dict[str, object]:
    if isinstance(record, Taught):
        fields = record.lesson._asdict()
        fields["tokens"] = fields.pop("groups")
        return {"type": "lesson", "user": record.user, **fields}
    if isinstance(record, Listed):
        return {"type": "sender", **record._asdict()}
    return {
        "type": "access_token",
        "user": record.owner,
        "digest": record.digest,
        "note": record.note,
        "time": record.time,
    }


def from_object(found: Mapping[str, Any]) -> Record:
    """Raises `InputError`, with the end of a sentence, unless every field is right."""
    kind = found.get("type")
    if not isinstance(kind, str) or kind not in _FIELDS:
        raise InputError(f"`type` must be one of {', '.join(_FIELDS)}, end")
    rules = _FIELDS[kind]
    if kind == "lesson":
        found = {**Lesson._field_defaults, **found}  # format 1 has none of these
    if unknown := found.keys() - rules.keys() - {"type"}:
        raise InputError(f"{min(unknown)[:40]!r} is not a field of the type `{kind}`")
    for name, rule in rules.items():
        if name not in found:
            raise InputError(f"`{name}` is missing")
        if not rule.holds(found[name]):
            raise InputError(f"`{name}` must be {rule.wanted}")
    fields: dict[str, Any] = {name: found[name] for name in rules} | {"time": float(found["time"])}
    if kind == "sender":
        if found["unverified"] and found["kind"] == "block":
            raise InputError("`unverified` must be false on the block list")
        return Listed(**fields)
    user = fields.pop("user")
    if kind == "access_token":
        return AccessKey(owner=user, **fields)
    return Taught(user, Lesson(groups=tuple(map(tuple, fields.pop("tokens"))), **fields))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_TEXT_CHARS and _is_safe(value)


def _is_safe(text: str) -> bool:
    """Not `isprintable` alone, which rejects the letters that a later Python has come to know."""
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


def _digest(digits: int) -> Rule:
    pattern = re.compile(f"[0-9a-f]{{{digits}}}")
    return Rule(
        lambda v: isinstance(v, str) and pattern.fullmatch(v), f"{digits} hexadecimal digits, 0-9 a-f"
    )


_FLAG = Rule(lambda value: type(value) is bool, "true or false")
_VERSION = Rule(lambda value: type(value) is int and 0 <= value < 2**31, "a whole number")
_TURN = Rule(lambda value: type(value) is int and 0 <= value < 2**53, "a whole number")
_COMMON = {
    "user": Rule(lambda user: _is_text(user) and user == folded(user), 'a name in lower case and NFC, or ""'),
    "time": Rule(lambda time: type(time) in (int, float) and 0 <= time < _LATEST, "seconds since 1970"),
}
_FIELDS = {
    "lesson": {
        **_COMMON,
        "id": _digest(32),
        "label": _one_of(LABELS),
        "rank": _one_of(RANKS),
        "correction": _FLAG,
        "digest_version": _VERSION,
        "tokenizer_version": _VERSION,
        "turn": _TURN,
        "earlier_turn": Rule(lambda value: value is None or _TURN.holds(value), "a whole number, or null"),
        "confirmed": _FLAG,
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
        "digest": _digest(64),
        "note": Rule(_is_text, f"printable text of at most {MAX_TEXT_CHARS} characters"),
    },
}
