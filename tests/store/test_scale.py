"""SQLite chooses its own way through the tables. Its steps are counted, to see that it does not scan."""

import pytest

from hamwise.store import changing, open_store
from hamwise.store.ledger import batches
from hamwise.values import SITE, Lesson

QUERIES = {
    "labels": lambda model: model.lessons.labels([f"{7:032x}"]),
    "the rarer class": lambda model: list(model.lessons.following(f"{7:032x}", "spam", 5)),
    "the first to go": lambda model: model.lessons.first_to_go("ham"),
    "expired batches": lambda model: not batches.models_with_expired(model.sql, 90),
    "one change of a batch": lambda model: batches.withdraw(model, 1, f"{7:032x}") or model.needs_refit,
}


def steps(home, size, query):
    store, ticks = open_store(str(home)), []
    with changing(store, SITE) as model:
        model.create()
        batch = batches.begin(model, "library", "")
        for number in range(size):
            label = "spam" if number == 3 else "ham"
            lesson = Lesson(f"{number:032x}", label, "stated", 0.0, False, 1, 1, ((), ("word",), ()))
            batches.change(model, batch, None, lesson)
    with changing(store, SITE) as model:
        model.sql.raw.set_progress_handler(lambda: bool(ticks.append(1)), 1)
        assert query(model)
    store.close()
    return len(ticks)


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_costs_no_more_in_a_large_ledger(tmp_path, name):
    small, large = (steps(tmp_path / str(size), size, QUERIES[name]) for size in (20, 1000))
    assert large <= 1.5 * small
