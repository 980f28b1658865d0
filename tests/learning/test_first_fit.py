"""A new model's first fit is loaded while the lessons arrive. It must be the fit of what was stored."""

from support.mail import clear_spam
from support.models import lessons, outward, outward_of

import hamwise
from hamwise.learning import refitting


def test_the_first_batch_is_not_read_back_and_gives_the_same_weights(monkeypatch):
    taught, spam_filter = lessons(12), hamwise.in_memory()
    with monkeypatch.context() as patch:
        patch.delattr(refitting, "_load")
        spam_filter.learn_all(taught + taught[:1])
    assert outward(spam_filter) == outward_of(taught)


def test_a_message_given_under_both_labels_is_left_out_of_the_first_fit():
    taught, spam_filter = lessons(12), hamwise.in_memory()
    spam_filter.learn_all([(clear_spam(), "spam"), *taught, (clear_spam(), "ham")])
    assert outward(spam_filter) == outward_of(taught)


def test_what_another_process_teaches_meanwhile_is_in_the_first_fit(tmp_path):
    taught, home = lessons(12), tmp_path / "new"
    with hamwise.open(home) as spam_filter, hamwise.open(home) as other:

        def interrupted():
            yield from taught[:-2]
            other.learn_all(taught[-2:])

        spam_filter.learn_all(interrupted())
        assert outward(spam_filter) == outward_of(taught)
