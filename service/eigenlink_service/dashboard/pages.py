"""Rendering. Templates escape all that they are given, so users' text stays text."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from flask import redirect, request
from jinja2 import Environment, PackageLoader, StrictUndefined
from werkzeug import Response

from eigenlink.demo.directory import is_demo
from eigenlink.domain.ids import is_url
from eigenlink.replica import SiteReplica, Sites
from eigenlink_service.dashboard import charts, wording
from eigenlink_service.dashboard.sessions import Session
from eigenlink_service.http.prefix import root

# A link can choose among these, but can't put words of its own on a page.
NOTICES = {
    "saved": "Saved. It applies from the next list on.",
    "origin": "Pages on that address may now send visits and show links.",
    "source": "It is being read now, and its pages may send visits and show links.",
    "unsourced": "The source is removed, and its items are leaving your catalogue.",
    "reading": "Every source is being read again.",
    "address": "The snippet below now points at that address.",
    "patterns": "Your settings are saved. Check below that the new patterns do what you meant.",
    "deleted": "The placement is deleted. A list that names it now has the default settings.",
    "hidden": "Hidden from the next list on.",
    "unlisted": "It is no longer in your catalogue.",
    "signing": "The signing secret is new. Give it to your back end before the old one runs out.",
    "refit": "A refit has been asked for.",
    "rollback": "The earlier model serves again, until the next refit.",
    "public": "The public key is new. Put it in your pages before the old one runs out.",
    "copied": "The secret key is in use, and will not be shown again.",
    "erased": "The visitor has been erased.",
}


def url(page: str = "", /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    path = f"{root()}/dashboard/{page}".rstrip("/")
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


_templates = Environment(
    loader=PackageLoader("eigenlink_service.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"url": url, "root": root, "chart_of": charts.chart_of}
_templates.filters |= wording.FILTERS
_templates.tests["url"] = is_url


def security_policy(images: str = "'self'") -> str:
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self'; img-src {images}; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )


def render(template: str, code: int = 200, /, **values: Any) -> Response:
    page = _templates.get_template(f"{template}.html").render({"error": None} | values)
    return Response(page, code, mimetype="text/html")


def done(page: str, notice: str, /, **query: object) -> Response:
    return redirect(url(page, **query, done=notice), 303)


@dataclass(frozen=True)
class Visit:
    """One request by a signed-in owner. The site has just been refreshed."""

    sites: Sites
    session: Session

    @property
    def site(self) -> SiteReplica:
        return self.session.site

    def page(self, template: str, code: int = 200, /, **values: Any) -> Response:
        shared = {
            "site_name": self.site.name,
            "is_demo": is_demo(self.site),
            "settings": self.site.settings,
            # The second part tells this page's forms from the same ones on another page.
            "csrf": f"{self.session.csrf}.{secrets.token_urlsafe(12)}",
            "new_key": self.session.new_key,
            "notice": NOTICES.get(request.args.get("done", "")),
            "title_of": self.title_of,
        }
        return render(template, code, **shared, **values)

    def once(self, act: Callable[[], object]) -> None:
        """Carries out the posted form, unless the same form of the same page has been already.

        A double click sends it twice, perhaps to two processes, and both get the same answer.
        """
        sent = repr((request.full_path, sorted(request.form.lists())))
        self.session.state.once(hashlib.sha256(sent.encode()).hexdigest()[:32], act)
        self.site.sync()

    def title_of(self, item: str) -> str | None:
        number = self.site.catalogue.number(item)
        return None if number is None else self.site.catalogue.entry(number).shown_title
