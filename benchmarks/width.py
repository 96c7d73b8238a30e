"""Every route and command, on generated sites of several sizes."""

import csv
import itertools
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import msgspec
import numpy as np

from benchmarks.crawl import GeneratedSite
from benchmarks.generated import ORIGIN, Generated, item_id, user_id
from benchmarks.harness import (
    Figures,
    KeptOpen,
    as_the_script,
    command,
    median_ms,
    refit,
    seconds_of,
    service,
)
from eigenlink.operations.sites import create_site, rotate_key
from eigenlink.runtime.service import deployment
from tests.support.clients import wait_for
from tests.support.processes import Running, Served, free_port, is_listening, run

ROUNDS = 5
CRAWLED_PAGES = 2000
PROBE_PAUSE = 0.004  # between the lists that watch a refit or an import
PLACEMENT = {
    "name": "home",
    "filter": "price < 100",
    "pins": [{"item": item_id(3)}],
    "boosts": [{"filter": '"kind-1" in tags', "factor": 2}],
}


def measure(size: int) -> Figures:
    site = Generated(size)
    with service() as served:
        api = served.api
        api.configure(allowed_origins=[ORIGIN])
        _post(api, site)
        for items in site.catalogue():
            api.put(*(i | {"attributes": {"price": 1 + n % 200}} for n, i in enumerate(items)))
        _buy(api, site)
        api.call("PUT", "/v1/placements", PLACEMENT)
        api.call("POST", "/v1/refit")
        api.settle()
        yield from _reads(served, site)
        yield from _writes(served, site)
        yield from _dashboard(served, site)
        yield from _under_load(served, site)
        yield from _commands(served)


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


def _buy(api: KeptOpen, site: Generated) -> None:
    """One user in fifty buys what they have visited."""
    rows = np.flatnonzero(site.users % 50 == 0)
    pairs = zip(site.users[rows].tolist(), site.items[rows].tolist(), strict=True)
    api.record(
        [
            {"user": user_id(user), "item": item_id(item), "type": "purchase", "order": user}
            for user, item in pairs
        ]
    )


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
        public.call("POST", "/v1/lists", as_the_script(user(), item(), 2))

    requests: dict[str, Callable[[], object]] = {
        "List, uncached": fresh,
        "List, unknown visitor": lambda: api.links(user="nobody"),
        "List, `tag` that passes 1%": lambda: fresh(tag="section-7"),
        "List, `filter` that passes 2%": lambda: fresh(filter="price < 5"),
        "List, placement with a filter, a pin and a boost": lambda: fresh(placement="home"),
        "List, `rotation`": lambda: fresh(rotation=0.25),
        "List, `include_seen`": lambda: fresh(include_seen="true"),
        "List, `only_seen`": lambda: fresh(only_seen="visit"),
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
        "Popular, `days`": lambda: api.links("popular", days=7),
        "Best sellers": lambda: api.links("popular", by="purchases"),
        "Together": lambda: api.links("together", item=item()),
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
            *(median_ms(api, request) for request in requests.values()),
            median_ms(public, page_view),
        ]
        for _ in range(ROUNDS)
    ]
    names = [*requests, "The script's call: an event and two rows"]
    for name, figure in zip(names, np.median(rounds, axis=0), strict=True):
        yield f"{name}, ms", figure


def _writes(served: Served, site: Generated) -> Figures:
    api, numbers = served.api, itertools.count()
    requests: dict[str, Callable[[], object]] = {
        "One event": lambda: api.visit(site.some_user(), site.some_item()),
        "Change a price": lambda: api.put({"item": site.some_item(), "attributes": {"price": 5}}),
        "A page of users": lambda: api.get("/v1/users"),
        "Statistics": lambda: api.get("/v1/stats"),
        "Export a user": lambda: api.events_of(site.some_user()),
        "Merge": lambda: api.call(
            "POST", "/v1/users/merge", {"from": user_id(next(numbers)), "into": "account"}
        ),
        "Erase": lambda: api.call("DELETE", "/v1/users", user=user_id(next(numbers))),
    }
    for name, request in requests.items():
        yield f"{name}, ms", median_ms(api, request, 50)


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
        "clicks": "clicks",
        "sources": "sources",
        "placement editor": "placement?name=home",
    }

    def show(page: str) -> None:
        status, *_ = api.send(
            "GET", f"/dashboard/{page}", None, {"Cookie": cookie.partition(";")[0]}
        )
        if status != 200:
            raise RuntimeError(f"/dashboard/{page} gave {status}")

    for name, page in pages.items():
        yield f"Dashboard, {name}, ms", median_ms(api, partial(show, page), 9)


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
    yield "… during a refit and model swap, ms", p99(lambda: list(refit(served, "")))
    with _website() as address:
        yield "… during a crawl, ms", p99(lambda: _read_source(served, address))
    with _feed(served, site) as address:
        yield "… during a feed of all prices, ms", p99(lambda: _read_source(served, address))


def _read_source(served: Served, address: str) -> None:
    api = KeptOpen(served.port, served.api.key)
    api.configure(sources=[address])
    api.call("POST", "/v1/sources/refresh")
    while (state := api.get("/v1/sources"))["reading"]:
        time.sleep(0.2)
    if not state["sources"][0]["items"]:
        raise RuntimeError(state)


@contextmanager
def _website() -> Iterator[str]:
    """In a process of its own, so that it never holds up the client that is timing lists."""
    with GeneratedSite(CRAWLED_PAGES, has_sitemap=True) as website:
        server = multiprocessing.get_context("fork").Process(target=website.serve_forever)
        server.daemon = True
        server.start()
        yield website.origin
        server.terminate()


@contextmanager
def _feed(served: Served, site: Generated) -> Iterator[str]:
    folder, port = served.data_dir.parent / "feed", free_port()
    rows = (f"{item_id(item)},{1 + item % 199}\n" for item in range(site.n_items))
    folder.mkdir()
    (folder / "prices.csv").write_text("item,price\n" + "".join(rows))
    with Running([sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", folder, port]):
        wait_for(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}/prices.csv"


def _commands(served: Served) -> Figures:
    folder: Path = served.data_dir.parent
    commands = {
        "status": ["status"],
        "recommend": ["recommend", user_id(200)],
        "export": ["export", folder / "events.csv"],
        "backup": ["backup", folder / "site.backup"],
        "restore": ["restore", folder / "site.backup", "--site", "copy"],
        "evaluate": ["evaluate"],
    }
    yield "`eigenlink --help`, s", seconds_of(lambda: run("--help"))
    for name, words in commands.items():
        yield f"`eigenlink {name}`, s", seconds_of(lambda words=words: command(served, *words))
