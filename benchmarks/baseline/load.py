"""The same load on Eigenlink and on the baseline. The rates from `wrk` need it on the PATH."""

import hashlib
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from redis import Redis
from rq import Queue

from benchmarks.harness import KeptOpen, as_the_script, seconds_of, service
from tests.support.clients import wait_for
from tests.support.processes import Running, free_port, is_listening, redis_server

SECONDS = 4
BROWSERS = 4
RETURNING = 200
PAGES_A_VISIT = 5
ORIGIN = "https://www.example.org"

BACK_END = "Page views/s from a back end"

Event = dict[str, str]
View = Callable[[KeptOpen, str, str], list[str]]  # a user opens a page, and gets its links


class Target(NamedTuple):
    api: KeptOpen
    refit: Callable[[], object]
    settle: Callable[[], object]  # waits until no job is left
    redis_bytes: Callable[[], int]


@contextmanager
def eigenlink() -> Iterator[Target]:
    with service() as served:
        api = served.api
        yield Target(api, api.refit, api.settle, lambda: api.status()["redis_bytes"])


@contextmanager
def baseline() -> Iterator[Target]:
    port, python = free_port(), [sys.executable, "-m"]
    server = ["gunicorn", "-k", "gthread", "-w", 2, "-b", f"127.0.0.1:{port}"]
    server += ["--keep-alive", 600, "--no-control-socket"]
    worker = ["rq.cli", "worker", "-q", "-w", "rq.worker.SimpleWorker", "--url"]
    with (
        redis_server("--appendfsync", "everysec", "--unixsocket", "redis.sock") as tcp,
        Redis.from_url(tcp) as store,
    ):
        env = {"BASELINE_REDIS": (url := f"unix://{store.config_get('dir')['dir']}/redis.sock")}
        jobs = Queue(connection=store)

        def refit() -> None:
            jobs.enqueue("benchmarks.baseline.app.fit", job_timeout=3600)
            wait_for(lambda: store.exists("fits"), 600)

        with (
            Running([*python, *server, "benchmarks.baseline.app:app"], env),
            Running([*python, *worker, url], env) as working,
        ):
            wait_for(lambda: is_listening(port))
            (api := KeptOpen(port, None)).links(user="nobody")
            settle = partial(wait_for, lambda: not len(jobs), 600)
            yield Target(api, refit, settle, lambda: store.info("memory")["used_memory"])
            working.kill_tree()  # RQ can miss a SIGTERM that comes between two jobs


def as_on_a_site(row: dict[str, str]) -> Event:
    """Real ids are a cookie and a URL, much longer than a research set's."""
    cookie = hashlib.sha256(row["user"].encode()).hexdigest()[:32]
    return {"user": cookie, "item": as_url(row["item"])}


def as_url(item: str) -> str:
    return f"{ORIGIN}/library/articles/2026/{quote(item, '')}"


def rates(target: Target, events: list[Event]) -> dict[str, float]:
    api, empty = target.api, target.redis_bytes()
    found = {"Bulk events/s": len(events) / seconds_of(lambda: api.record(events))}
    found["Events per Redis MB"] = 1e6 * len(events) / (target.redis_bytes() - empty)
    target.refit()
    pages = _entry_pages(events)
    api.record([{"user": f"r{n}", "item": page} for n, page in enumerate(pages, 1)])
    target.settle()
    found[BACK_END] = _page_views(api, pages, _from_a_back_end)
    target.settle()
    asking = f'"GET", "/v1/recommendations?user=r" .. math.random({RETURNING})'
    found["Cached lists/s"] = _wrk(api, asking) / SECONDS
    posting = (
        """"POST", "/v1/events", nil, string.format('[{"user":"s%d","item":"%s"}]', """
        f"math.random(100000), pages[math.random({RETURNING})])"
    )
    began, posted = time.monotonic(), _wrk(api, posting, pages)
    target.settle()  # an event counts once it has been folded in
    return found | {"Single events/s": posted / (time.monotonic() - began)}


def script_rates(target: Target, events: list[Event], items: list[Any]) -> dict[str, float]:
    """Under the public key, with the site's pages listed, so that the ranker reads them too."""
    api = target.api
    if items:
        api.put(*items)
        target.refit()
    api.configure(allowed_origins=[ORIGIN])
    public, found = KeptOpen(api.port, api.get("/v1/settings")["public_key"]), {}
    for rows, name in enumerate(("one list", "two rows"), 1):
        target.settle()
        rate = _page_views(public, _entry_pages(events), partial(_by_the_script, rows))
        found[f"Page views/s by the script, {name}"] = rate
    return found


def _entry_pages(events: list[Event]) -> list[str]:
    return [event["item"] for event in random.Random(0).choices(events, k=RETURNING)]


def _page_views(api: KeptOpen, entries: list[str], view: View) -> float:
    """Visitors follow the links they are given. A view ends with a list that knows of it."""

    def browse(browser: int) -> int:
        own, rng, views = KeptOpen(api.port, api.key), random.Random(browser), 0
        end, user, links = time.monotonic() + SECONDS, "", entries
        while time.monotonic() < end:
            if views % PAGES_A_VISIT == 0:
                user, links = f"anon-{secrets.token_hex(16)}", entries
            links = view(own, user, rng.choice(links))
            views += 1
        return views

    with ThreadPoolExecutor(BROWSERS) as pool:
        return sum(pool.map(browse, range(BROWSERS))) / SECONDS


def _from_a_back_end(api: KeptOpen, user: str, page: str) -> list[str]:
    api.visit(user, page)
    while not (links := api.links(user=user)) or page in links:
        time.sleep(0.002)
    return links


def _by_the_script(rows: int, api: KeptOpen, user: str, page: str) -> list[str]:
    answer = api.call("POST", "/v1/lists", as_the_script(user, page, rows))
    return [link["item"] for link in answer["lists"][0]["items"]]


def _wrk(api: KeptOpen, arguments: str, pages: Any = ()) -> int:
    """How many requests 16 connections complete. `arguments` are `wrk.format`'s, in Lua."""
    headers = {"Authorization": f"Bearer {api.key}", "Content-Type": "application/json"}
    options = [part for name, value in headers.items() for part in ("-H", f"{name}: {value}")]
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        table = ",".join(f"[[{page}]]" for page in pages)
        script.write(f"pages = {{{table}}}\nfunction request() return wrk.format({arguments}) end")
        script.flush()
        words = ["wrk", "-t1", "-c16", f"-d{SECONDS}", "-s", script.name, *options]
        report = subprocess.check_output([*words, f"http://127.0.0.1:{api.port}"], text=True)
    if "Non-2xx" in report or not (done := re.search(r"(\d+) requests in", report)):
        raise RuntimeError(report)
    return int(done[1])
