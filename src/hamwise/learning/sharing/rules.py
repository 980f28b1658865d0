"""Decide which reports the site learns from. These are pure functions of the reports.

There are three stages. `doubt_of` notes once what the site makes of a new report. `offered` looks at one
user alone, and bounds what a careless or hostile one can do. `accepted` looks at all that is known of one
sender, so that nobody's wanted mail is shared as spam.

What this cannot do: a site with only a few dozen ham can hardly tell a false report from a true one. And on
a site whose ham is all from another time, true reports with short headers get through, and junk good mail.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import accumulate

from hamwise.engines.calibration import MIN_LESSONS
from hamwise.engines.interface import Evidence
from hamwise.limits import DAY
from hamwise.store.ledger.reports import Doubt, Report
from hamwise.values import Lesson, every_token

# The users who must give a sender the same label before that outweighs the site's doubt. A judgement: on a
# large site two careless users soon coincide.
AGREEMENT = 3
# Spam that the site missed is often ham by its verdict, so the verdict is no test of a report. But it is
# seldom as far on the side of ham as good mail is. The line lies at the first margin plus the second over
# the root of the ham lessons: between new ham and new spam, for sites of 20 to 400 ham of `modern`.
_TYPICAL_HAM, _FOR_FEW_HAM = -0.75, 2.2
_CLEAR_SPAM = 0.5  # a newsletter with this margin is about to be junked anyway; a judgement
# A report is not trusted if, among so many before and after it, more than this share are disputed, and this
# many more. Good mail was disputed nine times in ten, and spam under one in five.
_NEIGHBOURS, _DISPUTED_SHARE, _DISPUTED_SLACK = 25, 0.4, 2
# A site whose ham is from another time or place would learn from any report that today's mail is spam. A
# message is foreign to it if its ham knows less than this share of the order of the message's fields: for
# `modern` spam, the median share was 0.35 on a site of 2003, and 0.71 on one of `modern`. Short headers
# are too alike to tell by.
_FAMILIAR_SHARE, _LEAST_FIELDS = 0.45, 12

_LIST_FIELDS = (">list-unsubscribe", ">list-id")  # as the tokens for the order of the fields end


def is_candidate(label: str, rank: str) -> bool:
    """Say whether a lesson could be shared. Those left out may only repeat the filter's own verdict."""
    return rank == "stated" or (label, rank) == ("ham", "filed")


def doubt_of(lesson: Lesson, margin: float, site: Evidence, *, is_wanted: bool) -> Doubt:
    """Say what speaks against a user's lesson, given the site's margin and counts for its tokens.

    `is_wanted` says that somebody has learned ham from its sender. The answer is `disputed` if the site
    knows better or has no ham to weigh against it, `newsletter` if others may want the message, and `early`
    if the site has too little spam to tell.
    """
    can_tell = min(site.spam_lessons, site.ham_lessons) >= MIN_LESSONS
    if lesson.label == "ham":
        return "disputed" if can_tell and margin > _CLEAR_SPAM else "none"
    order = [token for token in every_token(lesson.groups) if token.startswith("order:")]
    familiar = sum(site.tokens.ham[token] > 0 for token in order)
    is_foreign = len(order) >= _LEAST_FIELDS and familiar < _FAMILIAR_SHARE * len(order)
    is_like_ham = can_tell and margin < _TYPICAL_HAM + _FOR_FEW_HAM / math.sqrt(site.ham_lessons)
    if is_wanted or is_foreign or is_like_ham:
        return "disputed"
    if margin < _CLEAR_SPAM and any(token.endswith(_LIST_FIELDS) for token in order):
        return "newsletter"
    return "none" if can_tell else "early"


def offered(reports: list[Report], max_daily: int) -> set[str]:
    """Return the ids of those of one user's reports, given oldest first, that are put to the site.

    Of each day's ham these are the first `max_daily`. A day with more spam than that offers none, because
    it is more likely a folder that was dragged to Junk than so many decisions.
    """
    checked = [report for report in reports if report.doubt != "unchecked"]
    spam = [report for report in checked if report.label == "spam"]
    spam_by_day = Counter(r.time // DAY for r in reports if (r.label, r.rank) == ("spam", "stated"))
    ids = {report.id for report in spam if spam_by_day[report.time // DAY] <= max_daily}
    ids -= _among_disputed(spam)
    ham_by_day: Counter[float] = Counter()
    for report in checked:
        if report.label == "ham" and ham_by_day[report.time // DAY] < max_daily:
            ham_by_day[report.time // DAY] += 1
            ids.add(report.id)
    return ids


def accepted(offers: list[Report], wanted_senders: Collection[str]) -> list[bool]:
    """Say for each report on offer whether the site learns it.

    `offers` has all users' offers on some senders. `wanted_senders` are those of whom there is a ham lesson.
    """
    users = defaultdict(set)
    for report in offers:
        users[report.sender, report.label].add(report.user)
    return [
        not (report.label == "spam" and report.sender in wanted_senders)
        and (report.doubt in ("none", "early") or len(users[report.sender, report.label]) >= AGREEMENT)
        for report in offers
    ]


def _among_disputed(reports: list[Report]) -> set[str]:
    """Find the reports in a run of mostly disputed ones, as when someone junks the inbox bit by bit.

    The few in such a run that the site did not dispute are the good mail that it is least sure of.
    """
    disputed = [0, *accumulate(report.doubt == "disputed" for report in reports)]
    judged = [0, *accumulate(report.doubt in ("disputed", "none") for report in reports)]
    found = set()
    for at, report in enumerate(reports):
        start, end = max(0, at - _NEIGHBOURS), min(len(reports), at + _NEIGHBOURS + 1)
        if (
            disputed[end] - disputed[start]
            > _DISPUTED_SHARE * (judged[end] - judged[start]) + _DISPUTED_SLACK
        ):
            found.add(report.id)
    return found
