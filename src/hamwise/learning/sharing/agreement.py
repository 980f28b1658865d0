"""Work out what the site's weights may learn from users' reports. This is a pure function of the reports.

Users seldom report the same message, so they agree on tokens: a token is agreed once enough users have each
reported a message that has it. A report is learned if enough of what sets it apart from ordinary mail is
agreed, and then only its agreed tokens are. So fewer users than that can teach the site nothing, and no word
or address that only they have reported can show in anyone else's verdict.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from hamwise.values import Lesson, every_token
from hamwise.world.starter import starter_ham
from hamwise.world.traits import traits_of

_LEAST_USERS = 3  # two careless users soon coincide
# The share of a report's tokens that must be both agreed and unusual. At 0.02, some letters that one user
# had junked got through by chance. Bulk mail, and mail with a sign of spam, need less: at 0.03 most true
# reports were held back, and the other users gained next to nothing.
_AGREED_SHARE, _AGREED_SHARE_OF_BULK = 0.03, 0.005
_USUAL_SHARE = 0.01  # a token in more of the site's ham than this says nothing of what users agree on


class _Candidate(NamedTuple):
    user: str
    lesson: Lesson
    tokens: list[str]
    unusual: set[str]
    least_agreed: float  # of its unusual tokens


def users_needed(users: int) -> int:
    """Return how many of a site's users must agree: 3, or 4 from 16 users, and one more at each doubling."""
    return max(_LEAST_USERS, users.bit_length() - 1)


def usual_tokens(ham_counts: Mapping[str, int], ham_lessons: int, *, with_starter: bool) -> set[str]:
    """Return the tokens of ordinary mail, given how many of the site's ham have each token.

    Those of the starter ham count too, or on a site that has no letters, any letter would be unusual.
    """
    usual = {token for token, count in ham_counts.items() if count > _USUAL_SHARE * ham_lessons}
    starter = starter_ham().values() if with_starter else ()
    return usual.union(*(group for of_kind in starter for _, groups in of_kind for group in groups))


def agreed_lessons(reported: list[tuple[str, Lesson]], needed: int, usual: set[str]) -> list[Lesson]:
    """Return the lessons, given with their users, that `needed` users agree on, cut to the agreed tokens."""
    candidates = []
    for user, lesson in reported:
        tokens = every_token(lesson.groups)
        traits = traits_of(lesson.groups)
        is_bulk = traits and (traits.signs or traits.kind == "newsletter")
        share = _AGREED_SHARE_OF_BULK if is_bulk else _AGREED_SHARE
        candidates.append(_Candidate(user, lesson, tokens, set(tokens) - usual, share * len(tokens)))
    while True:  # a report that drops out no longer supports the others
        agreed = _agreed_tokens(candidates, needed)
        left = [it for it in candidates if len(it.unusual & agreed) > it.least_agreed]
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
