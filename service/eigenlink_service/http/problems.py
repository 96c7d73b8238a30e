"""Errors, as RFC 9457 problem documents."""

import logging
from http import HTTPStatus

import msgspec
from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from eigenlink import errors
from eigenlink.domain.events import Rejection
from eigenlink.logs import request_id

log = logging.getLogger("eigenlink.api")

MAX_DETAIL = 600


class UnauthorizedError(errors.EigenlinkError):
    """There is no key, or it is no site's."""


class TooManyError(errors.EigenlinkError):
    """One client is over the public key's rate."""


class NoGoodRowError(errors.InvalidError):
    def __init__(self, kind: str, rejected: list[Rejection]) -> None:
        super().__init__(rejected[0].error if rejected else f"the array holds no {kind}")
        self.rejected = rejected


class Problem(msgspec.Struct, omit_defaults=True):
    type: str
    title: str
    status: int
    detail: str
    request_id: str | None = None
    accepted: int | None = None
    rejected: list[Rejection] | None = None


# The first that fits counts.
_STATUSES: list[tuple[type[Exception], int, dict[str, str]]] = [
    (errors.TooLargeError, 413, {}),
    (errors.InvalidError, 400, {}),
    (UnauthorizedError, 401, {"WWW-Authenticate": "Bearer"}),
    (errors.ForbiddenError, 403, {}),
    (errors.NotFoundError, 404, {}),
    (errors.ConflictError, 409, {}),
    (TooManyError, 429, {"Retry-After": "1"}),
    (errors.EigenlinkError, 503, {"Retry-After": "1"}),
]


def install(app: Flask) -> None:
    app.register_error_handler(Exception, lambda error: problem_response(error, request.path))


def problem_response(error: Exception, path: str) -> Response:
    if isinstance(error, MemoryError):
        error = errors.UnavailableError(
            "the API is out of memory: try again, with a smaller request if this one was large"
        )
    if isinstance(error, HTTPException):
        status, detail = error.code or 500, error.description or ""
        headers = {name: value for name, value in error.get_headers() if name == "Allow"}
        if status == 404:
            detail = f"there is no route {path}; /docs shows them all"
    elif isinstance(error, errors.EigenlinkError):
        status, headers = next((s, h) for kind, s, h in _STATUSES if isinstance(error, kind))
        detail = str(error)
        if status >= 500:
            log.warning(detail, extra={"fields": {"route": path}})
    else:
        log.error("a request failed", exc_info=error, extra={"fields": {"route": path}})
        status, headers, detail = 500, {}, "this is a fault in Eigenlink; its log has the details"
    readable = detail[:MAX_DETAIL].encode(errors="replace").decode()
    problem = Problem("about:blank", HTTPStatus(status).phrase, status, readable, request_id.get())
    if isinstance(error, NoGoodRowError):
        problem.accepted, problem.rejected = 0, error.rejected
    headers = headers | {"Cache-Control": "private, no-store"}
    return Response(msgspec.json.encode(problem), status, headers, "application/problem+json")
