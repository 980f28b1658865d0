"""A lesson keeps its sender and subject, for as long as it is its owner's."""

import io

from support import mail

import hamwise
from hamwise.admin.backup.exporting import export
from hamwise.admin.backup.importing import import_
from hamwise.review import suspects
from hamwise.store import Model

SUBJECT = "Don't miss out: 50% off Blinds!"
OFFER = mail.message(
    "Solar grant: homeowners qualify for rooftop panels.", SUBJECT, "Desk <desk@solar.example>"
)


def subjects(spam_filter):
    with spam_filter.store.reading() as sql:
        return [(lesson.sender, lesson.subject) for lesson in Model(sql, spam_filter.model).lessons]


def test_they_survive_a_settling_an_undo_a_redo_and_an_export():
    spam_filter, copy, file = hamwise.in_memory(), hamwise.in_memory(), io.BytesIO()
    batch = spam_filter.learn(OFFER, "spam").batch
    spam_filter.undo(batch)
    spam_filter.redo(batch)
    suspects.settle(spam_filter, {spam_filter.classify(OFFER).id: "ham"})
    export(spam_filter, file)
    import_(copy, file, "backup")
    assert subjects(copy) == [("desk@solar.example", SUBJECT)]


def test_control_characters_do_not_spoil_an_export():
    spam_filter, copy, file = hamwise.in_memory(), hamwise.in_memory(), io.BytesIO()
    spam_filter.learn(hamwise.Text("one\0two\x9bthree"), "spam")
    export(spam_filter, file)
    import_(copy, file, "backup")
    assert subjects(copy) == [("", "one two three")]


def test_forgetting_erases_them_from_every_file(tmp_path):
    with hamwise.open(tmp_path) as spam_filter:
        spam_filter.learn(OFFER, "ham")
        spam_filter.undo(spam_filter.learn(OFFER, "spam").batch)
        spam_filter.forget(OFFER)
    assert not any(SUBJECT.encode() in path.read_bytes() for path in tmp_path.iterdir())
