"""The routes that need no key."""

from collections.abc import Sequence
from functools import cache

import msgspec
from flask import Blueprint, Response

from eigenlink.replica import Sites
from eigenlink_service.http import openapi
from eigenlink_service.http.endpoint import Endpoint


def blueprint(sites: Sites, endpoints: Sequence[Endpoint]) -> Blueprint:
    routes = Blueprint("health", __name__)
    document = cache(lambda: msgspec.json.encode(openapi.document(endpoints)))

    @routes.get("/healthz")
    def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @routes.get("/readyz")
    def readyz() -> dict[str, str]:
        sites.database.call("PING")
        return {"status": "ready"}

    @routes.get("/openapi.json")
    def openapi_json() -> Response:
        return Response(document(), content_type="application/json")

    return routes
