"""Serving under a path of another site, which a proxy strips and names in X-Forwarded-Prefix."""

from collections.abc import Iterable
from urllib.parse import quote, unquote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import request

from eigenlink.errors import ForbiddenError

SWITCH = "EIGENLINK_DASHBOARD_UNDER_PATH"


def mounted(app: WSGIApplication) -> WSGIApplication:
    """Anyone may claim a prefix: it changes only their own links, and is always a local path."""

    def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if claimed := environ.get("HTTP_X_FORWARDED_PREFIX"):
            parts = unquote(claimed, "latin-1").split("/")
            environ["SCRIPT_NAME"] = "".join(f"/{part}" for part in parts if part.strip("."))
        return app(environ, start_response)

    return answer


def root() -> str:
    """What goes before one of our paths in a link: nothing, or a path such as `/eigenlink`."""
    return quote(request.script_root)


def refuse_under_a_path() -> None:
    """Guards a page that takes the secret key.

    Browsers keep origins apart, and not paths. No header or cookie flag would stop a script of the
    surrounding site, which can even put a service worker in front of the sign-in form.
    """
    if request.script_root and not str(request.endpoint).endswith(".static"):
        raise ForbiddenError(
            "this page is closed under a path, as the scripts of the site around it could act in "
            f"it: open it through an SSH tunnel, or set {SWITCH}=1 if you trust them all"
        )
