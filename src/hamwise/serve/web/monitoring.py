"""`/healthz`, and `/metrics` for Prometheus."""

from collections.abc import Iterator
from typing import NamedTuple

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hamwise.serve.counters import Counters
from hamwise.serve.web.inputs import filter_of
from hamwise.values import Status


class _Metrics(NamedTuple):
    counters: Counters
    status: Status

    def collect(self) -> Iterator[Metric]:
        yield from self.counters.collect()
        lessons = GaugeMetricFamily("hamwise_model_lessons", "Lessons in the site's model.", labels=["label"])
        lessons.add_metric(["spam"], self.status.spam)
        lessons.add_metric(["ham"], self.status.ham)
        yield lessons
        yield GaugeMetricFamily("hamwise_model_tokens", "Tokens in the site's model.", self.status.tokens)


def _health(request: Request) -> Response:
    request.state.site.status()  # which raises an error if the store cannot be read
    return JSONResponse({"status": "ok"})


def _metrics(request: Request) -> Response:
    if filter_of(request).user:
        raise HTTPException(403, "The metrics tell of everyone's mail, and need an administrator's key.")
    metrics = _Metrics(request.state.counters, filter_of(request).status())
    return Response(generate_latest(metrics), media_type="text/plain; version=0.0.4")


ROUTES = [Route("/healthz", _health), Route("/metrics", _metrics)]
