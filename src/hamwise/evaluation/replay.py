"""Replay mail on a scratch store: judge each message and then learn it, as live filtering would."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from hamwise.learning.refitting import refit
from hamwise.learning.teaching import Teaching, lesson_of
from hamwise.settings import Settings
from hamwise.store import STORE_FILE, changing
from hamwise.store.databases.sqlite import SQLite
from hamwise.store.ledger.schema import LEDGER
from hamwise.values import SITE, Label, Reading, Verdict
from hamwise.verdict.judge import Judge


def replay(
    messages: Iterable[tuple[Reading, Label | None]], settings: Settings, engines: Sequence[str]
) -> Iterator[list[Verdict]]:
    """Yield each engine's verdict on each message, and then learn it, unless its label is None.

    A transaction lasts until the next refit.
    """
    remaining = iter(messages)
    with (
        tempfile.TemporaryDirectory(prefix="hamwise-") as scratch,
        closing(SQLite(os.path.join(scratch, STORE_FILE), LEDGER, durable=False)) as store,
    ):
        teaching = Teaching(store, SITE, settings, "command", "evaluate")
        while True:
            with changing(store, SITE) as model:
                model.tokens.load_all()
                for reading, label in remaining:
                    judges = [Judge(model, None, settings, engine) for engine in engines]
                    yield [judge.verdicts([reading])[0] for judge in judges]
                    if label:
                        teaching.learn(model, lesson_of(reading, label, "stated"))
                        teaching.make_room(model)
                    if model.needs_refit and "tuned" in engines:
                        break
                else:
                    return
            refit(store, SITE, settings, lambda: None)
