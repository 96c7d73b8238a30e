"""The jobs. Each takes a site's name and looks for itself what there is to do."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from eigenlink.errors import EigenlinkError, NotFoundError, RewoundError
from eigenlink.lists import folding
from eigenlink.site import Site, Sites, people
from eigenlink.store.connection import Database
from eigenlink.store.purging import purge_files
from eigenlink.store.site import SiteStore
from eigenlink.store.sites import find_site
from eigenlink.store.work import Lease
from eigenlink.times import now
from eigenlink_worker import counting, refitting

log = logging.getLogger("eigenlink.jobs")

Job = Callable[[str], None]

FOLD_IN_BATCH = 200
FOLD_IN_TURN_SECONDS = 5  # then other sites get their turn
FOLD_IN_SECONDS = 600
SLOW_JOB_SECONDS = 4 * 3600
REST_SECONDS = 20  # after a failure
PURGE_REST_SECONDS = 3600  # as each try rewrites all that Redis holds

superseded = threading.Event()  # a job has lost its lease, so its work will be thrown away
_this_thread = threading.local()


def open_sites() -> Sites:
    return Sites(Database(os.environ["REDIS_URL"]))


def seconds_for(job: Job) -> int:
    if job is refit:
        return int(os.environ.get("EIGENLINK_REFIT_SECONDS") or SLOW_JOB_SECONDS)
    return FOLD_IN_SECONDS if job is fold_in else SLOW_JOB_SECONDS


def fold_in(name: str) -> None:
    """Drains the users whose histories have changed."""

    def drain(site: Site, lease: Lease) -> None:
        deadline = time.monotonic() + FOLD_IN_TURN_SECONDS
        while time.monotonic() < deadline:
            users = site.store.work.some_waiting(FOLD_IN_BATCH)
            if not users or not folding.fold_in(site, users) or len(users) < FOLD_IN_BATCH:
                return

    _under_lease(fold_in, name, "fold-in", drain)


def refit(name: str) -> None:
    """Recomputes the full SVD and every other model from the histories."""

    def sweep_and_refit(site: Site, lease: Lease) -> None:
        site.store.fits.sweep()
        site.store.snapshots.sweep([site.store.work.progress().counts])
        refitting.refit(site, lease)

    _under_lease(refit, name, "refit", sweep_and_refit)


def recount(name: str) -> None:
    """Brings the snapshot of the live counts up to date."""
    _under_lease(recount, name, "refit", lambda site, lease: counting.recount(site))


def place(name: str) -> None:
    """Places the active users in the space of a model that has come back into service."""

    def place_active(site: Site, lease: Lease) -> None:
        refitting.place(site, [user for _, user, _ in site.store.caches.places_since(0)])

    _under_lease(place, name, "refit", place_active)


def prune(name: str) -> None:
    """Applies `retention_days`."""

    def remove_old_visits(site: Site, lease: Lease) -> None:
        started = now()
        people.prune(site)
        site.store.work.note(pruned_at=started)

    _under_lease(prune, name, "refit", remove_old_visits)


def purge(name: str) -> None:
    """Rids Redis's files of what was erased from this site, and from the others on its server."""
    with _resting_on_failure(purge, name):
        store = _store(name)
        with store.work.lease("purge") as lease:
            if not lease.taken:
                return
            server = store.space.shard.server
            beside = [each for each in _sites().stores() if each.space.shard.server is server]
            due = [each for each in beside if (p := each.work.progress()).erased_at or p.purging]
            for each in due:
                each.work.begin_purge()
            purge_files(store.space)
            for each in due:
                each.work.note(purging=0)


def killed(job: Job, name: str, cause: str, started: int) -> None:
    """For a job whose process ended under it."""
    with _resting_on_failure(job, name):
        if job is not refit:
            raise EigenlinkError(f"its process was ended by {cause}")
        if now() - started >= 1000 * seconds_for(refit):
            refitting.overran(_store(name), started)
        else:
            refitting.crashed(_store(name), cause)


def has_failed(job: Job, name: str) -> bool:
    """Whether it is resting after a failure, with its work undone."""
    return _store(name).work.is_resting(job.__name__)


def _under_lease(job: Job, name: str, lease_name: str, work: Callable[[Site, Lease], None]) -> None:
    with _resting_on_failure(job, name):
        site = _sites().current(name)
        with site.store.work.lease(lease_name, superseded.set) as lease:
            if lease.taken:
                work(site, lease)


@contextmanager
def _resting_on_failure(job: Job, name: str) -> Iterator[None]:
    """The work stays due, so a failed job is not kept: it is tried again after a rest."""
    try:
        yield
    except (NotFoundError, RewoundError):
        pass  # the site was deleted or Redis has failed over, and the next job starts afresh
    except Exception as error:
        is_foreseen, fields = isinstance(error, EigenlinkError), {"site": name}
        log.error(
            f"{job.__name__} failed: {error}", exc_info=not is_foreseen, extra={"fields": fields}
        )
        with suppress(EigenlinkError):
            _store(name).work.rest(
                job.__name__, PURGE_REST_SECONDS if job is purge else REST_SECONDS
            )


def _sites() -> Sites:
    """A thread's own, which keeps models loaded from one job to the next."""
    if not hasattr(_this_thread, "sites"):
        _this_thread.sites = open_sites()
    sites: Sites = _this_thread.sites
    return sites


def _store(name: str) -> SiteStore:
    return SiteStore(find_site(_sites().database, name), _sites().cache)
