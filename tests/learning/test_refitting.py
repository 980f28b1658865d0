import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from support import made_up_mail
from support.mail import clear_ham, clear_spam, numbered, sample
from support.models import lessons, outward, outward_of
from support.programs import eventually

import hamwise
from hamwise.learning import teaching, upkeep
from hamwise.store import Model, changing
from hamwise.store.ledger.audit import Recount
from hamwise.store.ledger.refit_claim import RefitClaim


def meanwhile(spam_filter, action):
    """Do `action` once, when the next refit has taken its snapshot."""
    due = [action]
    spam_filter.on_refit = lambda: due and due.pop()()
    return due


@pytest.fixture
def other(home):
    with hamwise.open(home) as spam_filter:
        yield spam_filter


def test_verdicts_go_on_unchanged_during_a_refit(trained, other):
    before, during = outward(trained), []
    meanwhile(trained, lambda: during.extend([outward(other), other.status().needs_rebuild]))
    trained.rebuild()
    assert during == [before, True]
    assert not other.status().needs_rebuild


@pytest.mark.parametrize("crowd", [0, 110])
def test_lessons_that_arrive_during_a_refit_hold_after_it(trained, other, crowd):
    turned = sample("ham")[0]

    def teach():
        other.learn(turned, "spam")
        for number in range(crowd):
            other.learn(f"note {number}", "ham")
        other.learn(clear_spam(), "ham")

    meanwhile(trained, teach)
    trained.rebuild()
    assert trained.classify(turned).probability > 0.9
    assert trained.classify(clear_spam()).label == "ham"
    assert not trained.status().needs_rebuild


def test_a_refit_that_was_overtaken_does_not_bring_a_forgotten_message_back(trained, other):
    meanwhile(trained, lambda: other.forget(lessons()[0][0]))
    trained.rebuild()
    assert outward(trained) == outward_of(lessons()[1:])
    assert not trained.status().needs_rebuild


def test_two_refits_at_once_end_with_the_weights_of_what_is_left(trained, other):
    both = Barrier(2, timeout=60)
    for spam_filter in (trained, other):
        meanwhile(spam_filter, both.wait)
    with ThreadPoolExecutor(2) as pool:
        changes = list(pool.map(hamwise.Filter.forget, (trained, other), sample("ham")))
    assert [change.forgotten for change in changes] == [1, 1]
    assert outward(trained) == outward_of(lessons()[2:])
    assert not trained.status().needs_rebuild


def test_a_refit_that_was_cut_short_is_reported_and_finished_by_doing_it_again(trained):
    raw = lessons()[0][0]
    meanwhile(trained, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        trained.forget(raw)
    assert trained.status().needs_rebuild
    assert trained.classify(clear_ham()).label == "ham"
    trained.forget(raw)
    assert outward(trained) == outward_of(lessons()[1:])


def test_a_service_refits_a_large_model_after_the_call_has_returned(empty):
    taught = [(f"note {number}", "ham") for number in range(600)] + lessons(5)
    empty.learn_all(taught)
    empty.refit_in_background()
    in_the_call = meanwhile(empty, lambda: None)
    empty.forget(taught[0][0])
    assert in_the_call
    eventually(lambda: not empty.status().needs_rebuild)
    assert outward(empty) == outward_of(taught[1:])


def test_threads_share_one_filter(trained):
    extra = [(numbered(raw, 1), label) for raw, label in lessons(8)]

    def work(lesson):
        return trained.learn(*lesson).batch, trained.classify(clear_ham()).label

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(work, extra)) == [(batch, "ham") for batch in range(2, 18)]
    trained.rebuild()
    assert outward(trained) == outward_of(lessons() + extra)


@pytest.mark.parametrize("intrusion", ["none", "learn", "forget", "relabel"])
def test_first_training_in_groups_ends_as_a_rebuild_does(empty, other, monkeypatch, intrusion):
    monkeypatch.setattr(teaching, "GROUP_LESSONS", 10)
    taught = lessons()
    intrude = {
        "none": other.status,
        "learn": lambda: other.learn(clear_spam(), "spam"),
        "forget": lambda: other.forget(taught[0][0]),
        "relabel": lambda: other.learn(taught[0][0], "spam"),
    }[intrusion]

    def stream():
        yield from taught[:25]
        intrude()
        yield from taught[25:]

    empty.learn_all(stream())
    before = outward(empty)
    with empty.store.reading() as transaction:
        assert Recount(Model(transaction, "")).differences() == []
    empty.rebuild()
    assert outward(empty) == before


def cut_short(spam_filter):
    """Leave a refit due, as a process does that is killed after it has changed the ledger."""
    with changing(spam_filter.store, spam_filter.model) as model:
        model.require_refit()


def test_a_refit_starts_again_rather_than_take_in_a_large_batch_a_lesson_at_a_time(
    trained, other, monkeypatch
):
    batch = [(numbered(clear_ham(), number), "ham") for number in range(110)]
    monkeypatch.setattr(other.refits, "after_teaching", lambda *_: None)  # that `train` is still running
    meanwhile(trained, lambda: other.learn_all(batch))
    trained.rebuild()
    assert not trained.status().needs_rebuild
    assert outward(trained) == outward_of(lessons() + batch)


@pytest.mark.parametrize("user", [None, "ann"])
@pytest.mark.parametrize(("spam", "ham", "late_spam"), [(40, 0, 0), (12, 12, 0), (0, 0, 10)])
def test_no_good_mail_is_junked_between_a_batch_of_ham_and_its_refit(monkeypatch, user, spam, ham, late_spam):
    spam_filter, made_up = hamwise.in_memory().for_user(user), made_up_mail.lessons
    spam_filter.learn_all(made_up("spam", spam) + made_up("ham", ham))
    monkeypatch.setattr(spam_filter.refits, "after_teaching", lambda *_: None)  # as if `train` were killed
    spam_filter.learn_all(made_up("ham", 800, 100) + made_up("spam", late_spam))
    assert made_up_mail.share(spam_filter, made_up_mail.unseen("ham"), "spam") == 0


def test_a_service_resumes_every_refit_that_was_cut_short(trained):
    ann = trained.for_user("ann")
    ann.learn(clear_spam(), "spam")
    cut_short(trained)
    cut_short(ann)
    trained.refit_in_background()
    eventually(lambda: not (trained.status().needs_rebuild or ann.status().needs_rebuild))


def test_the_next_lesson_resumes_a_refit_that_was_cut_short(trained):
    cut_short(trained)
    trained.learn(clear_spam(), "spam")
    assert not trained.status().needs_rebuild


def test_a_background_refit_that_raises_does_not_stop_the_next(trained, monkeypatch, caplog):
    failures, refit = [MemoryError()], upkeep.refit

    def failing_once(store, name, settings, tick):
        def fail():
            if failures:
                raise failures.pop()

        return refit(store, name, settings, fail)

    monkeypatch.setattr(upkeep, "refit", failing_once)
    monkeypatch.setattr(upkeep, "LAPSE_SECONDS", 0.01)
    cut_short(trained)
    trained.refit_in_background()
    eventually(lambda: not trained.status().needs_rebuild)
    assert "There is not enough memory" in caplog.text


def test_a_claim_holds_on_a_host_whose_clock_is_off(postgres, tmp_path, monkeypatch):
    with hamwise.open(postgres.new_home(tmp_path / "home")) as spam_filter:
        spam_filter.learn(clear_spam(), "spam")
        with spam_filter.store.writing("") as transaction:
            assert RefitClaim("").take(transaction)
            ahead = time.time() + 10
            monkeypatch.setattr(time, "time", lambda: ahead)
            assert not RefitClaim("").take(transaction)


def test_a_locked_layer_holds_up_no_lesson_or_refit_of_another_user(postgres, tmp_path):
    home = postgres.new_home(tmp_path / "home")
    with hamwise.open(home) as spam_filter, ThreadPoolExecutor(1) as pool:
        ann, bob = map(spam_filter.for_user, ("ann", "bob"))
        for user in (ann, bob):
            user.learn(clear_spam(), "spam")
        with spam_filter.store.writing("ann") as transaction:
            transaction.rows("UPDATE batches SET time = 0")
        with spam_filter.store.writing("ann"):
            assert pool.submit(bob.learn, clear_ham(), "ham").result(timeout=30).learned == 1
        for name in ("ann", "bob"):
            with changing(spam_filter.store, name) as model:
                model.require_refit()
        with spam_filter.store.writing("ann"):
            spam_filter.refit_in_background()
            eventually(lambda: not bob.status().needs_rebuild)
        eventually(lambda: not (ann.status().needs_rebuild or ann.log()))
