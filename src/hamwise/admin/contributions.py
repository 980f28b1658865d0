"""Show what each user's reports have taught the site, and take that back."""

from collections import Counter, defaultdict
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.filter.core import Filter
from hamwise.learning.sharing.reconcile import catch_up
from hamwise.learning.sharing.rules import is_candidate
from hamwise.store import Model
from hamwise.store.ledger import reports
from hamwise.store.ledger.reports import Reporter
from hamwise.values import SITE, Change


class Contribution(NamedTuple):
    """How many of one user's lessons the site has learned too."""

    user: str
    spam: int = 0
    ham: int = 0
    held: int = 0  # lessons of a kind that is shared, which the rules or the administrator have kept back
    barred: bool = False


def listed(spam_filter: Filter) -> list[Contribution]:
    """Return every reporter's contribution, in alphabetical order."""
    bring_up_to_date(spam_filter)
    with spam_filter.store.reading() as sql:
        tallies, barred = reports.tallies(sql), reports.barred(sql)
    counts: dict[str, Counter[str]] = defaultdict(Counter, {user: Counter() for user in barred})
    for user, label, rank, state, count in tallies:
        if is_candidate(label, rank):
            counts[user][label if state == "shared" else "held"] += count
    return [Contribution(user, **counts[user], barred=user in barred) for user in sorted(counts)]


def set_barred(spam_filter: Filter, name: str, *, barred: bool) -> tuple[Contribution, Contribution]:
    """Keep a user's reports from the site, or let them count again. Return the before and the after."""
    user = spam_filter.for_user(name).user
    before = _of(spam_filter, user)
    with spam_filter.store.writing(SITE) as sql:
        if user == SITE or not Model(sql, user).id:
            raise InputError(f"There is no user {name!r} with lessons. `hamwise users shared` lists them.")
        reports.put_reporter(sql, Reporter(user, barred=barred))
    return before, _of(spam_filter, user)


def bring_up_to_date(spam_filter: Filter) -> None:
    """Make the site's shared lessons and its weights follow from the users' ledgers as they are now."""
    if catch_up(spam_filter.store, spam_filter.settings):
        spam_filter.refits.after_change(SITE, Change(), spam_filter.on_refit)


def _of(spam_filter: Filter, user: str) -> Contribution:
    return next((found for found in listed(spam_filter) if found.user == user), Contribution(user))
