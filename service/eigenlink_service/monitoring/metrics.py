"""`/metrics`: this host's requests, and what Redis knows of the key's site and its workers."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from flask import Flask, Response, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from eigenlink.errors import ForbiddenError
from eigenlink.store.site import SiteStore
from eigenlink_service.http.call import Call, Parts
from eigenlink_service.monitoring.requests import observed
from eigenlink_service.monitoring.tally import BOUNDS, Route, Tally


def install(app: Flask, parts: Parts) -> None:
    """Wraps the whole application, so it comes last."""

    def routes() -> Iterator[Route]:
        for rule in app.url_map.iter_rules():
            yield from ((method, rule.rule) for method in rule.methods or ())

    tally = Tally(routes)
    app.wsgi_app = observed(app.wsgi_app, tally)  # type: ignore[method-assign,assignment]

    @app.get("/metrics")
    def metrics() -> Response:
        call = Call(parts, request.environ)
        call.authenticate(afresh=True)
        if call.public:
            raise ForbiddenError("this route needs the secret key")
        text = generate_latest(Scrape(tally, call.site.store))
        return Response(
            text, 200, {"Cache-Control": call.cache_control}, None, CONTENT_TYPE_PLAIN_0_0_4
        )


@dataclass(frozen=True)
class Scrape:
    tally: Tally
    store: SiteStore

    def collect(self) -> Iterator[Metric]:
        yield from _requests(self.tally)
        for name, about, value in _facts(self.store):
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            metric = kind(f"eigenlink_{name}", about, labels=["site"])
            metric.add_metric([self.store.space.name], value)
            yield metric


def _requests(tally: Tally) -> tuple[Metric, Metric]:
    labels, bounds = ["method", "route"], [*map(str, BOUNDS), "+Inf"]
    counts = CounterMetricFamily(
        "eigenlink_requests", "Requests to this host, for any site.", labels=[*labels, "status"]
    )
    times = HistogramMetricFamily(
        "eigenlink_request_duration_seconds", "The time taken to answer them.", labels=labels
    )
    for route, statuses, within, seconds in tally.totals():
        times.add_metric(route, list(zip(bounds, within, strict=True)), seconds)
        for status, count in statuses.items():
            counts.add_metric([*route, status], count)
    return counts, times


def _facts(store: SiteStore) -> Iterator[tuple[str, str, float]]:
    progress, fits, memory = store.work.progress(), store.fits.recent(), store.space.info("memory")
    failures = len(list(takewhile(lambda fit: fit.status in ("failed", "damaged"), fits)))
    yield "accepted_events_total", "Events ever stored.", progress.sequence
    yield "events", "Events held.", progress.events
    yield "users", "Users held.", store.histories.count()
    yield "items", "Items held.", progress.items
    yield "backlog_users", "Users who wait for a fold-in.", store.work.backlog()
    yield "refitting", "1 while a refit is asked for or under way.", progress.refitting
    yield "refit_failures", "The latest refits in a row that failed or were damaged.", failures
    yield "refit_duration_seconds", "How long the last refit took.", progress.tried_millis / 1000
    for fit in fits:
        if fit.status == "serving":
            yield "model_age_seconds", "The serving model's age.", round(time.time() - fit.time)
    yield "redis_used_bytes", "The memory that Redis uses.", int(memory["used_memory"])
    yield "redis_max_bytes", "Its limit, or 0 for none.", int(memory.get("maxmemory", 0))
    if disk := store.space.shard.disk_space():
        yield "disk_free_bytes", "Free space on Redis's disk.", disk.free
        yield "disk_needed_bytes", "With less free than this, new data is refused.", disk.needed
