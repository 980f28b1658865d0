"""Show and erase the record of whom a filter's user has written to."""

from typing import NamedTuple

from hamwise.filter.core import Filter
from hamwise.store.ledger import correspondents


class Summary(NamedTuple):
    addresses: dict[str, float]  # when each was last written to, the latest first
    messages: int  # sent messages whose answers are recognised


def summary(spam_filter: Filter) -> Summary:
    latest: dict[str, float] = {}
    with spam_filter.store.reading() as sql:
        for found in correspondents.of_user(sql, spam_filter.user):
            latest.setdefault(found.entry, found.time)
    addresses = {entry: time for entry, time in latest.items() if "@" in entry}
    return Summary(addresses, len(latest) - len(addresses))


def remove(spam_filter: Filter, addresses: list[str]) -> set[str]:
    """Take addresses out of the record, and return those that were in it."""
    with spam_filter.store.writing(spam_filter.user) as sql:
        return correspondents.delete(sql, spam_filter.user, [*filter(str.isprintable, addresses)])


def clear(spam_filter: Filter) -> int:
    """Erase the whole record, and return how many addresses and ids it had."""
    with spam_filter.store.writing(spam_filter.user) as sql:
        entries = [found.entry for found in correspondents.of_user(sql, spam_filter.user)]
        removed = correspondents.delete(sql, spam_filter.user, entries)
    spam_filter.store.scrub()
    return len(removed)
