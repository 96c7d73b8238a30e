"""The background jobs. Each is given a site's name, and finds for itself what there is to do."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from eigenlink.domain.times import now
from eigenlink.errors import EigenlinkError, NotFoundError, RewoundError
from eigenlink.operations import refit, retention, sources
from eigenlink.operations.fold_in import fold_in, index_users
from eigenlink.operations.recount import recount
from eigenlink.replica import SiteReplica, Sites
from eigenlink.storage.jobs import Lease
from eigenlink.storage.purging import purge_files
from eigenlink.storage.site import SiteStore
from eigenlink.storage.sites import find_site

log = logging.getLogger("eigenlink.jobs")

Job = Literal["fold_in", "refit", "recount", "index_users", "prune", "purge", "read_sources"]

FOLD_IN_BATCH = 200
FOLD_IN_TURN_SECONDS = 5  # then other sites get their turn
FOLD_IN_SECONDS = 600
SLOW_JOB_SECONDS = 4 * 3600
REST_SECONDS = 20  # after a failure
PURGE_REST_SECONDS = 3600  # as each try rewrites all that Redis holds


def seconds_for(job: Job) -> int:
    if job == "refit":
        return int(os.environ.get("EIGENLINK_REFIT_SECONDS") or SLOW_JOB_SECONDS)
    return FOLD_IN_SECONDS if job == "fold_in" else SLOW_JOB_SECONDS


def lease_for(job: Job) -> str:
    """A site runs one job at a time under each lease."""
    return {"fold_in": "fold-in", "purge": "purge", "read_sources": sources.LEASE}.get(job, "refit")


@dataclass(frozen=True)
class JobRunner:
    sites: Sites
    on_lease_lost: Callable[[], None] = lambda: None  # the job's work will then be thrown away
    timeout: type[Exception] = TimeoutError  # what is raised in a job at its deadline

    def run(self, job: Job, name: str) -> None:
        with self._resting_on_failure(job, name):
            if job == "purge":
                self._purge(self._store(name))
                return
            if job == "read_sources":
                self._read_sources(self._store(name))
                return
            site = self.sites.current(name)
            with site.store.jobs.lease(lease_for(job), self.on_lease_lost) as lease:
                if lease.taken:
                    self._run_under_lease(job, site, lease)

    def killed(self, job: Job, name: str, cause: str, started: int) -> None:
        """For a job whose process ended under it."""
        with self._resting_on_failure(job, name):
            if job != "refit":
                raise EigenlinkError(f"its process was ended by {cause}")
            if now() - started >= 1000 * seconds_for(job):
                refit.overran(self._store(name), started)
            else:
                refit.crashed(self._store(name), cause)

    def has_failed(self, job: Job, name: str) -> bool:
        """Whether it is resting after a failure, with its work undone."""
        return self._store(name).jobs.is_resting(job)

    def _run_under_lease(self, job: Job, site: SiteReplica, lease: Lease) -> None:
        store, started = site.store, now()
        match job:
            case "fold_in":
                _drain_backlog(site)
            case "refit":
                store.fits.sweep()
                store.counts.sweep([store.jobs.counters().counts])
                refit.refit(site, lease.hold, self.timeout)
            case "recount":
                recount(site)
            case "index_users":
                index_users(site)
            case "prune":
                retention.prune(site)
                store.jobs.mark_pruned(started)

    def _read_sources(self, store: SiteStore) -> None:
        from eigenlink.operations.read_sources import read_if_free  # the API needs no HTTP client

        read_if_free(store, self.on_lease_lost)

    def _purge(self, store: SiteStore) -> None:
        """Rid Redis's files of what was erased from this site, and from others on its server."""
        with store.jobs.lease(lease_for("purge")) as lease:
            if not lease.taken:
                return
            server = store.keyspace.shard.server
            beside = (s.jobs for s in self.sites.stores() if s.keyspace.shard.server is server)
            due = [jobs for jobs in beside if (u := jobs.state().upkeep).erased_at or u.purging]
            for jobs in due:
                jobs.begin_purge()
            purge_files(store.keyspace)
            for jobs in due:
                jobs.finish_purge()

    @contextmanager
    def _resting_on_failure(self, job: Job, name: str) -> Iterator[None]:
        """The work stays due, so a failed job is not kept: it is tried again after a rest."""
        try:
            yield
        except NotFoundError, RewoundError:
            pass  # the site was deleted or Redis has failed over, and the next job starts afresh
        except Exception as error:
            is_foreseen, extra = isinstance(error, EigenlinkError), {"fields": {"site": name}}
            log.error(f"{job} failed: {error}", exc_info=not is_foreseen, extra=extra)
            with suppress(EigenlinkError):
                seconds = PURGE_REST_SECONDS if job == "purge" else REST_SECONDS
                self._store(name).jobs.rest(job, seconds)

    def _store(self, name: str) -> SiteStore:
        return SiteStore(find_site(self.sites.database, name), self.sites.cache)


def _drain_backlog(site: SiteReplica) -> None:
    deadline = time.monotonic() + FOLD_IN_TURN_SECONDS
    while time.monotonic() < deadline:
        users = site.store.jobs.some_waiting(FOLD_IN_BATCH)
        if not users or not fold_in(site, users) or len(users) < FOLD_IN_BATCH:
            return
