"""Change and show the sender lists of a filter's user, or of the site."""

import time
from collections.abc import Iterable

from hamwise.errors import InputError
from hamwise.filter.core import Filter
from hamwise.mail.addresses import address_of, domain_of
from hamwise.store import senders
from hamwise.values import LIST_KINDS, Listed, ListKind

MAX_ENTRIES = 100_000  # on both lists of one user; a large address book has a few thousand

# Anyone can get an address at these, and their mail passes every check.
_FREE_MAIL = frozenset(
    {"gmail.com", "googlemail.com", "outlook.com", "hotmail.com", "live.com", "msn.com", "yahoo.com"}
    | {"ymail.com", "aol.com", "icloud.com", "me.com", "proton.me", "protonmail.com", "gmx.com", "gmx.de"}
    | {"gmx.net", "web.de", "mail.com", "mail.ru", "yandex.ru", "yandex.com", "qq.com", "163.com", "126.com"}
    | {"hotmail.co.uk", "hotmail.fr", "yahoo.co.uk", "yahoo.co.jp", "naver.com", "fastmail.com", "tuta.com"}
)


def add(
    spam_filter: Filter, kind: ListKind, entries: Iterable[str], *, unverified: bool = False
) -> list[Listed]:
    """Returns the entries as they now stand. One that was on the other list moves. All are added, or none."""
    if unverified and kind != "allow":
        raise InputError("Only an allowed sender can be unverified.")
    added = [
        Listed(spam_filter.user, entry, kind, unverified, time.time()) for entry in _spelt(kind, entries)
    ]
    for listed in added:
        if kind == "allow" and is_shared(listed.entry):
            raise InputError(
                f"Anyone can get an address under {listed.entry}. Allow the sender's own address instead."
            )
    with spam_filter.store.writing(spam_filter.user) as transaction:
        senders.put(transaction, added)
        check_size(senders.size(transaction, spam_filter.user))
    return added


def remove(spam_filter: Filter, kind: ListKind, entries: Iterable[str]) -> list[Listed]:
    """Returns those that were on the list."""
    spelt, user = _spelt(kind, entries), spam_filter.user
    with spam_filter.store.writing(user) as transaction:
        found = senders.matching(transaction, user, spelt)
        removed = sorted(listed for listed in found if (listed.user, listed.kind) == (user, kind))
        senders.delete(transaction, removed)
    return removed


def entries(spam_filter: Filter, kind: ListKind) -> list[Listed]:
    """In alphabetical order. A user's do not include the site's."""
    with spam_filter.store.reading() as transaction:
        return [listed for listed in senders.owned(transaction, spam_filter.user) if listed.kind == kind]


def check_size(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(f"The lists hold at most {MAX_ENTRIES:,} entries. Remove some, or list domains.")


def entry_of(text: str) -> str:
    """An address or a domain as the lists spell it; "" if it is neither."""
    text = text.strip().rstrip(",;")
    if text.endswith(">"):  # as copied from a mail program: Ann <ann@example.org>
        text = text[text.find("<") + 1 : -1]
    text = text.removeprefix("mailto:").removeprefix("*@").removeprefix("@")
    text = text.removeprefix("*.").removeprefix(".")
    if "@" in text:
        return "" if "*" in text else address_of(text)
    return domain if "." in (domain := domain_of(text)) else ""


def is_shared(entry: str) -> bool:
    """Whether it is a domain under which anyone can get an address."""
    from hamwise.filter.sender_lists.auth_results import registrable

    return "@" not in entry and (entry in _FREE_MAIL or registrable(entry) is None)


def _spelt(kind: ListKind, entries: Iterable[str]) -> list[str]:
    if kind not in LIST_KINDS:
        raise InputError(f'The list is "allow" or "block", not {kind!r}.')
    spelt = {text: entry_of(text) for text in entries}
    for text, entry in spelt.items():
        if not entry and text.startswith((".", "*.")):
            raise InputError(f"{text[:80]!r} is not a domain (example.org). Top-level ones cannot be listed.")
        if not entry:
            raise InputError(
                f"{text[:80]!r} is neither an address (ann@example.org) nor a domain (example.org)."
            )
    return list(dict.fromkeys(spelt.values()))
