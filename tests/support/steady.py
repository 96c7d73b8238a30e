"""Steady traffic through a fault, and the check that every acknowledged event is there once."""

import http.client
import itertools
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from eigenlink.operations.jobs import JobRunner
from eigenlink_worker import jobs
from tests.support import traffic
from tests.support.clients import wait_for

USERS = [f"steady-{number}" for number in range(20)]

_newcomers = itertools.count()


def insist(api, method, path, body=None, **query):
    """Sends a request until it is answered, as a careful client does."""

    def answered():
        with suppress(OSError, http.client.HTTPException):
            answer = api.request(method, path, body, **query)
            assert answer.status < 300 or is_refusal(answer), answer
            return answer.status < 300 and answer

    return wait_for(answered, 120).body


def is_refusal(answer):
    return answer.status == 503 and "Retry-After" in answer.headers


def start_fitted(api):
    """Gives a site with real workers a model. Later refits come only when asked for."""
    insist(api, "PATCH", "/v1/settings", {"auto_refit": False})
    events = [event | {"id": f"first-{n}"} for n, event in enumerate(traffic.visits())]
    insist(api, "POST", "/v1/events", events)
    insist(api, "POST", "/v1/refit")
    wait_for_workers(api)


def wait_for_workers(api):
    """Waits for any pending refit, and then for the fold-in of a newcomer."""
    wait_for(lambda: not insist(api, "GET", "/v1/status")["refitting"], 90)
    status, user = insist(api, "GET", "/v1/status"), f"newcomer-{next(_newcomers)}"
    assert status["model"]
    assert status["problem"] is None
    insist(api, "POST", "/v1/events", {"user": user, "item": traffic.page("jazz", 1)})
    wait_for(lambda: insist(api, "GET", "/v1/users", user=user)["cached"]["features"], 90)


class Steady:
    """Two clients that record and read. An event has no time, so only its `id` spares a repeat."""

    def __init__(self, *apis):
        self._apis, self._numbers, self._running = apis, itertools.count(1), True
        self.acknowledged = []

    def __enter__(self):
        self._threads = ThreadPoolExecutor(2)
        self._clients = [self._threads.submit(self._run, self._apis[n]) for n in (0, -1)]
        self.wait_for_more()
        return self

    def __exit__(self, kind, *_):
        try:
            if not kind:
                self.wait_for_more()
        finally:
            self._running = False
            self._threads.shutdown(wait=not kind)
        if not kind:
            for client in self._clients:
                client.result()
            self._check()

    def wait_for_more(self):
        enough = len(self.acknowledged) + 12
        wait_for(lambda: len(self.acknowledged) >= enough or self._raise_any_failure(), 120)

    def _raise_any_failure(self):
        for client in self._clients:
            if client.done():
                client.result()

    def _run(self, api):
        while self._running:
            events = [_event(next(self._numbers)) for _ in range(3)]
            assert insist(api, "POST", "/v1/events", events) == {"accepted": 3, "rejected": []}
            self.acknowledged += events
            links = insist(api, "GET", "/v1/recommendations", user=events[0]["user"])["items"]
            assert len(links) == 10
            assert events[0]["item"] not in [link["item"] for link in links]
            time.sleep(0.03)

    def _check(self):
        held = Counter(
            (user, event["item"], event["seconds"])
            for user in USERS
            for event in insist(self._apis[0], "GET", "/v1/users", user=user)["events"]
        )
        assert held == Counter((e["user"], e["item"], e["seconds"]) for e in self.acknowledged)


def _event(number):
    # Every fifth is on a new item, whose number a failover might give out twice.
    item = f"item-{number}" if number % 5 == 0 else traffic.page("jazz", number % 19)
    user = USERS[number % len(USERS)]
    return {"id": str(number), "user": user, "item": item, "type": "dwell", "seconds": number}


def job_runner():
    """As a new worker has it, for the Redis at REDIS_URL."""
    return JobRunner(jobs.open_sites())


def run_job(job, site):
    job_runner().run(job, site)
