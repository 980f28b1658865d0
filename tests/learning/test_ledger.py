import itertools
import random
import time
import zlib

import pytest
from support.mail import clear_ham, clear_spam, sample
from support.models import configured, learned, lessons, outward, outward_of, tokens
from support.stores import configure, tamper

import hamwise
from hamwise import Change, InputError
from hamwise.admin import users
from hamwise.filter import read
from hamwise.learning import teaching
from hamwise.store import Model
from hamwise.values import LABELS, RANKS

A, B, C = sample("ham")[:3]


@pytest.fixture
def days_pass(monkeypatch):
    def by(days):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + days * 86_400)

    return by


@pytest.mark.parametrize("first", RANKS[1:])
@pytest.mark.parametrize("second", RANKS[1:])
def test_a_lower_rank_never_replaces_a_higher(empty, first, second):
    empty.learn(A, "ham", rank=first)
    change = empty.learn(A, "spam", rank=second)
    replaced = ["assumed", "filed", "stated"].index(second) >= ["assumed", "filed", "stated"].index(first)
    assert (change.relabelled, change.known) == (replaced, not replaced)
    assert learned(empty, A) == ("spam" if replaced else "ham")


def test_confirming_a_lesson_raises_its_rank_and_undoing_that_lowers_it(empty):
    empty.learn(A, "ham", rank="assumed")
    confirmed = empty.learn(A, "ham")
    assert empty.learn(A, "spam", rank="filed") == Change(known=1)
    empty.undo(confirmed.batch)
    assert empty.learn(A, "spam", rank="filed").relabelled == 1


@pytest.mark.parametrize(("label", "rank"), [("ham", "stated"), ("spam", "filed")])
def test_teaching_again_refreshes_only_tokens_from_an_older_tokenizer(empty, monkeypatch, label, rank):
    older = read("spelled otherwise")._replace(id=read(A).id)
    empty.learn(older, "ham")
    assert empty.learn(A, label, rank=rank) == Change(known=1)
    assert empty.status().tokens == len(tokens(older))

    monkeypatch.setattr(teaching, "TOKENIZER_VERSION", teaching.TOKENIZER_VERSION + 1)
    assert empty.learn(A, label, rank=rank).known == 1
    empty.rebuild()
    assert outward(empty) == outward_of([(A, "ham")])
    assert empty.learn(A, "spam", rank="filed") == Change(known=1)


@pytest.mark.parametrize("before", [None, "ham", "spam"])
@pytest.mark.parametrize("given", [["spam", "ham"], ["spam", "spam", "ham", "spam"]], ids=len)
def test_a_message_under_both_labels_in_one_batch_stays_as_it_was(empty, before, given):
    if before:
        empty.learn(A, before)
    change = empty.learn_all([(B, "ham"), *((A, label) for label in given)])
    assert change._replace(batch=None) == Change(learned=1, skipped=1)
    assert learned(empty, A) == before
    assert empty.log()[0][3:6] == (0, 1, 0)
    assert empty.undo(change.batch) == Change(forgotten=1)
    assert learned(empty, A) == before


def test_undo_leaves_what_a_later_batch_changed_and_does_not_come_back(empty):
    first = empty.learn_all([(A, "spam"), (B, "spam"), (C, "spam")])
    second, third = empty.learn(A, "ham"), empty.forget(B)
    assert empty.undo(first.batch) == Change(forgotten=1, skipped=2)
    assert [learned(empty, raw) for raw in (A, B, C)] == ["ham", None, None]
    assert empty.undo(second.batch) == Change(forgotten=1)
    assert empty.undo(third.batch) == Change()
    assert empty.status()[:3] == (0, 0, 0)


def test_forgetting_can_be_undone_once(trained):
    before = outward(trained)
    batch = trained.forget(A).batch
    assert trained.undo(batch) == Change(learned=1)
    assert trained.undo(batch) == Change()
    assert outward(trained) == before


def test_a_batch_larger_than_one_transaction_is_undone_whole(empty):
    count = teaching.GROUP_LESSONS + 1
    change = empty.learn_all((f"note {number}", "ham") for number in range(count))
    assert (change.learned, empty.undo(change.batch).forgotten) == (count, count)
    assert empty.status()[:3] == (0, 0, 0)


def test_the_log_lists_batches_newest_first(trained):
    trained.learn(clear_spam(), "spam", note="by\x1b hand\n")
    trained.undo(trained.forget(A).batch)
    assert trained.forget(clear_ham()) == Change(skipped=1)
    assert [(batch.number, *batch[2:7]) for batch in trained.log()] == [
        (3, "forget", 0, 0, 1, True),
        (2, "by hand", 1, 0, 0, False),
        (1, "learn", 40, 40, 0, False),
    ]
    assert [batch.number for batch in trained.log(1, before=3)] == [2]


def test_a_batch_expires_after_undo_days_and_its_lessons_stay(tmp_path, days_pass):
    with configured(tmp_path, "undo_days = 7") as spam_filter:
        spam_filter.learn(A, "ham")
        days_pass(6)
        spam_filter.learn(B, "ham")
        assert len(spam_filter.log()) == 2
        days_pass(2)
        spam_filter.learn(C, "ham")
        assert [batch.number for batch in spam_filter.log()] == [3, 2]
        with pytest.raises(InputError, match="too old"):
            spam_filter.undo(1)
        assert spam_filter.status().ham == 3


def test_once_forgetting_has_expired_nothing_of_the_message_is_in_the_files(tmp_path, days_pass):
    """With enough other words to make the store split and merge the pages that these are on."""
    chance = random.Random(1)

    def text(ending):
        return " ".join("".join(chance.choices("abcdefghij", k=6)) + ending for _ in range(80))

    def traces():
        data = b"".join(path.read_bytes() for path in tmp_path.iterdir())
        found = data.count(b"qzq") + sum(data.count(read(secret).id.encode()) for secret in secrets)
        for at in range(len(data)):  # a lesson's tokens are kept compressed
            if data[at] == 0x78:
                try:
                    found += zlib.decompressobj().decompress(data[at : at + 300]).count(b"qzq")
                except zlib.error:
                    continue
        return found

    secrets = [text("qzq") for _ in range(10)]
    with hamwise.open(tmp_path) as spam_filter:
        for secret in secrets:
            spam_filter.learn_all([(secret, "ham"), *((text(""), "spam") for _ in range(5))])
        spam_filter.forget_ids(read(secret).id for secret in secrets)
        assert traces()
        days_pass(spam_filter.settings.undo_days + 1)
        spam_filter.rebuild()
        assert traces() == 0  # even while the store is open, as it always is under a service
        assert spam_filter.status().spam == 50


def test_past_max_lessons_the_oldest_of_the_larger_class_go_with_their_tokens(tmp_path):
    ham, spam = lessons()[:12], lessons()[40:45]
    with configured(tmp_path, "max_lessons = 14") as spam_filter:
        assert spam_filter.learn_all([*spam, *ham], rank="filed") == Change(1, learned=17, forgotten=3)
        spam_filter.rebuild()
        assert outward(spam_filter) == outward_of([*spam, *ham[3:]])


@pytest.mark.parametrize("at_once", [1, 300], ids=["one by one", "in large batches"])
def test_max_lessons_bounds_every_table(any_home, monkeypatch, at_once):
    monkeypatch.setattr(teaching, "_LEAST_UNDO", 0)
    words = ("".join(letters) for letters in itertools.product("bcdfghjklm", repeat=4))
    notes = ((f"note {word}", LABELS[number % 2]) for number, word in enumerate(words))
    with hamwise.open(configure(any_home, "max_lessons = 20")) as spam_filter:
        for _ in range(2 if at_once > 1 else 100):
            spam_filter.learn_all(itertools.islice(notes, at_once), rank="filed")
        assert spam_filter.status()[:2] == (10, 10)
    for table in ("lessons", "tokens", "histogram", "batches", "changes"):
        [(rows,)] = tamper(any_home, f"SELECT count(*) FROM {table}")
        assert 0 < rows <= 3 * 20, table


def test_a_correction_is_the_last_to_go(tmp_path):
    with configured(tmp_path, "max_lessons = 4") as spam_filter:
        spam_filter.learn(A, "spam")
        spam_filter.learn(A, "ham")
        spam_filter.learn_all(lessons()[1:10], rank="filed")
        assert [learned(spam_filter, raw) for raw in (A, B)] == ["ham", None]
        assert spam_filter.status().ham == 4


@pytest.mark.parametrize("count", [3, 25, 120])
def test_undo_brings_back_what_a_batch_pushed_out(home, count):
    with configured(home, "max_lessons = 80") as spam_filter:
        before = outward(spam_filter)
        change = spam_filter.learn_all((f"note {number}", "ham") for number in range(count))
        assert sum(spam_filter.status()[:2]) == 80
        spam_filter.undo(change.batch)
        assert outward(spam_filter) == before


def test_lowering_max_lessons_makes_room_in_many_short_transactions(home, monkeypatch):
    monkeypatch.setattr(teaching, "GROUP_LESSONS", 10)
    sizes, save = [], Model.save
    monkeypatch.setattr(Model, "save", lambda model: (sizes.append(model.size), save(model)))
    with configured(home, "max_lessons = 30") as spam_filter:
        assert spam_filter.learn(clear_spam(), "spam") == Change(2, learned=1, forgotten=51)
        assert sizes[:6] == [71, 61, 51, 41, 31, 30]
        assert not spam_filter.status().needs_rebuild


@pytest.mark.parametrize("hindrance", ["many batches", "an idle user", "a clock that was ahead"])
def test_forgotten_tokens_are_erased_by_the_first_lesson_after_undo_days(tmp_path, monkeypatch, hindrance):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    with hamwise.open(tmp_path) as site:
        owner = site.for_user("ann") if hindrance == "an idle user" else site
        now[0] += (ahead := 3650 * 86_400 * (hindrance == "a clock that was ahead"))
        for number in range(120 if hindrance == "many batches" else 1):
            owner.learn(f"note {number}", "ham")
        now[0] -= ahead
        owner.learn(A, "ham")
        owner.forget(A)
        owner.undo(owner.learn(B, "ham").batch)
        now[0] += 91 * 86_400
        site.learn(C, "ham")
    for table in ("changes", "undone_changes"):
        assert tamper(tmp_path, f"SELECT id FROM {table} WHERE fields IS NOT NULL") == []


def test_an_undo_can_be_taken_back_and_made_again(any_home):
    with hamwise.open(any_home) as spam_filter:
        spam_filter.learn_all(lessons(10))
        before = outward(spam_filter)
        batch = spam_filter.learn_all([(A, "spam"), (clear_spam(), "spam"), (clear_ham(), "ham")]).batch
        after = outward(spam_filter)
        assert spam_filter.redo(batch) == Change()
        for _ in range(2):
            assert spam_filter.undo(batch) == Change(forgotten=2, relabelled=1)
            assert (outward(spam_filter), spam_filter.log()[0].undone) == (before, True)
            assert spam_filter.redo(batch) == Change(batch, learned=2, relabelled=1)
            assert (outward(spam_filter), spam_filter.log()[0].undone) == (after, False)


def test_a_redo_leaves_what_was_taught_since_the_undo(empty):
    batch = empty.learn_all([(A, "spam"), (B, "spam")]).batch
    empty.undo(batch)
    empty.learn(A, "ham")
    assert empty.redo(batch) == Change(batch, learned=1, skipped=1)
    assert [learned(empty, raw) for raw in (A, B)] == ["ham", "spam"]


def test_redoing_a_lesson_and_its_correction_ends_with_the_correction(empty):
    both = [empty.learn(A, label).batch for label in ("spam", "ham")]
    empty.undo_all(both)
    assert empty.undo_all(both, redo=True) == Change(learned=1, relabelled=1)
    assert learned(empty, A) == "ham"


def test_a_user_who_is_removed_during_a_batch_keeps_none_of_it(empty, monkeypatch):
    monkeypatch.setattr(teaching, "GROUP_LESSONS", 5)

    def stream():
        yield from lessons(4)
        users.remove(empty, ["ann"])
        yield from lessons(8)

    with pytest.raises(InputError, match="ann was removed meanwhile"):
        empty.for_user("ann").learn_all(stream())
    assert users.listed(empty) == []
