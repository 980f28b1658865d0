"""Show what became of each user's reports, and keep a user's reports from the others."""

from collections import Counter
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.filter.core import Filter
from hamwise.learning.sharing.agreement import users_needed
from hamwise.learning.sharing.reconcile import LEAST_HAM, catch_up, within_daily_bound
from hamwise.store import Model
from hamwise.store.ledger import owners, reports
from hamwise.values import SITE, Change

# Why a report stops no copies: the key in JSON, and the words for a person.
REASONS = {
    "off": "sharing is off",
    "barred": "the user is barred",
    "busy_day": "reported on a day with more than `users.max_daily_shares`",
    "old": "pushed out by the user's later reports",
    "kept_sender": "from a sender whose mail someone has kept",
    "no_fingerprint": "too short, or made from a template, as bounces and invitations are",
}


class Contribution(NamedTuple):
    """What became of the spam that one user has marked."""

    user: str
    spam: int  # reports that count for others, in either of the next two ways
    copies: int  # those that stop copies
    learned: int  # those that the site's weights have learned
    held: int  # those that count only for the user
    reasons: dict[str, int]  # those that stop no copies, by the keys of `REASONS`
    barred: bool


def listed(spam_filter: Filter) -> list[Contribution]:
    """Return the contribution of everyone who has marked spam or is barred, in alphabetical order."""
    bring_up_to_date(spam_filter)
    with spam_filter.store.reading() as sql:
        learned, barred = set(reports.shared_lessons(sql, Model(sql, SITE).id)), reports.barred(sql)
        found = [
            _contribution(spam_filter, Model(sql, user), learned, is_barred=user in barred)
            for user in owners.model_names(sql)
            if user != SITE
        ]
    return [row for row in found if row.spam or row.held or row.barred]


def condition_for_learning(spam_filter: Filter) -> str:
    """Say in a sentence what a report needs before the site's weights learn it."""
    with spam_filter.store.reading() as sql:
        if Model(sql, SITE).ham_lessons < LEAST_HAM:
            return f"The site learns no report until it has been taught {LEAST_HAM} ham of its own."
        needed = users_needed(reports.count_users(sql))
    return f"The site learns a report once {needed} users have reported spam like it."


def set_barred(spam_filter: Filter, name: str, *, barred: bool) -> tuple[Contribution, Contribution]:
    """Keep a user's reports from the others, or let them count again. Return the before and the after."""
    user = spam_filter.for_user(name).user
    before = _of(spam_filter, user)
    with spam_filter.store.writing(SITE) as sql:
        if user == SITE or not Model(sql, user).id:
            raise InputError(f"There is no user {name!r} with lessons. `hamwise users shared` lists them.")
        reports.set_barred(sql, user, barred=barred)
    return before, _of(spam_filter, user)


def bring_up_to_date(spam_filter: Filter) -> None:
    """Make the reports, and the site's lessons and weights, follow from the users' ledgers as they are."""
    if catch_up(spam_filter.store, spam_filter.settings):
        spam_filter.refits.after_change(SITE, Change(), spam_filter.on_refit)


def _contribution(spam_filter: Filter, layer: Model, learned: set[str], *, is_barred: bool) -> Contribution:
    settings = spam_filter.settings.users
    marked = reports.marked_as_spam(layer.sql, layer.id)
    counted = reports.owned(layer.sql, layer.name)
    reasons: Counter[str] = Counter()
    if is_barred or not (settings.share_reports and settings.layers):
        reasons["barred" if is_barred else "off"] = len(marked)
    else:
        within = len(within_daily_bound(marked, settings.max_daily_shares))
        reasons.update(busy_day=len(marked) - within, old=within - len(counted))
    reasons.update("kept_sender" for report in counted if report.is_sender_kept)
    reasons.update("no_fingerprint" for report in counted if not (report.is_sender_kept or report.hashes))
    copies = {report.id for report in counted if report.hashes and not report.is_sender_kept}
    taught = learned.intersection(report.id for report in counted)
    shared = len(copies | taught)
    return Contribution(
        layer.name, shared, len(copies), len(taught), len(marked) - shared, dict(+reasons), is_barred
    )


def _of(spam_filter: Filter, user: str) -> Contribution:
    nothing = Contribution(user, 0, 0, 0, 0, {}, barred=False)
    return next((found for found in listed(spam_filter) if found.user == user), nothing)
