"""Handing the jobs that are due to RQ."""

import logging
import secrets
import threading
import time
from collections.abc import Mapping

from redis.exceptions import RedisError
from rq import Queue

from eigenlink.errors import EigenlinkError
from eigenlink.operations.jobs import Job, seconds_for
from eigenlink.operations.schedule import Schedule, SiteSchedule
from eigenlink.replica import Sites
from eigenlink_worker import jobs

log = logging.getLogger("eigenlink.schedule")

TICK_SECONDS = 0.25
QUEUES = "fold-in", "refit", "sources"  # each has a worker of its own, so none holds up another
_QUEUE_OF = {"fold_in": "fold-in", "read_sources": "sources"}


class Scheduler:
    def __init__(self, sites: Sites, queues: Mapping[str, Queue]) -> None:
        self._schedule, self._queues = Schedule(sites), queues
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
            sites = self._schedule.sites()
        except EigenlinkError as error:
            return [str(error)]
        self._waiting, failures = {}, []
        for site in sites:
            try:
                for job, skips_queue in site.due():
                    (self._run_here if skips_queue else self._enqueue)(job, site)
            except EigenlinkError as error:
                failures.append(str(error))
            except RedisError as error:
                failures.append(f"the job queue is unavailable: {error}")
            except Exception as error:  # if this thread ended, no work would ever be done again
                failures.append(f"the site {site.name} can't be scheduled: {error!r}")
        return failures

    def _enqueue(self, job: Job, site: SiteSchedule) -> None:
        queue = self._queues[_QUEUE_OF.get(job, "refit")]
        if queue not in self._waiting:
            self._waiting[queue] = {id.rpartition("-")[0] for id in queue.job_ids}
        if (kind := f"{job}-{site.id}") not in self._waiting[queue]:
            queue.enqueue(
                jobs.run,
                job,
                site.name,
                job_id=f"{kind}-{secrets.token_hex(4)}",
                job_timeout=seconds_for(job),
                result_ttl=0,
                failure_ttl=600,
            )

    def _run_here(self, job: Job, site: SiteSchedule) -> None:
        if not (self._chore and self._chore.is_alive()):
            self._chore = threading.Thread(target=jobs.run, args=[job, site.name], daemon=True)
            self._chore.start()
