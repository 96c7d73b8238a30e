"""What a fit and a list cost as a generated site grows."""

from benchmarks.generated import ORIGIN, Generated, item_id
from benchmarks.harness import Figures, KeptOpen, median_ms, refit, service
from eigenlink.cli.common import opened
from tests.support.processes import Served

LATER = 0.02  # of the events, which come between the two fits
NEWCOMERS = 2000


def measure(size: int) -> Figures:
    site = Generated(size)
    with service() as served:
        served.api.configure(allowed_origins=[ORIGIN])
        with opened(served.data_dir, "default") as (replica, _):
            site.store(replica, 0, int(size * (1 - LATER)))
        for items in site.catalogue():
            served.api.put(*items)
        yield from costs(served, site)


def costs(served: Served, site: Generated) -> Figures:
    api, size = served.api, len(site.users)
    api.settle()
    yield "Users", site.n_users
    yield "Items", site.n_items
    yield "Redis before a fit, bytes an event", api.status()["redis_bytes"] / api.status()["events"]
    yield from refit(served, "First fit")
    with opened(served.data_dir, "default") as (replica, _):
        site.store(replica, int(size * (1 - LATER)), size)
    api.settle()
    yield from refit(served, "Routine refit")
    yield "Events that it learned from", api.get("/v1/models")["models"][0]["events"]
    api.settle()

    def uncached() -> None:
        api.visit(user := site.some_user(), site.some_item())
        api.links(user=user)

    yield "Newcomers' next items in their top 10", hit_rate(api, site)
    yield "List, uncached, ms", median_ms(api, uncached, 1000)
    yield from _memory(served)


def hit_rate(api: KeptOpen, site: Generated) -> float:
    """Of users who are drawn afresh, and who have opened up to five items."""
    hits = [
        item_id(following) in api.links(history=[*map(item_id, history)])
        for *history, following in site.newcomers(NEWCOMERS)
    ]
    return sum(hits) / len(hits)


def _memory(served: Served) -> Figures:
    processes = served.find("eigenlink_service")[1:]
    mapped = [each for p in processes for each in p.memory_maps() if "/model/" in each.path]
    yield "Model, MB", max(each.size for each in mapped) / 1e6
    resident = [process.memory_info() for process in processes]
    yield "An API process's own memory, MB", max(each.rss - each.shared for each in resident) / 1e6
    yield "Redis with two models, MB", served.api.status()["redis_bytes"] / 1e6
