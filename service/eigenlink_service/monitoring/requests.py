"""The WSGI layer that gives each request an id, and counts it."""

import logging
import random
import re
from collections.abc import Iterable
from functools import cache
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from prometheus_client import CollectorRegistry, Counter, Histogram

from eigenlink.logs import request_id

log = logging.getLogger("eigenlink.api")

BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)  # seconds
OTHER = "other", "other"  # for what is no route, so that no client can add a series

_is_sane = re.compile(r"[A-Za-z0-9._:=+/-]{1,128}").fullmatch


def observed(flask: Flask, registry: CollectorRegistry) -> WSGIApplication:
    app, labels = flask.wsgi_app, ["method", "route"]
    about = "Requests to this host, for any site."
    counter = Counter("eigenlink_requests", about, [*labels, "status"], registry=registry)
    name, about = "eigenlink_request_duration_seconds", "The time taken to answer them."
    histogram = Histogram(name, about, labels, registry=registry, buckets=BUCKETS)
    counts, times = cache(counter.labels), cache(histogram.labels)

    @cache
    def routes() -> set[tuple[str, str]]:
        rules = flask.url_map.iter_rules()
        return {(method, rule.rule) for rule in rules for method in rule.methods or ()}

    def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        started, status = perf_counter(), "500"
        id = environ.get("HTTP_X_REQUEST_ID")
        if not (id and _is_sane(id)):
            id = random.randbytes(12).hex()

        def start(line: str, headers: list[tuple[str, str]], *exc_info: Any) -> Any:
            nonlocal status
            status = line[:3]
            return start_response(line, [*headers, ("X-Request-Id", id)], *exc_info)

        outer = request_id.set(id)
        try:
            return app(environ, start)
        finally:
            seconds = perf_counter() - started
            if (route := (environ["REQUEST_METHOD"], environ["PATH_INFO"])) not in routes():
                route = OTHER
            counts(*route, status).inc()
            times(*route).observe(seconds)
            if log.isEnabledFor(logging.DEBUG):
                # Never the query or a header: they hold keys, tokens and users' ids.
                fields = {"status": int(status), "ms": round(seconds * 1000, 2)}
                log.debug("%s %s", *route, extra={"fields": fields})
            request_id.reset(outer)

    return answer
