"""Rendering. Templates escape all that they are given, so users' text stays text."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from flask import redirect, request
from jinja2 import Environment, PackageLoader, StrictUndefined
from werkzeug import Response

from eigenlink.demo.directory import is_demo
from eigenlink.ids import is_url
from eigenlink.site import Site, Sites
from eigenlink_service.dashboard import charts, wording
from eigenlink_service.dashboard.sessions import Session

# A link can choose among these, but can't put words of its own on a page.
NOTICES = {
    "saved": "Saved. It applies from the next list on.",
    "origin": "Pages on that address may now send visits and show links.",
    "refit": "A refit has been asked for.",
    "rollback": "The earlier model serves again, until the next refit.",
    "public": "The public key is new. Put it in your pages before the old one runs out.",
    "erased": "The visitor has been erased.",
}


def url(page: str = "", /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"/dashboard/{page}".rstrip("/") + (f"?{urlencode(given)}" if given else "")


_templates = Environment(
    loader=PackageLoader("eigenlink_service.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"url": url, "chart_of": charts.chart_of}
_templates.filters |= wording.FILTERS
_templates.tests["url"] = is_url


def render(template: str, code: int = 200, /, **values: Any) -> Response:
    page = _templates.get_template(f"{template}.html").render({"error": None} | values)
    return Response(page, code, mimetype="text/html")


def done(page: str, notice: str, /, **query: object) -> Response:
    return redirect(url(page, **query, done=notice), 303)


@dataclass(frozen=True)
class Visit:
    """One request by a signed-in owner. The site has just been looked at."""

    sites: Sites
    session: Session

    @property
    def site(self) -> Site:
        return self.session.site

    def page(self, template: str, code: int = 200, /, **values: Any) -> Response:
        shared = {
            "site_name": self.site.name,
            "is_demo": is_demo(self.site),
            "settings": self.site.settings,
            "csrf": self.session.csrf,
            "notice": NOTICES.get(request.args.get("done", "")),
            "title_of": self.title_of,
        }
        return render(template, code, **shared, **values)

    def title_of(self, item: str) -> str | None:
        number = self.site.catalogue.number(item)
        return None if number is None else self.site.catalogue.entry(number).shown_title
