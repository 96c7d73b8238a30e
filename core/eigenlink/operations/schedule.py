"""Deciding which jobs are due. Many schedulers may run: a job that finds nothing to do is cheap."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from eigenlink.domain.times import apart, now
from eigenlink.models.model import MODEL_VERSION
from eigenlink.operations.jobs import Job, lease_for, seconds_for
from eigenlink.operations.sources import is_reading_due
from eigenlink.replica import Sites
from eigenlink.storage.config import read_config
from eigenlink.storage.jobs import Counters, JobState, LastRefit
from eigenlink.storage.site import SiteStore

SECOND, HOUR = 1000, 3_600_000

GROWTH = 0.1  # a site is refitted when its events or texts have grown by this share
MOST_NEW_TEXTS = 1000  # or by this many texts, well before they outgrow what an API process keeps
REFIT_EVERY = HOUR  # and this often, while anything changes
REST = 4  # but it rests this many times as long as the last refit took
QUIET, PATIENCE = SECOND, 5 * SECOND  # a burst of events may end first, if it does so soon
RECOUNT_INTERACTIONS = 16_384
PRUNE_EVERY = 6 * HOUR
PURGE_AFTER = HOUR  # so that one rewrite of Redis's files serves many erasures


class Due(NamedTuple):
    job: Job
    skips_queue: bool = False  # it must go on while Redis is full, when RQ can queue nothing


class SiteSchedule(NamedTuple):
    name: str
    id: str  # a restored site has a new one
    due: Callable[[], Iterator[Due]]


@dataclass
class Debouncer:
    """Says when a burst of changes has ended, or has gone on too long to wait for."""

    changes: int = -1
    changed_at: int = 0
    calm_at: int = 0  # when the site was last quiet

    def is_calm(self, counters: Counters) -> bool:
        moment = time.monotonic_ns() // 1_000_000
        if (changes := counters.revision + counters.catalogue) != self.changes:
            if moment - self.changed_at >= QUIET:
                self.calm_at = moment
            self.changes, self.changed_at = changes, moment
        return moment - self.changed_at >= QUIET or moment - self.calm_at >= PATIENCE


class Schedule:
    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._debouncers: dict[str, Debouncer] = {}

    def sites(self) -> list[SiteSchedule]:
        stores = {store.keyspace.id: store for store in self._sites.stores()}
        self._debouncers = {id: self._debouncers.get(id, Debouncer()) for id in stores}
        return [
            SiteSchedule(store.keyspace.name, id, partial(_due, store, self._debouncers[id]))
            for id, store in stores.items()
        ]


def is_refit_due(counters: Counters, last: LastRefit, new_texts: int, moment: int) -> bool:
    changed = counters.revision != last.revision or new_texts > 0
    waited = apart(moment, last.at)
    # No refit outlasts its time limit by much. If one seems to have, the clock jumped during it.
    is_timed = last.millis <= SECOND * seconds_for("refit") + HOUR
    if not (counters.events or new_texts) or (is_timed and waited < REST * last.millis):
        return False
    grown = changed and (
        counters.sequence - last.sequence >= GROWTH * last.events
        or new_texts >= min(GROWTH * counters.items, MOST_NEW_TEXTS)
    )
    return grown or (waited >= REFIT_EVERY and (changed or not counters.model))


def _due(store: SiteStore, debouncer: Debouncer) -> Iterator[Due]:
    def is_free(job: Job) -> bool:
        return not (store.jobs.is_leased(lease_for(job)) or store.jobs.is_resting(job))

    state = store.jobs.state()
    erased_at, purging = state.upkeep.erased_at, state.upkeep.purging
    if (purging or (erased_at and apart(now(), erased_at) >= PURGE_AFTER)) and is_free("purge"):
        yield Due("purge", skips_queue=True)
    slow = list(filter(is_free, _slow_jobs(store, state, debouncer.is_calm(state.counters))))
    if "prune" in slow and store.keyspace.is_nearly_full():
        yield Due("prune", skips_queue=True)
    elif slow:
        yield Due(slow[0])
    if state.counters.model and store.jobs.backlog() and is_free("fold_in"):
        yield Due("fold_in")
    if is_reading_due(store) and is_free("read_sources"):
        yield Due("read_sources")


def _slow_jobs(store: SiteStore, state: JobState, is_calm: bool) -> Iterator[Job]:
    """Those that are due, the most pressing first."""
    counters, refits, last_refit, _, upkeep = state
    settings = read_config(store.keyspace)[0].settings
    # A model of another release is replaced at once, whatever `auto_refit` says.
    if refits.is_pending or (counters.model and last_refit.model_version != MODEL_VERSION):
        if not refits.is_pending:
            store.jobs.ask_refit_after(refits.asked)
        yield "refit"
    if settings.retention_days and apart(now(), upkeep.pruned_at) >= PRUNE_EVERY:
        yield "prune"
    if is_calm and settings.auto_refit and not refits.is_pending:
        new_texts = store.items.count_rewritten(last_refit.catalogue)
        if is_refit_due(counters, last_refit, new_texts, now()):
            store.jobs.ask_refit_after(refits.asked)
            yield "refit"
    uncounted = counters.interactions - counters.frozen_interactions
    if uncounted > RECOUNT_INTERACTIONS and not is_calm:
        store.jobs.promise_recount(2 * PATIENCE // SECOND)
    is_long = uncounted > max(RECOUNT_INTERACTIONS, counters.events / 32)
    if is_calm and (counters.stream_has_gap or is_long):
        yield "recount"
    if counters.model and upkeep.indexed_model != counters.model:
        yield "index_users"
