"""Count verdicts and lessons for `/metrics`, with prometheus-client.

That library is part of the `web` extra, and is imported only by a service that serves HTTP.
"""

import os
from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING, Literal, get_args

from hamwise.values import LABELS, Label, Outcome

if TYPE_CHECKING:
    from prometheus_client import Metric

FrontEnd = Literal["spamd", "milter", "rspamd", "http"]

FRONT_ENDS: tuple[FrontEnd, ...] = get_args(FrontEnd)
# Seconds. A verdict takes a millisecond or two; the upper buckets show a store that is slow.
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0)


class Counters:
    """One process's counts. With a `folder` they are kept in a file there, and summed over all workers.

    A worker makes its own after the fork. One that replaces a dead `worker` carries on with its file.
    """

    def __init__(self, folder: str = "", worker: int = 0) -> None:
        import prometheus_client as prometheus
        from prometheus_client import multiprocess, values

        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = prometheus.CollectorRegistry()
        own = None if folder else self._registry
        if folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            values.ValueClass = values.MultiProcessValue(lambda: worker)  # type: ignore[no-untyped-call]
            multiprocess.MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        verdicts = prometheus.Counter(
            "hamwise_verdicts", "Verdicts given.", ["front_end", "verdict"], registry=own
        )
        lessons = prometheus.Counter(
            "hamwise_lessons", "Lessons taught through the service.", ["front_end", "label"], registry=own
        )
        seconds = prometheus.Histogram(
            "hamwise_verdict_seconds", "Time to judge.", ["front_end"], registry=own, buckets=_BUCKETS
        )
        # Every series is made now, so that it is reported as 0 before its first event.
        self._verdicts = {key: verdicts.labels(*key) for key in product(FRONT_ENDS, get_args(Outcome))}
        self._lessons = {key: lessons.labels(*key) for key in product(FRONT_ENDS, LABELS)}
        self._seconds = {front_end: seconds.labels(front_end) for front_end in FRONT_ENDS}

    def verdict(self, front_end: FrontEnd, label: Outcome, seconds: float) -> None:
        self._verdicts[front_end, label].inc()
        self._seconds[front_end].observe(seconds)

    def lesson(self, front_end: FrontEnd, label: Label) -> None:
        self._lessons[front_end, label].inc()

    def collect(self) -> Iterable["Metric"]:
        """Return the totals since the service started."""
        return self._registry.collect()
