"""`/eigenlink.js`: the script that a site's pages load."""

import gzip
from importlib.resources import files

from flask import Blueprint, Response, request
from werkzeug.wrappers import Response as AnyResponse

# Its address holds no version, so an upgrade must reach browsers by itself, within the hour.
# Meanwhile a stale copy is used at once, and also while the service is down.
CACHE_CONTROL = "public, max-age=3600, stale-while-revalidate=86400, stale-if-error=86400"


def blueprint() -> Blueprint:
    routes = Blueprint("browser", __name__)
    plain = (files(__name__) / "eigenlink.min.js").read_bytes()  # see `build`
    packed = gzip.compress(plain, mtime=0)

    @routes.get("/eigenlink.js")
    def script() -> AnyResponse:
        headers = {
            "Cache-Control": CACHE_CONTROL,
            "Vary": "Accept-Encoding",
            "X-Content-Type-Options": "nosniff",
            # For pages that check its integrity, or that admit only resources which agree to it.
            "Access-Control-Allow-Origin": "*",
            "Cross-Origin-Resource-Policy": "cross-origin",
        }
        response = Response(plain, headers=headers, mimetype="text/javascript")
        if request.accept_encodings["gzip"]:
            response.data, response.content_encoding = packed, "gzip"
        response.add_etag()
        return response.make_conditional(request)

    return routes
