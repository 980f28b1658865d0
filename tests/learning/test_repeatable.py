"""An undo, or an export and import, leaves other verdicts as they were, however the lessons were taught."""

import io
import random

import pytest
from support.made_up_mail import lessons, made_up, unseen

import hamwise
from hamwise.admin.backup.exporting import export
from hamwise.admin.backup.importing import import_
from hamwise.learning.ledger_fit import is_outgrown
from hamwise.review import suspects

PROBES = unseen("ham", 20) + unseen("spam", 20)


def verdicts(spam_filter):
    return [(v.label, v.log_odds, v.cutoff) for v in spam_filter.classify_all(PROBES)]


def teach_singly(spam_filter, count, seed):
    """Both classes and some changes of mind, at a seed's whim."""
    chance = random.Random(seed)
    for _ in range(count):
        label = chance.choice(("spam", "spam", "ham"))
        number = chance.randrange(12) if chance.random() < 0.2 else 1000 + chance.randrange(1000)
        wrong = {"spam": "ham", "ham": "spam"}[label] if chance.random() < 0.15 else label
        spam_filter.learn(made_up(label, number), wrong)


@pytest.fixture(params=["", "ann"], ids=["the site", "a layer"])
def taught(request):
    site = hamwise.in_memory()
    wrong = lessons("spam", 4, 500, "ham")
    site.learn_all(lessons("ham", 100) + lessons("spam", 12) + wrong, rank="filed")
    return site.for_user(request.param)


@pytest.mark.parametrize(("singles", "mistakes"), [(7, 80), (7, 1), (45, 3), (45, 40)])
def test_undoing_the_newest_batch_brings_back_every_verdict(taught, singles, mistakes):
    teach_singly(taught, singles, seed=mistakes)
    before = verdicts(taught)
    batch = taught.learn_all(
        lessons("ham", mistakes, 3000, "spam") + lessons("ham", mistakes // 9, 0, "spam")
    ).batch
    after = verdicts(taught)
    assert after != before
    taught.undo(batch)
    assert verdicts(taught) == before
    taught.redo(batch)
    assert verdicts(taught) == after


@pytest.mark.parametrize("singles", [7, 45])
def test_an_export_imports_with_the_same_verdicts(taught, singles):
    teach_singly(taught, singles, seed=5)
    if doubted := suspects.listed(taught):
        suspects.settle(taught, {doubted[0].id: "spam", doubted[-1].id: "ham"})
    export(taught.for_user(None), file := io.BytesIO())
    import_(other := hamwise.in_memory(), file, "backup")
    assert verdicts(other.for_user(taught.user)) == verdicts(taught)


def test_single_lessons_recalibrate_the_model_when_a_class_has_grown_by_half():
    spam_filter, refits = hamwise.in_memory(), []
    spam_filter.learn_all(lessons("ham", 60) + lessons("spam", 10))
    spam_filter.on_refit = lambda: refits.append(spam_filter.status().spam)
    for lesson in lessons("spam", 12, 100):
        spam_filter.learn(*lesson)
    assert set(refits) == {15}


def test_a_large_model_is_outgrown_too():
    assert not is_outgrown("", (260, 260), (389, 389))
    assert is_outgrown("", (260, 260), (390, 260))
