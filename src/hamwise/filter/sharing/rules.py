"""Decide which reports the site learns from. These are pure functions of the reports.

There are two stages. `offered` looks at one user alone, and bounds what a careless or hostile one can do.
`accepted` looks at all that is known of one sender, so that nobody's wanted mail is shared as spam.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import accumulate

from hamwise.store.reports import Report

AGREEMENT = 3  # users who must report a sender before that outweighs the site's own verdict
# A user's report is not trusted if too many of the reports around it are disputed: more than this share
# of them, and this many more.
NEIGHBOURS, DISPUTED_SHARE, DISPUTED_SLACK = 25, 0.4, 2
# Ham that the site takes for spam is the most useful lesson of all, but also what a user makes who drags all
# of Junk to the inbox. So only this many a day are shared. A judgement.
MAX_DAILY_DISPUTED_HAM = 5

_DAY = 86_400


def is_candidate(label: str, rank: str) -> bool:
    """Say whether a lesson could be shared. Those left out may only repeat the filter's own verdict."""
    return rank == "stated" or (label, rank) == ("ham", "filed")


def offered(reports: list[Report], max_daily: int) -> set[str]:
    """Return the ids of those of one user's reports, given oldest first, that are put to the site."""
    checked = [report for report in reports if report.doubt != "unchecked"]
    distrusted = _among_disputed([report for report in checked if report.label == "spam"])
    counts: Counter[tuple[float, str]] = Counter()
    ids = set()
    for report in checked:
        is_rescue = (report.label, report.doubt) == ("ham", "disputed")
        key = report.time // _DAY, "rescue" if is_rescue else report.label
        counts[key] += 1
        most = min(max_daily, MAX_DAILY_DISPUTED_HAM) if is_rescue else max_daily
        if counts[key] <= most and report.id not in distrusted:
            ids.add(report.id)
    return ids


def accepted(offers: list[Report], wanted_senders: Collection[str]) -> list[bool]:
    """Say for each report on offer whether the site learns it.

    `offers` has all users' offers on some senders. `wanted_senders` are those of whom there is a ham lesson.
    """
    reporters = defaultdict(set)
    for report in offers:
        if report.label == "spam":
            reporters[report.sender].add(report.user)
    return [
        report.label == "ham"
        or (
            report.sender not in wanted_senders
            and (report.doubt == "none" or len(reporters[report.sender]) >= AGREEMENT)
        )
        for report in offers
    ]


def _among_disputed(reports: list[Report]) -> set[str]:
    """Find the reports in a run of mostly disputed ones, as when someone drags the inbox to Junk.

    The few in such a run that the site did not dispute are the good mail that it is least sure of.
    """
    disputed_before = [0, *accumulate(report.doubt == "disputed" for report in reports)]
    found = set()
    for at, report in enumerate(reports):
        start, end = max(0, at - NEIGHBOURS), min(len(reports), at + NEIGHBOURS + 1)
        if disputed_before[end] - disputed_before[start] > DISPUTED_SHARE * (end - start) + DISPUTED_SLACK:
            found.add(report.id)
    return found
