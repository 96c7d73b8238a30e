"""Deciding what is due. Many schedulers may run: a job that finds nothing to do is cheap."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

from redis.exceptions import RedisError
from rq import Queue

from eigenlink.errors import EigenlinkError
from eigenlink.site import Sites
from eigenlink.store import checks
from eigenlink.store.config import read_config
from eigenlink.store.site import SiteStore
from eigenlink.store.work import Progress
from eigenlink.times import apart, now
from eigenlink_worker import jobs

log = logging.getLogger("eigenlink.schedule")

TICK_SECONDS = 0.25
SECOND, HOUR = 1000, 3_600_000

GROWTH = 0.1  # a site is refitted when its events or texts have grown by this share
MOST_NEW_TEXTS = 1000  # or by so many texts, well before they outgrow what an API process keeps
REFIT_EVERY = HOUR  # and this often, while anything changes
REST = 4  # but it rests so many times as long as the last refit took
QUIET, PATIENCE = SECOND, 5 * SECOND  # a burst of events may end first, if it does so soon
RECOUNT_STEPS = 16_384
PRUNE_EVERY = 6 * HOUR
PURGE_AFTER = HOUR  # so that one rewrite of Redis's files serves many erasures


@dataclass
class Pulse:
    """What one scheduler has seen of a site's activity, timed by the monotonic clock."""

    changes: int = -1
    changed_at: int = 0
    calm_at: int = 0  # when it was last quiet, or gave up waiting for that

    def is_calm(self, progress: Progress, patience: int) -> bool:
        moment = time.monotonic_ns() // 1_000_000
        if (changes := progress.revision + progress.catalogue) != self.changes:
            if moment - self.changed_at >= QUIET:
                self.calm_at = moment
            self.changes, self.changed_at = changes, moment
        return moment - self.changed_at >= QUIET or moment - self.calm_at >= patience


def is_refit_due(progress: Progress, new_texts: int, moment: int) -> bool:
    changed = progress.revision != progress.tried_revision or new_texts > 0
    waited = apart(moment, progress.tried_at)
    # No refit outlasts its time limit by much. If one seems to have, the clock jumped during it.
    is_timed = progress.tried_millis <= SECOND * jobs.seconds_for(jobs.refit) + HOUR
    if not (progress.events or new_texts) or (is_timed and waited < REST * progress.tried_millis):
        return False
    grown = changed and (
        progress.sequence - progress.tried_sequence >= GROWTH * progress.tried_events
        or new_texts >= min(GROWTH * progress.items, MOST_NEW_TEXTS)
    )
    return grown or (waited >= REFIT_EVERY and (changed or not progress.model))


class Scheduler:
    def __init__(self, sites: Sites, quick: Queue, slow: Queue) -> None:
        self._sites, self._quick, self._slow = sites, quick, slow
        self._pulses: dict[str, Pulse] = {}
        self._waiting: dict[Queue, set[str]] = {}  # this round's reading of each queue
        self._chore: threading.Thread | None = None

    def run(self) -> None:
        logged: set[str] = set()
        while True:
            started = time.monotonic()
            failures = set(self.tick())
            for failure in failures - logged:
                log.warning(failure)
            logged = failures
            # With many sites a round takes longer, and still uses little of a core.
            time.sleep(max(TICK_SECONDS, min(20 * (time.monotonic() - started), 2)))

    def tick(self) -> list[str]:
        """One round of all sites. Gives what went wrong: one site's trouble stops no other."""
        try:
            stores = self._sites.stores()
        except EigenlinkError as error:
            return [str(error)]
        self._pulses = {s.space.id: self._pulses.get(s.space.id, Pulse()) for s in stores}
        self._waiting, failures = {}, []
        for store in stores:
            try:
                self._attend(store)
            except EigenlinkError as error:
                failures.append(str(error))
            except RedisError as error:
                failures.append(f"the job queue is unavailable: {error}")
            except Exception as error:  # if this thread ended, no work would ever be done again
                failures.append(f"the site {store.space.name} can't be scheduled: {error!r}")
        return failures

    def _attend(self, store: SiteStore) -> None:
        work, progress = store.work, store.work.progress()
        is_purge_due = progress.erased_at and apart(now(), progress.erased_at) >= PURGE_AFTER
        if (is_purge_due or progress.purging) and _is_free(store, jobs.purge, "purge"):
            self._do_here(jobs.purge, store)
        slow = [job for job in self._slow_jobs(store, progress) if _is_free(store, job, "refit")]
        if jobs.prune in slow and checks.is_nearly_full(store.space):
            self._do_here(jobs.prune, store)
        elif slow:
            self._enqueue(self._slow, slow[0], store)
        if progress.model and work.backlog() and _is_free(store, jobs.fold_in, "fold-in"):
            self._enqueue(self._quick, jobs.fold_in, store)

    def _slow_jobs(self, store: SiteStore, progress: Progress) -> Iterator[jobs.Job]:
        """Those that are due, the most pressing first."""
        settings = read_config(store.space)[0].settings
        is_calm = self._pulses[store.space.id].is_calm(progress, PATIENCE)
        if progress.refitting:
            yield jobs.refit
        if settings.retention_days and apart(now(), progress.pruned_at) >= PRUNE_EVERY:
            yield jobs.prune
        if is_calm and settings.auto_refit and not progress.refitting:
            new_texts = store.items.count_rewritten(progress.tried_catalogue)
            if is_refit_due(progress, new_texts, now()):
                store.work.ask_refit_after(progress.refits_asked)
                yield jobs.refit
        uncounted = progress.steps - progress.counted_steps
        if uncounted > RECOUNT_STEPS and not is_calm:
            store.work.attend(2 * PATIENCE // SECOND)
        if is_calm and (
            progress.feed_has_gap or uncounted > max(RECOUNT_STEPS, progress.events / 32)
        ):
            yield jobs.recount
        if progress.model and progress.placed != progress.model:
            yield jobs.place

    def _enqueue(self, queue: Queue, job: jobs.Job, store: SiteStore) -> None:
        if queue not in self._waiting:
            self._waiting[queue] = {id.rpartition("-")[0] for id in queue.job_ids}
        if (kind := f"{job.__name__}-{store.space.id}") not in self._waiting[queue]:
            queue.enqueue(
                job,
                store.space.name,
                job_id=f"{kind}-{secrets.token_hex(4)}",
                job_timeout=jobs.seconds_for(job),
                result_ttl=0,
                failure_ttl=600,
            )

    def _do_here(self, job: jobs.Job, store: SiteStore) -> None:
        """For work that must go on while Redis is full, when RQ can queue nothing."""
        if not (self._chore and self._chore.is_alive()):
            self._chore = threading.Thread(target=job, args=[store.space.name], daemon=True)
            self._chore.start()


def _is_free(store: SiteStore, job: jobs.Job, lease: str) -> bool:
    return not (store.work.is_leased(lease) or store.work.is_resting(job.__name__))
