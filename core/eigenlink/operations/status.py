"""How a site is doing."""

import time
from collections.abc import Iterator
from itertools import takewhile

import msgspec

from eigenlink.operations.shared_address import shared_address_warning
from eigenlink.replica import SiteReplica, Sites


class Status(msgspec.Struct):
    events: int
    users: int
    items: int
    model: str | None
    refitting: bool
    backlog: int  # users who wait for a fold-in
    redis_bytes: int
    problem: str | None  # why the latest fit does not serve, if something went wrong with it
    warnings: list[str]  # what else the owner should mend, each as a whole sentence


def status_of(site: SiteReplica) -> Status:
    store = site.store
    counters, refits, *_ = store.jobs.state()
    newer = takewhile(lambda fit: fit.status != "serving", store.fits.recent())
    disk = store.keyspace.shard.disk_space()
    warnings = disk and disk.warning(), shared_address_warning(site)
    return Status(
        events=counters.events,
        users=store.histories.count(),
        items=counters.items - counters.forgotten,
        model=counters.model or None,
        refitting=refits.is_pending,
        backlog=store.jobs.backlog(),
        redis_bytes=redis_memory(site)[0],
        problem=next((fit.reason for fit in newer if fit.reason), None),
        warnings=[text for text in warnings if text],
    )


def every_status(sites: Sites) -> dict[str, Status]:
    names = (store.keyspace.name for store in sites.stores())
    return {name: status_of(sites.get(name)) for name in names}


def redis_memory(site: SiteReplica) -> tuple[int, int]:
    """The bytes that the site's Redis uses, and its limit or 0."""
    memory = site.store.keyspace.info("memory")
    return int(memory["used_memory"]), int(memory.get("maxmemory", 0))


def measurements(site: SiteReplica) -> Iterator[tuple[str, str, float]]:
    """Each metric's name, meaning and value."""
    store, (used, limit) = site.store, redis_memory(site)
    (counters, refits, last_refit, *_), fits = store.jobs.state(), store.fits.recent()
    failures = len(list(takewhile(lambda fit: fit.status in ("failed", "damaged"), fits)))
    yield "accepted_events_total", "Events ever stored.", counters.sequence
    yield "events", "Events held.", counters.events
    yield "users", "Users held.", store.histories.count()
    yield "items", "Items held.", counters.items - counters.forgotten
    yield "backlog_users", "Users who wait for a fold-in.", store.jobs.backlog()
    yield "refitting", "1 while a refit is asked for or under way.", refits.is_pending
    yield "refit_failures", "The latest refits in a row that failed or were damaged.", failures
    yield "refit_duration_seconds", "How long the last refit took.", last_refit.millis / 1000
    for fit in fits:
        if fit.status == "serving":
            yield "model_age_seconds", "The serving model's age.", round(time.time() - fit.time)
    yield "redis_used_bytes", "The memory that Redis uses.", used
    yield "redis_max_bytes", "Its limit, or 0 for none.", limit
    if disk := store.keyspace.shard.disk_space():
        yield "disk_free_bytes", "Free space on Redis's disk.", disk.free
        yield "disk_needed_bytes", "With less free than this, new data is refused.", disk.needed
