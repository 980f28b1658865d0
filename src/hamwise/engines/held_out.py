"""Score each lesson as if it came from a stranger, and find the labels that the other lessons contradict.

The lessons are parted into folds by sender, and each fold is scored by a quick fit of the others. Folds
that are drawn at random would let a sender's other mail vouch for each message, and lose several times as
much ham. The constants were chosen on four corpora, with and without spam mixed into the ham.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from hamwise.engines import arow, cutoffs, suspects
from hamwise.engines.arow import Example
from hamwise.engines.calibration import (
    MIN_LESSONS,
    SIGN,
    SLOPE,
    Calibration,
    combined,
    layer_lean,
    own_ham_share,
    with_spam_scores,
    with_tail,
)
from hamwise.engines.margin import layer_correction, margin_of
from hamwise.engines.suspects import Scored
from hamwise.values import KINDS, Traits

_FOLDS = ((1000, 5), (2500, 3))  # folds for ledgers up to each size. A larger one has two, to keep it quick
_MOST_ROUNDS = 3  # of scoring. Wrong labels vouch for each other, so more show once the first are left out
_ONE_SENDERS_SHARE = 0.01  # of a class is the most that counts of one address, or a feed is the whole tail
# Good mail that is set aside by mistake teaches nothing, so its like scores higher, and the tail is raised by
# up to this much. The more is set aside, the likelier that it is spam.
_FOR_SET_ASIDE = 0.2
_LARGE_DOMAIN = 0.25  # of a class; held out whole, it would leave too little to learn from


class Case(NamedTuple):
    """A lesson, with what this module must know about it."""

    example: Example
    domain: str  # the lessons of one domain are held out together
    address: str
    is_stated: bool  # it counts even if it is a suspect
    is_settled: bool = False  # it cannot be a suspect
    traits: Traits | None = None
    copy_keys: Sequence[Hashable] = ()  # a near copy has at least one of them too
    site_margin: float = 0.0  # for a user's lesson
    counts: bool = True  # as evidence. Any lesson is taught, but only these are counted and scored


class Findings(NamedTuple):
    calibration: Calibration
    suspects: dict[str, float]  # by id, the held-out score
    set_aside: set[str]  # the suspects that do not count


def distinct(cases: Sequence[Case]) -> list[Case]:
    """Mark near copies, and the lessons of a prolific sender past its share, as no further evidence."""
    first_domains: dict[tuple[float, Hashable], str] = {}
    unique = []
    for case in cases:
        keys = [(case.example.sign, key) for key in case.copy_keys]
        if domain := next(filter(None, map(first_domains.get, keys)), None):
            case = case._replace(domain=domain, address="", counts=False)  # it is held out with the first
        first_domains.update(dict.fromkeys(keys, case.domain))
        unique.append(case)
    sizes = Counter(case.example.sign for case in unique if case.counts)
    sent: Counter[tuple[str, float]] = Counter()
    for at, case in enumerate(unique):
        sign = case.example.sign
        sent[case.address, sign] += bool(case.address)
        if sent[case.address, sign] > max(suspects.REGULAR_SENDER, _ONE_SENDERS_SHARE * sizes[sign]):
            unique[at] = case._replace(counts=False)
    return unique


def counted(cases: Sequence[Case], borrowed: Sequence[Example] = ()) -> Calibration:
    """Return a calibration that has only its counts."""
    spam, ham = ([case for case in cases if case.example.sign == sign] for sign in (1, -1))
    of_spam, of_ham = ([case.traits for case in some if case.counts] for some in (spam, ham))
    spam_kinds = Counter(traits.kind for traits in of_spam if traits)
    kinds = Counter(traits.kind for traits in of_ham if traits)
    recent_kinds = Counter(traits.kind for traits in of_ham if traits and traits.is_recent)
    return Calibration(
        *(len(spam), len(ham), len(of_spam), len(of_ham)),
        recent_spam=sum(traits.is_recent for traits in of_spam if traits),
        starter=sum(example.goal > 0 for example in borrowed),
        spam_by_kind=tuple(spam_kinds[kind] for kind in KINDS),
        ham_by_kind=tuple(kinds[kind] for kind in KINDS),
        recent_ham_by_kind=tuple(recent_kinds[kind] for kind in KINDS),
    )


def examine(
    cases: Sequence[Case],
    borrowed: Sequence[Example],
    tokens: int,
    site: Calibration | None,
    tick: Callable[[], object],
) -> Findings:
    """Calibrate a model, and find its suspects. The cases are in order of id, with numbered tokens.

    `borrowed` are fitted too, but not scored. `site` is given for a user's layer.
    """
    counts = counted(cases, borrowed)
    if counts.ham < MIN_LESSONS:
        return Findings(counts, {}, set())
    folds = _folds(cases)
    set_aside: set[str] = set()
    # Each round costs as much as a fit, so a large ledger gets another only if much looks wrong.
    tolerated = suspects.USUAL_SHARE * len(cases) * (len(cases) > _FOLDS[-1][0])
    for _ in range(_MOST_ROUNDS):
        scored: list[tuple[Case, float]] = []
        for fold in sorted(set(folds)):
            held = [case for case, at in zip(cases, folds, strict=True) if at == fold and case.counts]
            others = [c for c, at in zip(cases, folds, strict=True) if at != fold]
            taught = [case for case in others if case.example.id not in set_aside]
            scored += zip(held, _scores(held, taught, borrowed, tokens, site, tick), strict=True)
        named = suspects.among(
            [Scored(c.example.id, c.example.sign > 0, c.address, c.is_settled, score) for c, score in scored]
        )
        before, set_aside = set_aside, {c.example.id for c in cases if not c.is_stated} & named.keys()
        if len(before ^ set_aside) <= tolerated:
            break
    return Findings(_calibration(counts, site, scored, set_aside), named, set_aside)


def _folds(cases: Sequence[Case]) -> list[int]:
    """Deal the senders to folds, the largest first, so that each fold gets its share of both classes.

    A sender is a domain, or an address where one domain, such as the user's own firm's, is much of a class.
    """
    classes = Counter(case.example.sign for case in cases if case.counts)
    sent = Counter((case.domain, case.example.sign) for case in cases if case.counts)
    large = {
        domain for (domain, sign), n in sent.items() if n > max(MIN_LESSONS, _LARGE_DOMAIN * classes[sign])
    }
    senders = [case.address if case.domain in large else case.domain for case in cases]
    sizes: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for sender, case in zip(senders, cases, strict=True):
        sizes[sender][case.example.sign > 0] += case.counts
    count = next((folds for size, folds in _FOLDS if len(cases) <= size), 2)
    ham_load, spam_load, folds = [0] * count, [0] * count, {}
    for sender, (ham, spam) in sorted(sizes.items(), key=lambda item: -sum(item[1])):
        load = spam_load if spam else ham_load
        fold = folds[sender] = load.index(min(load))
        ham_load[fold] += ham
        spam_load[fold] += spam
    return [folds[sender] for sender in senders]


def _scores(
    held: list[Case],
    taught: list[Case],
    borrowed: Sequence[Example],
    tokens: int,
    site: Calibration | None,
    tick: Callable[[], object],
) -> list[float]:
    """Fit the other folds in one pass, which ranks nearly as well as a full fit, and score this one."""
    weights = arow.Weights([0.0] * tokens, [1.0] * tokens)
    examples = [case.example for case in taught]
    # Borrowed examples must give no weight to a token that only held-out lessons have, as new mail gets none.
    met = set().union(*[group for example in examples for group in example.groups]) if borrowed else set()
    examples += [
        it._replace(groups=[list(filter(met.__contains__, g)) for g in it.groups]) for it in borrowed
    ]
    for example in sorted(examples, key=lambda example: example.id):
        arow.teach(weights, example)
        tick()
    own, site = counted(taught, borrowed), site or Calibration()
    lean, share = layer_lean(site, own), own_ham_share(site, own)
    scores = []
    for case in held:
        margin = sum(margin_of(arow.gather(weights.mean, case.example.groups), case.example.inputs))
        margin += case.site_margin + layer_correction(case.site_margin + site.lean, margin, share)
        scores.append(margin + lean + SIGN * len(case.traits.signs if case.traits else ()))
    return scores


def _calibration(
    counts: Calibration, site: Calibration | None, scored: list[tuple[Case, float]], set_aside: set[str]
) -> Calibration:
    """Calibrate on the lessons that count, and on the mildest of the ham that does not, as it may be ham."""
    kept = [(case, score) for case, score in scored if case.example.id not in set_aside]
    doubted = sorted(score for c, score in scored if c.example.sign < 0 and c.example.id in set_aside)
    ham = [score for case, score in kept if case.example.sign < 0]
    found = with_tail(counts, sorted(ham + doubted[: round(suspects.USUAL_SHARE * counts.ham)]))
    if doubted:
        likely_ham = max(0.0, 1 - len(doubted) / (suspects.MOST * counts.ham))
        found = found._replace(tail_start=found.tail_start + _FOR_SET_ASIDE * likely_ham)
    both = combined(site, found) if site else found
    usual = cutoffs.of_level(both, "balanced").spam

    def raised(traits: Traits | None) -> float:
        if not traits:
            return 0.0
        trust = cutoffs.trust(both, both.fitted_spam, traits)
        return (cutoffs.for_message(usual, len(traits.signs), trust) - usual) / SLOPE

    return with_spam_scores(
        found, sorted(s - raised(case.traits) for case, s in kept if case.example.sign > 0)
    )
