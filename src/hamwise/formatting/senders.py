"""Senders, subjects and ids, shortened for a list. Any name can be forged, so the domain is always shown."""

import re

_NAME_CHARS, _LOCAL_CHARS, _ADDRESSES = 40, 30, 3  # so that a sender fits in a line
ID_CHARS = 8  # shown of an id; among 100,000 messages, one shares that many with another once in 40,000 times


def is_id(word: str) -> bool:
    """Say whether a word could be a message's id, or as much of one as lists show."""
    return bool(re.fullmatch(f"[0-9a-f]{{{ID_CHARS},32}}", word))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def short_name(name: str | None) -> str:
    return shortened(name or "", _NAME_CHARS)


def short_addresses(senders: list[str] | tuple[str, ...]) -> str:
    """Join the first few addresses, each cut before its @ if it is long."""
    shown = []
    for sender in senders[:_ADDRESSES]:
        local, at, domain = sender.rpartition("@") if "@" in sender else (sender, "", "")
        shown.append(shortened(local, _LOCAL_CHARS) + at + domain)
    more = f" and {len(senders) - _ADDRESSES} more" if len(senders) > _ADDRESSES else ""
    return ", ".join(shown) + more


def sender_line(name: str | None, senders: list[str] | tuple[str, ...]) -> str:
    """Write `Ann Lee <ann@example.org>`, or as much of that as the message had."""
    name, addresses = short_name(name), short_addresses(senders)
    return f"{name} <{addresses}>" if name and addresses else name or addresses or "No sender"


def subject_line(subject: str) -> str:
    return subject.strip() or "(no subject)"
