"""A route is a function from a call and its typed input to its typed answer.

The same declaration gives the Flask view, the checks on the key and the OpenAPI operation.
"""

import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal
from wsgiref.types import WSGIEnvironment

import msgspec
from flask import Blueprint, Response, current_app, g, request

from eigenlink.errors import (
    EigenlinkError,
    ForbiddenError,
    InvalidError,
    OutdatedError,
    UnavailableError,
)
from eigenlink_service import counting
from eigenlink_service.http import cors, inputs
from eigenlink_service.http.call import Call, Parts
from eigenlink_service.http.problems import problem_response

Access = Literal["secret", "public"]

_encode = msgspec.json.Encoder().encode


class Nothing(msgspec.Struct, forbid_unknown_fields=True):
    """The input of a route that takes none."""


@dataclass(frozen=True)
class Endpoint:
    handler: Callable[..., Any]
    methods: tuple[str, ...]
    path: str
    access: Access = "secret"  # the least key that may call it
    status: int = 200
    body: Any = None  # the schema, where the handler reads the body's bytes itself
    # Its own round trip brings the site up to date, so none is spent on checking the key first.
    syncs: bool = False

    @cached_property
    def takes(self) -> Any:
        return [*typing.get_type_hints(self.handler).values()][1]

    @cached_property
    def gives(self) -> Any:
        return typing.get_type_hints(self.handler)["return"]

    @cached_property
    def _decode(self) -> Callable[[bytes], Any]:
        return msgspec.json.Decoder(self.takes).decode

    def respond(self, parts: Parts) -> Response:
        g.call = call = Call(parts, request.environ)
        body = _encode(self._answer(call))
        headers = [("Cache-Control", call.cache_control), *cors.headers(call.origin)]
        return Response(body, self.status, headers, content_type="application/json")

    def _answer(self, call: Call) -> Any:
        call.authenticate(afresh=not self.syncs)
        if call.public:
            call.parts.clients.charge(call.client)
            if self.access == "secret":
                raise ForbiddenError("this route needs the secret key")
        fields = self._read(call)
        while True:
            config = call.site.config
            try:
                answer = self.handler(call, fields)
            except EigenlinkError as error:
                # The cause may be settings that have since changed, or a site since restored.
                # This is the one place where a request is run again under new settings.
                if isinstance(error, UnavailableError) and not isinstance(error, OutdatedError):
                    raise
                call.authenticate(afresh=True)
                if call.site.config is config or call.wrote:
                    raise
            else:
                if call.site.config is not config:
                    call.authenticate(afresh=False)
                return answer

    def _read(self, call: Call) -> Any:
        method, query = call.environ["REQUEST_METHOD"], call.query
        call.body = body = (
            b"" if method in ("GET", "HEAD") else inputs.read_body(request, call.public)
        )
        if self.body is None and not body:
            return inputs.from_query(self.takes, query)
        if query:
            raise InvalidError(
                f"unknown parameter {next(iter(query))!r}; with a body, every field goes in it"
            )
        return body if self.body else inputs.parsed(self._decode, body)


class Routes:
    """A module's endpoints."""

    def __init__(self) -> None:
        self.endpoints: list[Endpoint] = []

    def route[Handler: Callable[..., Any]](
        self, methods: str, path: str, **options: Any
    ) -> Callable[[Handler], Handler]:
        def declare(handler: Handler) -> Handler:
            self.endpoints.append(Endpoint(handler, tuple(methods.split()), path, **options))
            return handler

        return declare


def body_limit(parts: Parts, environ: WSGIEnvironment) -> int:
    """How large a body the request's key may send. The server asks before it buffers one."""
    try:
        call = Call(parts, environ)
        call.authenticate(afresh=False)
    except EigenlinkError:
        return 0
    return inputs.MAX_PUBLIC_BODY_BYTES if call.public else inputs.MAX_BODY_BYTES


def blueprint(parts: Parts, endpoints: Sequence[Endpoint]) -> Blueprint:
    routes = Blueprint("api", __name__)
    for endpoint in endpoints:
        name, view = endpoint.handler.__name__, partial(endpoint.respond, parts)
        routes.add_url_rule(
            endpoint.path, name, view, methods=endpoint.methods, provide_automatic_options=False
        )

    def options() -> Response:
        methods = current_app.url_map.bind("").allowed_methods(request.path)
        return cors.preflight(parts.sites, request.origin, sorted(methods))

    for path in {endpoint.path for endpoint in endpoints}:
        routes.add_url_rule(path, "options", options, methods=["OPTIONS"])
    routes.register_error_handler(Exception, _problem)
    return routes


def _problem(error: Exception) -> Response:
    response = problem_response(error, request.path)
    if call := g.get("call"):
        response.headers.extend(cors.headers(call.origin))
        if isinstance(error, EigenlinkError):
            counting.failed(call, error)
    return response
