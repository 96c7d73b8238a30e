"""The routes that need no key."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec
from flask import Blueprint, Response

from eigenlink.replica import Sites
from eigenlink_service.http import openapi
from eigenlink_service.http.endpoint import Endpoint
from eigenlink_service.http.prefix import root


def blueprint(sites: Sites, endpoints: Sequence[Endpoint]) -> Blueprint:
    routes = Blueprint("health", __name__)
    document = lru_cache(4)(lambda under: msgspec.json.encode(openapi.document(endpoints, under)))

    @routes.get("/healthz")
    def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @routes.get("/readyz")
    def readyz() -> dict[str, str]:
        sites.database.call("PING")
        return {"status": "ready"}

    @routes.get("/openapi.json")
    def openapi_json() -> Response:
        return Response(document(root()), content_type="application/json")

    return routes
