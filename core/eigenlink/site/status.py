"""How a site is doing."""

from itertools import takewhile

import msgspec

from eigenlink.site.shared_address import shared_address_warning
from eigenlink.store.disk import disk_warning
from eigenlink.store.site import SiteStore

_CHECKS = disk_warning, shared_address_warning  # each gives a warning, or None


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


def status_of(store: SiteStore) -> Status:
    progress, fits = store.work.progress(), store.fits.recent()
    newer = takewhile(lambda fit: fit.status != "serving", fits)
    return Status(
        events=progress.events,
        users=store.histories.count(),
        items=progress.items - store.space.counters("forgotten")[0],
        model=progress.model or None,
        refitting=progress.refitting,
        backlog=store.work.backlog(),
        redis_bytes=int(store.space.info("memory")["used_memory"]),
        problem=next((fit.reason for fit in newer if fit.reason), None),
        warnings=[text for check in _CHECKS if (text := check(store))],
    )
