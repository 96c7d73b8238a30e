"""`/metrics`: this host's requests, and what Redis knows of the key's site and its workers."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from flask import Flask, Response, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from eigenlink.errors import ForbiddenError
from eigenlink.operations.status import measurements
from eigenlink.replica import SiteReplica
from eigenlink_service.http.call import Call, Parts
from eigenlink_service.monitoring.requests import observed


def install(app: Flask, parts: Parts) -> None:
    """Wraps the whole application, so it comes last."""
    requests = CollectorRegistry()
    app.wsgi_app = observed(app, requests)  # type: ignore[method-assign,assignment]
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # under gunicorn, add up all the processes
        MultiProcessCollector(requests := CollectorRegistry())  # type: ignore[no-untyped-call]

    @app.get("/metrics")
    def metrics() -> Response:
        call = Call(parts, request.environ)
        call.authenticate(afresh=True)
        if call.public:
            raise ForbiddenError("this route needs the secret key")
        text = generate_latest(requests) + generate_latest(SiteCollector(call.site))
        headers = {"Cache-Control": call.cache_control}
        return Response(text, 200, headers, content_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class SiteCollector:
    site: SiteReplica

    def collect(self) -> Iterator[Metric]:
        for name, about, value in measurements(self.site):
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            metric = kind(f"eigenlink_{name}", about, labels=["site"])
            metric.add_metric([self.site.name], value)
            yield metric
