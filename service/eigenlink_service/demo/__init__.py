"""The pages of the demo's link directory. Only `eigenlink demo` serves them."""

import random
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response

from eigenlink.demo.directory import LINKS, ROOT, TOPICS, is_demo
from eigenlink.demo.filling import FOR_YOU, MORE_LIKE_THIS, NEWEST
from eigenlink.replica import Sites
from eigenlink_service.dashboard import sign_in
from eigenlink_service.dashboard.pages import url

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


def blueprint(sites: Sites) -> Blueprint:
    routes = Blueprint("demo", __name__, "static", f"{ROOT}/static", "templates")
    topics = {topic.path: topic for topic in TOPICS}

    @routes.context_processor
    def shared() -> dict[str, object]:
        return {
            "key": sites.current().config.keys.public,
            "root": ROOT,
            "topics": TOPICS,
            "for_you": FOR_YOU,
            "more_like_this": MORE_LIKE_THIS,
            "newest": NEWEST,
        }

    @routes.get("/")
    def front_door() -> Response:
        return redirect(f"{ROOT}/")

    @routes.get(f"{ROOT}/")
    def home() -> str:
        return render_template("demo/home.html")

    @routes.get(f"{ROOT}/<path:rest>")
    def page(rest: str) -> ResponseReturnValue:
        if topic := topics.get(request.path):
            return render_template("demo/topic.html", topic=topic)
        if link := LINKS.get(request.path):
            topic = topics[link.item.rpartition("/")[0]]
            return render_template("demo/link.html", link=link, topic=topic)
        if link := LINKS.get(request.path.removesuffix(".svg")):
            topic, rng = topics[link.item.rpartition("/")[0]], random.Random(link.item)
            cover = render_template("demo/cover.svg", topic=topic, between=rng.randrange)
            return Response(cover, mimetype="image/svg+xml")
        if (tidied := request.path.rstrip("/").lower()) != request.path:
            return redirect(tidied)
        return render_template("demo/missing.html"), 404

    @routes.get(f"{ROOT}/dashboard")
    def dashboard() -> Response:
        """Whoever sits at this machine needs no key. Anyone else gets the sign-in page."""
        name = request.args.get("placement")
        response = redirect(url("placement", name=name) if name else url())
        response.cache_control.no_store = True
        if _is_from_this_machine() and is_demo(site := sites.current()):
            sign_in(response, site)
        return response

    return routes


def _is_from_this_machine() -> bool:
    """The peer alone is not enough: it may be a proxy, or a browser on a rebound domain name."""
    host = urlsplit(request.host_url).hostname
    is_proxied = any(header in request.headers for header in _PROXY_HEADERS)
    return not is_proxied and _is_loopback(request.remote_addr) and _is_loopback(host)


def _is_loopback(name: str | None) -> bool:
    with suppress(ValueError):
        return name == "localhost" or ip_address(name or "").is_loopback
    return False
