"""The WSGI layer that gives each request an id, and counts it."""

import logging
import random
import re
from collections.abc import Iterable
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from eigenlink.logs import request_id
from eigenlink_service.monitoring.tally import Tally

log = logging.getLogger("eigenlink.api")

_is_sane = re.compile(r"[A-Za-z0-9._:=+/-]{1,128}").fullmatch


def observed(app: WSGIApplication, tally: Tally) -> WSGIApplication:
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
            route = tally.count(environ["REQUEST_METHOD"], environ["PATH_INFO"], status, seconds)
            if log.isEnabledFor(logging.DEBUG):
                # Never the query or a header: they hold keys, tokens and users' ids.
                fields = {"status": int(status), "ms": round(seconds * 1000, 2)}
                log.debug("%s %s", *route, extra={"fields": fields})
            request_id.reset(outer)

    return answer
