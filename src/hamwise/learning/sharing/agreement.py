"""Work out what the site's weights may learn from users' reports. This is a pure function of the reports.

Users seldom report the same message, so they agree on tokens: a token is agreed once enough users have each
reported a message that has it. A report is learned if enough of what sets it apart from the site's ham is
agreed, and then only its agreed tokens are. So fewer users than that can teach the site nothing, and no word
or address that only they have reported can show in anyone else's verdict.

What this cannot do: if the site has no ham of some kind, users' true reports make that kind look like spam.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from hamwise.values import Lesson, every_token

_LEAST_USERS = 3  # two careless users soon coincide
# The share of a report's unusual tokens that must be agreed. Common words are agreed by chance, and with
# 0.05, letters that one user had junked got through on them. From 0.1 to 0.2 the others gained the same.
_AGREED_SHARE = 0.2
_USUAL_SHARE = 0.01  # a token in more of the site's ham than this says nothing of what users agree on


class _Candidate(NamedTuple):
    user: str
    lesson: Lesson
    tokens: list[str]
    unusual: set[str]


def users_needed(users: int) -> int:
    """Return how many of a site's users must agree: 3, or 4 from 16 users, and one more at each doubling."""
    return max(_LEAST_USERS, users.bit_length() - 1)


def agreed_lessons(
    reported: list[tuple[str, Lesson]], needed: int, ham_counts: Mapping[str, int], ham_lessons: int
) -> list[Lesson]:
    """Return the reported lessons that `needed` users agree on, each cut down to its agreed tokens.

    `reported` has each lesson with its user. `ham_counts` says how many of the site's ham have each token.
    """
    usual = {token for token, count in ham_counts.items() if count > _USUAL_SHARE * ham_lessons}
    candidates = []
    for user, lesson in reported:
        tokens = every_token(lesson.groups)
        candidates.append(_Candidate(user, lesson, tokens, set(tokens) - usual))
    while True:  # a report that drops out no longer supports the others
        agreed = _agreed_tokens(candidates, needed)
        left = [it for it in candidates if len(it.unusual & agreed) > _AGREED_SHARE * len(it.unusual)]
        if len(left) == len(candidates):
            return [_cut(it.lesson, agreed) for it in left]
        candidates = left


def _agreed_tokens(candidates: list[_Candidate], needed: int) -> set[str]:
    by_user: dict[str, set[str]] = defaultdict(set)
    for candidate in candidates:
        by_user[candidate.user].update(candidate.tokens)
    return {token for token, users in Counter(every_token(by_user.values())).items() if users >= needed}


def _cut(lesson: Lesson, agreed: set[str]) -> Lesson:
    """Make the site's lesson from a user's. Its sender and subject, and its turn, are left behind."""
    groups = tuple(tuple(filter(agreed.__contains__, group)) for group in lesson.groups)
    return Lesson(
        lesson.id,
        "spam",
        "shared",
        lesson.time,
        False,
        lesson.digest_version,
        lesson.tokenizer_version,
        groups,
    )
