import pytest
from support.made_up_mail import lessons, made_up, share, unseen

import hamwise
from hamwise.review import suspects
from hamwise.verdict import levels

RIGHT = lessons("ham", 200) + lessons("spam", 40)
IN_THE_INBOX = [(made_up("spam", number, 0.45), "ham") for number in range(500, 510)]
IN_JUNK = [(made_up("ham", 500, 0.6), "spam")]
WRONG_IDS = {message.id for message, _ in IN_THE_INBOX + IN_JUNK}


def taught(rank, wrong=IN_THE_INBOX + IN_JUNK):
    spam_filter = hamwise.in_memory()
    spam_filter.learn_all(RIGHT + wrong, rank=rank)
    return spam_filter


def test_filed_lessons_that_the_rest_contradict_are_named_and_do_not_count():
    spam_filter = taught("filed")
    found = suspects.listed(spam_filter)
    assert {suspect.id for suspect in found} >= WRONG_IDS
    assert len(found) < len(WRONG_IDS) + 6
    assert not any(suspect.counts for suspect in found)
    assert found[0].sender.startswith("ann@") and len(found[0].subject.split()) in (2, 3)
    assert share(spam_filter, [message for message, _ in IN_THE_INBOX], "ham") == 0
    assert share(spam_filter, unseen("spam"), "spam") >= 0.8 * share(
        taught("filed", []), unseen("spam"), "spam"
    )


def test_rehearsal_does_not_bring_a_suspect_back():
    spam_filter = taught("filed")
    for lesson in lessons("spam", 30, 600):
        spam_filter.learn(*lesson)
    assert share(spam_filter, [message for message, _ in IN_THE_INBOX], "ham") == 0


def test_stated_lessons_are_named_but_count():
    spam_filter = taught("stated")
    found = suspects.listed(spam_filter)
    assert len({suspect.id for suspect in found} & WRONG_IDS) >= 8
    assert all(suspect.counts for suspect in found)
    assert share(spam_filter, [message for message, _ in IN_THE_INBOX], "ham") == 1


@pytest.mark.parametrize("rank", ["filed", "stated"])
def test_a_settled_suspect_counts_and_is_not_named_again_until_that_is_undone(rank):
    spam_filter = taught(rank)
    before = suspects.listed(spam_filter)
    kept, turned = (next(m for m, _ in IN_THE_INBOX if m.id == suspect.id) for suspect in before[:2])
    change = suspects.settle(spam_filter, {kept.id: "ham", turned.id: "spam"})
    assert (change.known, change.relabelled) == (1, 1)
    for _ in range(2):
        assert spam_filter.classify(kept).label == "ham"
        assert spam_filter.classify(turned).probability > 0.95
        assert not {kept.id, turned.id} & {suspect.id for suspect in suspects.listed(spam_filter)}
        spam_filter.rebuild()
    spam_filter.undo(change.batch)
    assert suspects.listed(spam_filter) == before


def test_stating_a_label_in_any_way_settles_a_lesson_that_was_set_aside():
    spam_filter, (message, _) = taught("filed"), IN_THE_INBOX[0]
    assert spam_filter.learn(message, "ham", rank="filed").batch is None
    assert spam_filter.classify(message).label != "ham"
    spam_filter.learn(message, "ham")
    assert spam_filter.classify(message).label == "ham"


def test_a_regular_sender_is_no_suspect():
    sender = IN_THE_INBOX[0][0].groups[0][:2]
    from_one = [
        (m._replace(groups=(sender + m.groups[0][2:], *m.groups[1:])), "ham") for m, _ in IN_THE_INBOX
    ]
    assert not {suspect.id for suspect in suspects.listed(taught("filed", from_one))} & WRONG_IDS


def test_nothing_is_a_suspect_where_the_classes_cannot_be_told_apart():
    spam_filter = hamwise.in_memory()
    spam_filter.learn_all(lessons("ham", 100) + lessons("ham", 30, 200, "spam"), rank="filed")
    assert suspects.listed(spam_filter) == []


def test_a_suspect_that_max_lessons_pushes_out_is_a_suspect_no_more():
    spam_filter = hamwise.in_memory(settings={"max_lessons": len(RIGHT + IN_THE_INBOX)})
    spam_filter.learn_all(IN_THE_INBOX + RIGHT, rank="filed")
    oldest, _ = IN_THE_INBOX[0]
    assert oldest.id in {suspect.id for suspect in suspects.listed(spam_filter)}
    assert spam_filter.learn(made_up("ham", 900), "ham").forgotten == 1
    assert levels.outlook(spam_filter).suspects == len(suspects.listed(spam_filter))
    spam_filter.learn(oldest, "spam")
    assert oldest.id not in {suspect.id for suspect in suspects.listed(spam_filter)}
