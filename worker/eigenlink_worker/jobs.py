"""The RQ jobs. Each takes a site's name and looks for itself what there is to do."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from eigenlink.errors import NotFoundError
from eigenlink.lists import folding
from eigenlink.site import Site, Sites, people
from eigenlink.store.connection import Database
from eigenlink.store.work import Lease
from eigenlink.times import now
from eigenlink_worker import counting, refitting

FOLD_IN_BATCH = 200
FOLD_IN_TURN_SECONDS = 5  # then other sites get their turn


def open_sites() -> Sites:
    return Sites(Database(os.environ["REDIS_URL"]))


_sites = cache(open_sites)


def fold_in(name: str) -> None:
    """Drains the users whose histories have changed."""

    def drain(site: Site, lease: Lease) -> None:
        deadline = time.monotonic() + FOLD_IN_TURN_SECONDS
        while time.monotonic() < deadline:
            users = site.store.work.some_waiting(FOLD_IN_BATCH)
            if not users or not folding.fold_in(site, users) or len(users) < FOLD_IN_BATCH:
                return

    _under_lease(name, "fold-in", drain)


def refit(name: str) -> None:
    """Recomputes the full SVD and every other model from the histories."""
    _under_lease(name, "refit", refitting.refit)


def recount(name: str) -> None:
    """Brings the snapshot of the live counts up to date."""
    _under_lease(name, "refit", lambda site, lease: counting.recount(site))


def place(name: str) -> None:
    """Places the active users in the space of a model that has come back into service."""

    def place_active(site: Site, lease: Lease) -> None:
        refitting.place(site, [user for _, user, _ in site.store.caches.places_since(0)])

    _under_lease(name, "refit", place_active)


def prune(name: str) -> None:
    """Applies `retention_days`."""

    def remove_old_visits(site: Site, lease: Lease) -> None:
        started = now()
        people.prune(site)
        site.store.work.note(pruned_at=started)

    _under_lease(name, "refit", remove_old_visits)


def refit_crashed(name: str, cause: str) -> None:
    with suppress(NotFoundError):
        refitting.crashed(open_sites().get(name).store, cause)


def _under_lease(name: str, lease_name: str, work: Callable[[Site, Lease], None]) -> None:
    with suppress(NotFoundError):  # the site was deleted meanwhile
        site = _sites().current(name)
        with site.store.work.lease(lease_name) as lease:
            if lease.taken:
                work(site, lease)
