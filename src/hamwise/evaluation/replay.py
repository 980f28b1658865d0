"""Judge, then learn, with the code of live filtering, in one transaction on a scratch store."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence

from hamwise.filter.judging import Judge
from hamwise.filter.training.teaching import Teaching, lesson_of
from hamwise.settings import Settings
from hamwise.store import STORE_FILE, Model
from hamwise.store.schema import LEDGER
from hamwise.store.sqlite import SQLite
from hamwise.values import SITE, Label, Reading, Verdict


def replay(
    messages: Iterable[tuple[Reading, Label | None]], settings: Settings, engines: Sequence[str]
) -> Iterator[list[Verdict]]:
    """For each message, every engine's verdict from before it was learned. With None it is not learned."""
    with tempfile.TemporaryDirectory(prefix="hamwise-") as scratch:
        store = SQLite(os.path.join(scratch, STORE_FILE), LEDGER, durable=False)
        try:
            with store.writing(SITE) as transaction:
                model, teaching = (
                    Model(transaction, SITE),
                    Teaching(store, SITE, settings, "command", "evaluate"),
                )
                judges = [Judge(model, None, settings, engine) for engine in engines]
                for reading, label in messages:
                    yield [judge.verdicts([reading])[0] for judge in judges]
                    if label:
                        teaching.learn(model, lesson_of(reading, label, "stated"))
                        teaching.make_room(model)
        finally:
            store.close()
