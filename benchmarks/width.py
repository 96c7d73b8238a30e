"""Every route and command, on generated sites of several sizes."""

import csv
import itertools
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import msgspec
import numpy as np
import psutil

from benchmarks.generated import ORIGIN, Generated, item_id, user_id
from benchmarks.harness import KeptOpen, command, seconds_of, service
from eigenlink.operations.sites import create_site, rotate_key
from eigenlink.runtime.service import deployment
from tests.support.clients import wait_for
from tests.support.processes import Served, run

ROUNDS, REQUESTS = 5, 60
PROBE_PAUSE = 0.004  # between the lists that watch a refit or an import
EVALUATE_UP_TO = 100_000  # events; it fits thirteen methods, which takes minutes at a million

Figures = Iterator[tuple[str, float]]


def report(sizes: Sequence[int]) -> None:
    columns = []
    for size in sizes:
        columns.append(figures := {})
        for name, figure in measure(size):
            print(f"{size:,} events, {name}: {figure:.4g}", file=sys.stderr)
            figures[name] = f"{figure:,.0f}" if figure >= 100 else f"{figure:.2f}"
    print("| Events |", " | ".join(f"{size:,}" for size in sizes), "|")
    print("|---|" + "--:|" * len(sizes))
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column.get(name, "") for column in columns), "|")


def measure(size: int) -> Figures:
    site = Generated(size)
    with service() as served:
        api = served.api
        api.configure(allowed_origins=[ORIGIN])
        empty = api.status()["redis_bytes"]
        _post(api, site)
        yield "Redis before a fit, bytes an event", (api.status()["redis_bytes"] - empty) / size
        for items in site.catalogue():
            api.put(*items)
        yield from _refit(served, "First fit")
        yield from _reads(served, site)
        yield from _writes(served, site)
        yield from _dashboard(served, site)
        yield from _under_load(served, site)
        yield from _memory(served)
        yield from _commands(served, size)


def report_many_sites(count: int = 100, events: int = 5000) -> None:
    with service() as served, deployment(served.data_dir) as where:
        clients = []
        for number in range(count):
            create_site(where.sites, name := f"site-{number}")
            clients.append(KeptOpen(served.port, rotate_key(where.sites, name, "secret", 0)))
            _post(clients[-1], Generated(events, seed=number))
        for api in clients:
            wait_for(lambda api=api: api.status()["model"], seconds=3600)
        for api, number in itertools.product(clients, range(20)):
            # A new connection each time, so that every API process loads every site.
            KeptOpen(served.port, api.key).visit(user_id(number), item_id(number))
            KeptOpen(served.port, api.key).links(user=user_id(number))
        time.sleep(5)
        total = sum(process.memory_full_info().pss for process in served.tree())
        print(f"{count} sites of {events:,} events: {total / 1e6:,.0f} MB in all processes")


def _post(api: KeptOpen, site: Generated) -> None:
    for batch in site.batches():
        api.call("POST", "/v1/events", msgspec.json.encode(batch))


def _refit(served: Served, name: str) -> Figures:
    api, peak, began = KeptOpen(served.port, served.api.key), 0, time.perf_counter()
    api.call("POST", "/v1/refit")
    while (status := api.status())["refitting"]:
        for process in served.find("eigenlink_worker refit"):
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
        time.sleep(0.1)
    if status["problem"]:
        raise RuntimeError(status["problem"])
    yield f"{name}, s", time.perf_counter() - began
    yield f"{name}, peak MB", peak / 1e6


def _median_ms(api: KeptOpen, request: Callable[[], object], count: int = REQUESTS) -> float:
    """Of the last request that `request` makes."""
    return float(np.median([(request(), api.seconds)[1] for _ in range(count)])) * 1000


def _reads(served: Served, site: Generated) -> Figures:
    api, user, item = served.api, site.some_user, site.some_item
    public = KeptOpen(served.port, api.get("/v1/settings")["public_key"])

    def fresh(**query: Any) -> Any:
        """A list after an event, which no cache can hold."""
        api.visit(visitor := user(), item())
        return api.get("/v1/recommendations", user=visitor, **query)

    def second_page() -> None:
        query = {"user": user()}
        api.links(**query, cursor=api.get("/v1/recommendations", **query)["next"])

    def page_view() -> None:
        event = {"user": user(), "item": item()}
        body = {"user": event["user"], "events": [event], "details": True}
        public.call("POST", "/v1/recommendations", body)

    requests: dict[str, Callable[[], object]] = {
        "List, uncached": fresh,
        "List, unknown visitor": lambda: api.links(user="nobody"),
        "List, `tag` that passes 1%": lambda: fresh(tag="section-7"),
        "List, `not_tag`": lambda: fresh(not_tag="kind-1"),
        "List, `max_age`": lambda: fresh(max_age=36_500),
        "List, `among` 50": lambda: fresh(among=[item() for _ in range(50)]),
        "List, `explain` and `details`": lambda: fresh(explain="true", details="true"),
        "List, `diversity`": lambda: fresh(diversity=0.5),
        "List, second page": second_page,
        "List, group of 3": lambda: api.links(users=[user() for _ in range(3)]),
        "List, `method=svd`": lambda: fresh(method="svd"),
        "List, `method=neighbours`": lambda: fresh(method="neighbours"),
        "Similar": lambda: api.links("similar", item=item()),
        "Popular": lambda: api.links("popular"),
        "Onboarding": lambda: api.links("onboarding"),
        "Search, with a user": lambda: api.links("search", q=site.words(0, 2), user=user()),
        "Predictions, 20 items": lambda: api.links(
            "predictions", user=user(), item=[item() for _ in range(20)]
        ),
        "Predictions, best 10": lambda: api.links("predictions", user=user()),
        "Neighbours": lambda: api.get("/v1/neighbours", user=user()),
    }
    # In rounds, so that whatever else the machine does falls on all of them alike.
    rounds = [
        [
            *(_median_ms(api, request) for request in requests.values()),
            _median_ms(public, page_view),
        ]
        for _ in range(ROUNDS)
    ]
    names = [*requests, "Public key, event and list in one call"]
    for name, figure in zip(names, np.median(rounds, axis=0), strict=True):
        yield f"{name}, ms", figure


def _writes(served: Served, site: Generated) -> Figures:
    api, numbers = served.api, itertools.count()
    requests: dict[str, Callable[[], object]] = {
        "One event": lambda: api.visit(site.some_user(), site.some_item()),
        "Export a user": lambda: api.events_of(site.some_user()),
        "Merge": lambda: api.call(
            "POST", "/v1/users/merge", {"from": user_id(next(numbers)), "into": "account"}
        ),
        "Erase": lambda: api.call("DELETE", "/v1/users", user=user_id(next(numbers))),
    }
    for name, request in requests.items():
        yield f"{name}, ms", _median_ms(api, request, 50)


def _dashboard(served: Served, site: Generated) -> Figures:
    api, form = served.api, {"Content-Type": "application/x-www-form-urlencoded"}
    cookie = api.send("POST", "/dashboard/sign-in", f"key={api.key}".encode(), form)[2][
        "Set-Cookie"
    ]
    pages = {
        "overview": "",
        "visitor": f"visitors?{urlencode({'user': user_id(200)})}",
        "item": f"item?{urlencode({'item': item_id(3)})}",
        "item search": "items?q=w5x",
        "map": "map",
    }

    def show(page: str) -> None:
        status, *_ = api.send(
            "GET", f"/dashboard/{page}", None, {"Cookie": cookie.partition(";")[0]}
        )
        if status != 200:
            raise RuntimeError(f"/dashboard/{page} gave {status}")

    for name, page in pages.items():
        yield f"Dashboard, {name}, ms", _median_ms(api, partial(show, page), 9)


def _under_load(served: Served, site: Generated) -> Figures:
    api = served.api

    def p99(work: Callable[[], object]) -> float:
        with ThreadPoolExecutor(1) as pool:
            running, seconds = pool.submit(work), []
            while not running.done():
                api.links(user=site.some_user(), item=site.some_item())
                seconds.append(api.seconds)
                time.sleep(PROBE_PAUSE)
            running.result()
        return float(np.quantile(seconds, 0.99)) * 1000

    yield "List's 99th percentile, quiet, ms", p99(lambda: time.sleep(10))
    file = served.data_dir.parent / "more.csv"
    with file.open("w", newline="") as text:
        writer = csv.DictWriter(text, ["user", "item", "time", "rating"])
        writer.writeheader()
        for batch in Generated(max(len(site.users) // 50, 1000), seed=1).batches():
            writer.writerows(batch)
    yield (
        "… during an import of 2% more, ms",
        p99(lambda: command(served, "import", file, "--no-refit")),
    )
    refit: list[tuple[str, float]] = []
    yield (
        "… during a refit and model swap, ms",
        p99(lambda: refit.extend(_refit(served, "Next refit"))),
    )
    yield from refit


def _memory(served: Served) -> Figures:
    for _ in range(50):
        KeptOpen(served.port, served.api.key).links(user=user_id(200))
    processes = served.find("eigenlink_service")[1:]
    mapped = [each for p in processes for each in p.memory_maps() if "/model/" in each.path]
    sizes = {each.path: each.size for each in mapped}
    yield "Model, MB", max(sizes.values()) / 1e6
    yield (
        "Copies of it in the API's memory",
        sum(m.pss for m in mapped) / max(m.rss for m in mapped),
    )
    yield "An API process's own memory, MB", max(p.memory_full_info().uss for p in processes) / 1e6
    yield "Redis with two models, MB", served.api.status()["redis_bytes"] / 1e6


def _commands(served: Served, size: int) -> Figures:
    folder: Path = served.data_dir.parent
    commands = {
        "status": ["status"],
        "recommend": ["recommend", user_id(200)],
        "export": ["export", folder / "events.csv"],
        "backup": ["backup", folder / "site.backup"],
        "restore": ["restore", folder / "site.backup", "--site", "copy"],
    } | ({"evaluate": ["evaluate"]} if size <= EVALUATE_UP_TO else {})
    yield "`eigenlink --help`, s", seconds_of(lambda: run("--help"))
    for name, words in commands.items():
        yield f"`eigenlink {name}`, s", seconds_of(lambda words=words: command(served, *words))
