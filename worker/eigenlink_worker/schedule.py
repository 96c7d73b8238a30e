"""Deciding what is due. Many schedulers may run: a job that finds nothing to do is cheap."""

import logging
import os
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from redis.exceptions import RedisError
from rq import Queue

from eigenlink.errors import EigenlinkError
from eigenlink.site import Sites
from eigenlink.store.config import read_config
from eigenlink.store.site import SiteStore
from eigenlink.store.work import Progress
from eigenlink.times import now
from eigenlink_worker import jobs

log = logging.getLogger("eigenlink.schedule")

TICK_SECONDS = 0.25
SECOND, HOUR = 1000, 3_600_000

GROWTH = 0.1  # a site is refitted when its events or texts have grown by this share
MOST_NEW_TEXTS = 1000  # and before API processes can't keep all new texts
REFIT_EVERY = HOUR  # and this often, while anything changes
REST = 4  # but it rests so many times as long as the last refit took
QUIET, PATIENCE = SECOND, 5 * SECOND  # a burst of events may end first, if it does so soon
RECOUNT_STEPS = 16_384  # half of what the feed holds
PRUNE_EVERY = 6 * HOUR
PURGE_AFTER = HOUR  # so that one rewrite of Redis's files serves many erasures


@dataclass
class Pulse:
    """What one scheduler has seen of a site's activity."""

    changes: int = -1
    changed_at: int = 0
    calm_at: int = 0  # when it was last quiet, or gave up waiting for that

    def is_calm(self, progress: Progress, patience: int) -> bool:
        if (changes := progress.revision + progress.catalogue) != self.changes:
            if now() - self.changed_at >= QUIET:
                self.calm_at = now()
            self.changes, self.changed_at = changes, now()
        return now() - self.changed_at >= QUIET or now() - self.calm_at >= patience


def is_refit_due(progress: Progress, new_texts: int, moment: int) -> bool:
    changed = progress.revision != progress.tried_revision or new_texts > 0
    waited = moment - progress.tried_at
    if not (progress.events or new_texts) or waited < REST * progress.tried_millis:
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
        self._timeout = int(os.environ.get("EIGENLINK_REFIT_SECONDS", 4 * 3600))

    def run(self) -> None:
        failure = None
        while True:
            started = time.monotonic()
            try:
                self.tick()
                failure = None
            except (EigenlinkError, RedisError) as error:
                if str(error) != failure:
                    log.warning(failure := str(error))
            # With many sites a round takes longer, and still uses little of a core.
            time.sleep(max(TICK_SECONDS, min(20 * (time.monotonic() - started), 2)))

    def tick(self) -> None:
        stores = self._sites.stores()
        self._pulses = {s.space.id: self._pulses.get(s.space.id, Pulse()) for s in stores}
        for store in stores:
            progress = store.work.progress()
            if progress.erased_at and now() - progress.erased_at >= PURGE_AFTER:
                store.work.purge_files()
            if progress.model and store.work.backlog() and not store.work.is_leased("fold-in"):
                self._enqueue(self._quick, jobs.fold_in, store)
            if (job := self._slow_job(store, progress)) and not store.work.is_leased("refit"):
                self._enqueue(self._slow, job, store)

    def _slow_job(self, store: SiteStore, progress: Progress) -> Callable[[str], None] | None:
        if progress.refitting:
            return jobs.refit
        settings = read_config(store.space)[0].settings
        is_calm = self._pulses[store.space.id].is_calm(progress, PATIENCE)
        if settings.retention_days and now() - progress.pruned_at >= PRUNE_EVERY:
            return jobs.prune
        if is_calm and settings.auto_refit:
            new_texts = store.items.count_rewritten(progress.tried_catalogue)
            if is_refit_due(progress, new_texts, now()):
                store.work.ask_refit_after(progress.refits_asked)
                return jobs.refit
        uncounted = progress.steps - progress.counted_steps
        if is_calm and (
            progress.feed_has_gap or uncounted > max(RECOUNT_STEPS, progress.events / 32)
        ):
            return jobs.recount
        return jobs.place if progress.model and progress.placed != progress.model else None

    def _enqueue(self, queue: Queue, job: Callable[[str], None], store: SiteStore) -> None:
        prefix = f"{job.__name__}-{store.space.id}-"
        if not any(waiting.startswith(prefix) for waiting in queue.job_ids):
            queue.enqueue(
                job,
                store.space.name,
                job_id=prefix + secrets.token_hex(4),
                job_timeout=self._timeout if job is jobs.refit else 4 * 3600,
                result_ttl=0,
                failure_ttl=600,
            )
