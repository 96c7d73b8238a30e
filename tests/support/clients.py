"""Calling the API, in this process or over HTTP, in the same way."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from urllib.parse import urlencode

from eigenlink.operations.fold_in import fold_in
from eigenlink.operations.read_sources import read_if_free
from eigenlink.operations.recount import recount
from eigenlink.operations.refit import refit
from eigenlink.replica import Sites
from eigenlink_service.app import OUTBOX, SITES, create_app


def api_process(sites, env=None):
    """The application as production configures it, on the same Redis as these sites."""
    return create_app(Sites(sites.database, sites.cache, blocking=False), env or {})


class Answer(NamedTuple):
    status: int
    body: object
    headers: dict


def wait_for(condition, seconds=60):
    """The condition's first true value. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def in_thread(function, *arguments, **options):
    """For a call that starts an event loop, as the browser's driver keeps one on this thread."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments, **options).result()


class Client:
    key = None

    def send(self, method, target, payload, headers):
        raise NotImplementedError

    def request(self, method, path, /, body=None, headers=None, **query):
        sent = {"Content-Type": "application/json"} | (headers or {})
        if self.key:
            sent.setdefault("Authorization", f"Bearer {self.key}")
        target = f"{path}?{urlencode(query, doseq=True)}" if query else path
        payload = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        status, data, received = self.send(method, target, payload, sent)
        is_json = data and "json" in received.get("Content-Type", "")
        return Answer(status, json.loads(data) if is_json else data, received)

    def call(self, method, path, /, body=None, **query):
        answer = self.request(method, path, body, **query)
        assert answer.status < 300, answer
        return answer.body

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def record(self, events):
        for start in range(0, len(events), 10_000):
            assert self.call("POST", "/v1/events", events[start : start + 10_000])["rejected"] == []

    def visit(self, user, *items):
        self.record([{"user": user, "item": item} for item in items])

    def put(self, *items):
        assert self.call("PUT", "/v1/items", list(items))["rejected"] == []

    def configure(self, **settings):
        return self.call("PATCH", "/v1/settings", settings)

    def links(self, route="recommendations", **query):
        return [link["item"] for link in self.get(f"/v1/{route}", **query)["items"]]

    def events_of(self, user):
        return self.get("/v1/users", user=user)["events"]

    def status(self):
        return self.get("/v1/status")


class LocalClient(Client):
    """The Flask app on a real Redis, with no workers: a test runs their jobs when it wants them."""

    def __init__(self, app, key, worker_sites, name):
        self.app, self.key, self.name = app, key, name
        self.sites, self._client = worker_sites, app.test_client()

    def send(self, method, target, payload, headers):
        headers = dict(headers)
        base = {"REMOTE_ADDR": headers.pop("Peer", "127.0.0.1")}
        response = self._client.open(
            target, method=method, data=payload, headers=headers, environ_base=base
        )
        return response.status_code, response.data, dict(response.headers)

    def with_key(self, key):
        return LocalClient(self.app, key, self.sites, self.name)

    @property
    def site(self):
        """The site as a worker sees it."""
        return self.sites.current(self.name)

    def refit(self):
        self.call("POST", "/v1/refit")
        with self.site.store.jobs.lease("refit") as lease:
            refit(self.site, lease.hold)
        assert self.status()["problem"] is None
        self.settle()

    def flush(self):
        """Waits for what requests have left to be written later."""
        self.app.extensions[OUTBOX].flush()

    def fold_in(self):
        while users := self.site.store.jobs.some_waiting(500):
            fold_in(self.site, users)

    def read_sources(self, **options):
        in_thread(read_if_free, self.site.store, **options)

    def recount(self):
        recount(self.site)
        self.settle()

    def settle(self):
        """Waits for the API to load the model and the counts, which it does beside its requests."""
        wanted = self.site.store.jobs.counters()

        def is_loaded():
            (site := self.app.extensions[SITES].current(self.name)).refresh()
            return (site.model_name or "", site.stream.name) == (wanted.model, wanted.counts)

        wait_for(is_loaded)


class HttpClient(Client):
    def __init__(self, port, key):
        self.port, self.key = port, key

    def send(self, method, target, payload, headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, target, payload, headers)
            response = connection.getresponse()
            return response.status, response.read(), dict(response.getheaders())
        finally:
            connection.close()

    def is_ready(self):
        try:
            return self.request("GET", "/readyz").status == 200
        except OSError, http.client.HTTPException:
            return False

    def settle(self):
        wait_for(lambda: not ((status := self.status())["backlog"] or status["refitting"]))

    def refit(self):
        self.call("POST", "/v1/refit")
        self.settle()
