"""A website on loopback, whose pages a test can change, and which notes what it is asked for."""

import hashlib
import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

TOPICS = {
    "jazz": "saxophone trumpet swing bebop improvisation quartet",
    "bread": "flour yeast oven sourdough crust kneading",
    "birds": "feather nest migration warbler beak plumage",
}


class Reply(NamedTuple):
    body: str | bytes = ""
    status: int = 200
    headers: dict = {}  # noqa: RUF012


class Asked(NamedTuple):
    method: str
    path: str
    status: int
    headers: dict
    time: float


def page(title, text="", links=(), head="", language="en"):
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    return (
        f'<!doctype html><html lang="{language}"><title>{title} | Field Notes</title>{head}'
        '<nav><a href="/">Start</a> <a href="/login">Sign in</a></nav>'
        f"<main><h1>{title}</h1><p>{text or f'All about {title}.'} {anchors}</p></main>"
        "<footer>Copyright and small print</footer>"
    )


def json_ld(**thing):
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


def articles(count=4):
    return {
        f"/{topic}/{n}": page(f"{topic.title()} note {n}", f"{words} {topic}{n}")
        for topic, words in TOPICS.items()
        for n in range(count)
    }


class Website(ThreadingHTTPServer):
    """`pages` maps paths to HTML or to a `Reply`; `answer` may be replaced for any other way."""

    daemon_threads = True

    def __init__(self, pages=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.asked, self.has_validators = dict(pages), [], True

    def answer(self, path):
        return self.pages.get(path, Reply("Not found", 404))

    def handle_error(self, request, client_address):
        """A client may hang up on what it will not read."""

    def home(self, head=""):
        self.pages["/"] = page("Home", "Welcome.", [p for p in self.pages if "." not in p], head)

    def sitemap(self, paths, lastmod=None, at="/sitemap.xml"):
        dates = lastmod or {}
        rows = (
            f"<url><loc>{self.origin}{path}</loc><lastmod>{dates.get(path, '')}</lastmod></url>"
            for path in paths
        )
        self.pages[at] = Reply(f"<urlset>{''.join(rows)}</urlset>", 200, _XML)
        self.pages.setdefault("/", page("Home", "Welcome."))

    def feed(self, paths):
        rows = (
            f"<item><title>Told of {path}</title><link>{self.origin}{path}</link>"
            "<pubDate>Mon, 06 May 2024 10:00:00 GMT</pubDate><category>News</category></item>"
            for path in paths
        )
        self.pages["/feed.xml"] = Reply(f"<rss><channel>{''.join(rows)}</channel></rss>", 200, _XML)

    def paths(self):
        return [each.path for each in self.asked]

    def downloads(self):
        return [each.path for each in self.asked if (each.method, each.status) == ("GET", 200)]


_XML = {"Content-Type": "application/xml"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site, reply = self.server, self.server.answer(self.path)
        body, status, given = reply if isinstance(reply, Reply) else Reply(reply)
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": "text/html; charset=utf-8"} | given
        if site.has_validators and status == 200:
            headers["ETag"] = f'"{hashlib.sha1(body).hexdigest()}"'
            if self.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        asked = Asked(self.command, self.path, status, dict(self.headers), time.monotonic())
        site.asked.append(asked)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()
