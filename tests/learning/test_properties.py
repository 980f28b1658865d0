"""Whatever was taught, forgotten and undone, the model is that of the lessons that remain."""

import tempfile
from contextlib import contextmanager

from hypothesis import given, settings
from hypothesis import strategies as st
from support.models import learned, lessons, outward, outward_of

import hamwise
from hamwise.filter import read
from hamwise.values import LABELS, RANKS

MESSAGES = [read(raw) for raw, _ in lessons(4)]
messages = st.sampled_from(MESSAGES)
teachings = st.dictionaries(messages, st.sampled_from(LABELS), min_size=1).map(lambda it: list(it.items()))
few = settings(max_examples=12)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as home, hamwise.open(home) as spam_filter:
        yield spam_filter


@few
@given(teachings)
def test_learning_twice_is_learning_once(taught):
    with scratch() as spam_filter:
        for message, label in taught:
            spam_filter.learn(message, label)
        once = outward(spam_filter, MESSAGES), spam_filter.log()
        assert spam_filter.learn_all(taught) == hamwise.Change(known=len(taught))
        assert spam_filter.learn(*taught[0]) == hamwise.Change(known=1)
        assert (outward(spam_filter, MESSAGES), spam_filter.log()) == once


@few
@given(teachings, st.data())
def test_after_a_rebuild_the_order_of_teaching_makes_no_difference(taught, data):
    with scratch() as spam_filter:
        for message, label in data.draw(st.permutations(taught)):
            spam_filter.learn(message, label)
        spam_filter.rebuild()
        assert outward(spam_filter, MESSAGES) == outward_of(taught, MESSAGES)


@few
@given(teachings)
def test_forgetting_gives_the_model_that_never_saw_the_message(taught):
    with scratch() as spam_filter:
        for message, label in taught:
            spam_filter.learn(message, label)
        assert spam_filter.forget(taught[0][0]).forgotten == 1
        assert outward(spam_filter, MESSAGES) == outward_of(taught[1:], MESSAGES)


@few
@given(teachings, teachings)
def test_undoing_gives_the_model_that_never_saw_the_batch(first, second):
    with scratch() as spam_filter:
        spam_filter.learn_all(first)
        spam_filter.undo(spam_filter.learn_all([*second, ("one that is surely new", "ham")]).batch)
        assert outward(spam_filter, MESSAGES) == outward_of(first, MESSAGES)


CONTESTED = MESSAGES[3:6]
some = st.lists(st.sampled_from(CONTESTED), min_size=1, unique=True)
actions = st.one_of(
    st.tuples(st.just("learn"), some, st.sampled_from(LABELS), st.sampled_from(RANKS[1:])),
    st.tuples(st.just("forget"), some),
    st.tuples(st.just("undo"), st.integers(0, 9)),
)


@settings(max_examples=40)
@given(st.lists(actions, min_size=4, max_size=12))
def test_a_message_is_as_the_last_batch_that_still_stands_left_it(script):
    standing = {}  # by batch: what it made of each message that it changed

    def ledger():
        merged = {message: state for batch in standing.values() for message, state in batch.items()}
        return {message: state for message, state in merged.items() if state}

    with scratch() as spam_filter:
        for action, subject, *details in script:
            now = ledger()
            if action == "undo":
                if standing:
                    batch = list(standing)[subject % len(standing)]
                    change, standing[batch] = spam_filter.undo(batch), {}
                    assert change.forgotten == len(now.keys() - ledger().keys())
                    assert change.learned == len(ledger().keys() - now.keys())
                continue
            if action == "forget":
                change = spam_filter.forget_ids(message.id for message in subject)
                changed = {message: None for message in subject if message in now}
            else:
                state = label, rank = details[0], RANKS.index(details[1])
                change = spam_filter.learn_all(((message, label) for message in subject), rank=details[1])
                changed = {m: state for m in subject if now.get(m) != state and now.get(m, state)[1] <= rank}
            assert bool(change.batch) == bool(changed)
            if changed:
                standing[change.batch] = changed
        left = {message: label for message, (label, _) in ledger().items()}
        assert [learned(spam_filter, message) for message in CONTESTED] == list(map(left.get, CONTESTED))
        spam_filter.rebuild()
        assert outward(spam_filter, CONTESTED) == outward_of(left.items(), CONTESTED)
