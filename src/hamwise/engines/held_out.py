"""Score each lesson as if it came from a stranger, and find the labels that the other lessons contradict.

The lessons are parted into folds by sender, and each fold is scored by a quick fit of the others. Folds
that are drawn at random would let a sender's other mail vouch for each message, and lose several times as
much ham. The constants were chosen on four corpora, with and without spam mixed into the ham.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hamwise.engines import arow
from hamwise.engines.arow import Example
from hamwise.engines.calibration import (
    MIN_LESSONS,
    Calibration,
    calibrated,
    layer_lean,
    own_ham_share,
    quantile,
)
from hamwise.engines.margin import discount, margin_of, overruling

_FOLDS = ((1000, 5), (2500, 3))  # folds for ledgers up to each size. A larger one has two, to keep it quick
_MOST_ROUNDS = 3  # of scoring. Wrong labels vouch for each other, so more show once the first are left out
_ONE_ROUND_FROM = 2500  # lessons, unless the first round finds more wrong labels than are usual
_USUAL_SUSPECTS = 0.01  # the share of truly good mail that looks like spam to the other lessons
_MOST_SUSPECTS = 0.1  # of a class
_HAM_SPREADS = 2.0  # a suspect ham is this many standard deviations above the usual ham,
_SPAM_QUANTILE = 0.1  # and above this share of the spam
_ONE_SENDERS_SHARE = 0.01  # of a class is the most that is scored of one address, or a feed is the whole tail
_LARGE_DOMAIN = 0.25  # of a class; held out whole, it would leave too little to learn from. A judgement
_REGULAR_SENDER = 3  # an address with so many lessons under one label is not filed there by accident
# Good mail that is left out by mistake teaches nothing, so its like scores higher. The spam cut-off makes up
# for that by this much. The more are left out, the likelier that they are spam, and the less is added.
_SAFETY = 0.1


class Case(NamedTuple):
    """A lesson, with what this module must know about it."""

    example: Example
    domain: str  # the lessons of one domain are held out together
    address: str
    is_stated: bool  # it counts even if it is a suspect
    is_confirmed: bool = False  # it has been a suspect, and a person has settled it
    site_margin: float | None = 0.0  # for a user's lesson. None if the lesson is not to be scored


class Findings(NamedTuple):
    calibration: Calibration
    suspects: dict[str, float]  # by id, the held-out score
    set_aside: set[str]  # the suspects that do not count


def examine(
    cases: Sequence[Case],
    borrowed: Sequence[Example],
    tokens: int,
    site_lessons: tuple[int, int],
    tick: Callable[[], object],
) -> Findings:
    """Calibrate a model, and find its suspects. The cases are in order of id, with numbered tokens.

    For a user's layer, `borrowed` are the site's lessons that it rehearses, and `site_lessons` counts the
    site's spam and ham.
    """
    spam = sum(case.example.sign > 0 for case in cases)
    if len(cases) - spam < MIN_LESSONS or spam + site_lessons[0] < MIN_LESSONS:
        return Findings(Calibration(), {}, set())
    cases = list(_thinned(_with_large_domains_split(cases)))
    folds = _folds(cases)
    set_aside: set[str] = set()
    for round_number in range(1, _MOST_ROUNDS + 1):
        scored = [
            pair
            for fold in sorted(set(folds.values()))
            for pair in _score_fold(cases, folds, fold, set_aside, borrowed, tokens, site_lessons, tick)
        ]
        suspects = _suspects(scored)
        found = {case.example.id for case, _ in suspects if not case.is_stated}
        is_few = len(found ^ set_aside) <= _USUAL_SUSPECTS * len(cases) * (len(cases) > _ONE_ROUND_FROM)
        if is_few or round_number == _MOST_ROUNDS:
            break
        set_aside = found
    return Findings(_calibration(scored, found), {case.example.id: score for case, score in suspects}, found)


def _with_large_domains_split(cases: Sequence[Case]) -> list[Case]:
    """Hold out by address where one domain, such as the user's own firm's, is much of a class."""
    sizes = Counter(case.example.sign for case in cases)
    sent = Counter((case.domain, case.example.sign) for case in cases)
    large = {
        domain
        for (domain, sign), count in sent.items()
        if count > max(MIN_LESSONS, _LARGE_DOMAIN * sizes[sign])
    }
    return [case._replace(domain=case.address) if case.domain in large else case for case in cases]


def _thinned(cases: Sequence[Case]) -> Iterator[Case]:
    """Mark the lessons of a prolific sender, past its share, as not to be scored. They are still taught."""
    sizes = Counter(case.example.sign for case in cases)
    seen: Counter[tuple[str, float]] = Counter()
    for case in cases:
        sign = case.example.sign
        seen[case.address, sign] += bool(case.address)
        is_surplus = seen[case.address, sign] > max(_REGULAR_SENDER, _ONE_SENDERS_SHARE * sizes[sign])
        yield case._replace(site_margin=None) if is_surplus else case


def _folds(cases: Sequence[Case]) -> dict[str, int]:
    """Deal the domains to folds, the largest first, so that each fold gets its share of both classes."""
    count = next((folds for size, folds in _FOLDS if len(cases) <= size), 2)
    sizes: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for case in cases:
        sizes[case.domain][case.example.sign > 0] += 1
    ham_load, spam_load, folds = [0] * count, [0] * count, {}
    for domain, (ham, spam) in sorted(sizes.items(), key=lambda item: -sum(item[1])):
        load = spam_load if spam else ham_load
        fold = folds[domain] = load.index(min(load))
        ham_load[fold] += ham
        spam_load[fold] += spam
    return folds


def _score_fold(
    cases: Sequence[Case],
    folds: dict[str, int],
    fold: int,
    set_aside: set[str],
    borrowed: Sequence[Example],
    tokens: int,
    site_lessons: tuple[int, int],
    tick: Callable[[], object],
) -> list[tuple[Case, float]]:
    """Fit the other folds in one pass, which ranks nearly as well as a full fit, and score this one."""
    taught = [c.example for c in cases if folds[c.domain] != fold and c.example.id not in set_aside]
    spam = sum(example.sign > 0 for example in taught)
    shift = layer_lean(site_lessons, (spam, len(taught) - spam))
    own_share = own_ham_share(site_lessons[1], len(taught) - spam)
    weights = arow.Weights([0.0] * tokens, [1.0] * tokens)
    for example in sorted([*taught, *borrowed]) if borrowed else taught:
        arow.teach(weights, example, None)
        tick()
    scored = []
    for case in cases:
        if folds[case.domain] == fold and case.site_margin is not None:
            margin = margin_of(arow.gather(weights.mean, case.example.groups), case.example.inputs)
            own = margin.tokens + margin.clue_limit if any(site_lessons) else sum(margin)
            own += discount(own, own_share)
            scored.append((case, own + case.site_margin + overruling(case.site_margin, own) + shift))
    return scored


def _by_class(scored: list[tuple[Case, float]]) -> tuple[list[float], list[float]]:
    spam = sorted(score for case, score in scored if case.example.sign > 0)
    return spam, sorted(score for case, score in scored if case.example.sign < 0)


def _suspects(scored: list[tuple[Case, float]]) -> list[tuple[Case, float]]:
    """Pick the lessons whose scores are unusual for their own class, and usual for the other."""
    spam, ham = _by_class(scored)
    if min(len(spam), len(ham)) < MIN_LESSONS or quantile(spam, 0.5) <= quantile(ham, 0.8):
        return []  # the other lessons cannot tell the classes apart
    usual_ham = quantile(ham, 0.5)
    deviation = (quantile(ham, 0.8) - quantile(ham, 0.2)) / 1.68  # as for a normal distribution
    highest_ham = max(
        usual_ham + _HAM_SPREADS * deviation,
        quantile(spam, _SPAM_QUANTILE),
        quantile(ham, 1 - _MOST_SUSPECTS),
    )
    lowest_spam = min(usual_ham, quantile(spam, _MOST_SUSPECTS))
    sent = Counter((case.address, case.example.sign) for case, _ in scored if case.address)
    return [
        (case, score)
        for case, score in scored
        if (score < lowest_spam if case.example.sign > 0 else score > highest_ham)
        and not case.is_confirmed
        and sent[case.address, case.example.sign] < _REGULAR_SENDER
    ]


def _calibration(scored: list[tuple[Case, float]], set_aside: set[str]) -> Calibration:
    """Calibrate on the lessons that count, and on the mildest of the ham that does not, as it may be ham."""
    spam, ham = _by_class([pair for pair in scored if pair[0].example.id not in set_aside])
    _, doubted = _by_class([pair for pair in scored if pair[0].example.id in set_aside])
    all_ham = len(ham) + len(doubted)
    ham += doubted[: round(_USUAL_SUSPECTS * all_ham)]
    if len(ham) < MIN_LESSONS:
        return Calibration()
    safety = _SAFETY * max(0.0, 1 - len(doubted) / (_MOST_SUSPECTS * all_ham)) if doubted else 0.0
    return calibrated(spam, ham, safety)
