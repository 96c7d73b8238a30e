"""A website that uses the script, and the service on another origin, both in this process."""

import json
import threading
import time
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import jwt
from werkzeug import Request, Response

from tests.support import traffic
from tests.support.clients import wait_for

LIST = '<eigenlink-list n="4"></eigenlink-list>'


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def listening(app):
    """Serves a WSGI app on loopback, and gives its port."""
    with make_server("127.0.0.1", 0, app, _Server, _Quiet) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


class Gate:
    """Stands before the app: takes one request at a time, notes each, and can play an outage."""

    def __init__(self, app):
        self._app, self._lock = app.wsgi_app, threading.Lock()
        app.wsgi_app = Request.application(self._answer)
        self.calls = []  # a browser's: method, route and body
        self.outage = None  # "before" the app has taken a call, or "after"

    def _answer(self, request):
        with self._lock:
            if not request.origin or not request.path.startswith("/v1/"):
                return Response.from_app(self._app, request.environ, buffered=True)
            body = request.get_data()
            again = Request.from_values(
                request.path, request.host_url, request.query_string.decode(),
                method=request.method, headers=list(request.headers), data=body,
            )  # fmt: skip
            if self.outage != "before":
                response = Response.from_app(self._app, again.environ, buffered=True)
            if self.outage:
                response = Response(status=502)
            self.calls.append((request.method, request.path[4:], body and json.loads(body)))
            return response

    def bodies(self, route):
        return [body for method, path, body in self.calls if path == route and method != "OPTIONS"]


class Website:
    """Any path is a page. `pages` gives one its own HTML, and `default` is that of the others."""

    def __init__(self, api, service):
        self.api, self.service = api, service
        self.pages, self.default, self.attributes, self.headers = {}, LIST, "", {}
        self.tag = '<script src="{script}" data-key="{key}" {attributes} async></script>'
        self.statuses = {}  # by path, where it is not 200

    def open_on(self, port):
        self.origin, self.elsewhere = f"http://localhost:{port}", f"http://127.0.0.1:{port}"
        self.settings = self.api.configure(allowed_origins=[self.origin])

    def __call__(self, environ, start_response):
        request = Request(environ)
        script, key = f"{self.service}/eigenlink.js", self.settings["public_key"]
        html = (
            f'<!doctype html><link rel="icon" href="data:,"><title>Page {request.path}</title>'
            + self.tag.format(script=script, key=key, attributes=self.attributes)
            + self.pages.get(request.path, self.default)
        )
        if request.host_url.startswith(self.elsewhere):
            html = "<title>Another site</title>"
        status = self.statuses.get(request.path, 200)
        return Response(html, status, self.headers, "text/html")(environ, start_response)

    def url(self, path):
        return self.origin + path

    def fill(self):
        """Gives the site a model, and the pages /jazz/0 to /bread/19 with titles like `jazz 0`."""
        events = traffic.visits(users=60)
        for event in events:
            path = event["item"].removeprefix("https://example.org")
            event.update(item=self.url(path), title=path[1:].replace("/", " "))
        self.api.record(events)
        self.api.refit()

    def token(self, user, seconds=600):
        claims = {"sub": user, "exp": int(time.time()) + seconds}
        return jwt.encode(claims, jwt.Key.from_secret(self.settings["signing_secret"]), "HS256")

    def history(self, user, kind="visit"):
        events = (event for event in self.api.events_of(user) if event["type"] == kind)
        return [event["item"].removeprefix(self.origin) for event in events]

    def ratings(self, user):
        return [event["rating"] for event in self.api.events_of(user) if event["type"] == "rating"]


def early(*calls):
    """Calls that a page makes whether or not the script has loaded."""
    return f"<script>(window.eigenlink ||= []).push(...{json.dumps(calls)})</script>"


def stored(page):
    return page.evaluate("({...localStorage})")


def visitor(page):
    """The anonymous id, once there is one."""
    ids = wait_for(lambda: [text for name, text in stored(page).items() if name.endswith(":id")])
    return json.loads(ids[0])


def settle(page):
    """Waits until the script has started, and the service has answered all that it has to send."""
    page.wait_for_function(
        """() => window.eigenlink?.forget
          && !Object.keys(localStorage).some((name) => /:(event|shown|merge|erase):/.test(name))
          && ![...document.querySelectorAll("eigenlink-list")].some((list) => list.question)""",
        polling=20,
    )


def open_page(page, url):
    page.goto(url)
    settle(page)


def warnings_of(page):
    """A list that fills with what the page writes to its console from now on."""
    texts = []
    page.on("console", lambda message: texts.append(message.text))
    return texts


def titles(page):
    return page.locator("eigenlink-list li a").all_inner_texts()


def set_hidden(page, is_hidden):
    """A headless tab is always visible, so the test says otherwise."""
    page.evaluate(
        """(value) => {
          Object.defineProperty(document, "hidden", {value, configurable: true});
          document.dispatchEvent(new Event("visibilitychange", {bubbles: true}));
        }""",
        is_hidden,
    )
