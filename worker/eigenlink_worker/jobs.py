"""The one function that RQ calls."""

import os
import threading

from rq.timeouts import JobTimeoutException

from eigenlink.operations.jobs import Job, JobRunner
from eigenlink.replica import Sites

superseded = threading.Event()  # a job has lost its lease, so its work will be thrown away
_this_thread = threading.local()


def run(job: Job, site: str) -> None:
    runner().run(job, site)


def open_sites() -> Sites:
    return Sites.at(os.environ["REDIS_URL"])


def runner() -> JobRunner:
    """A thread's own, which keeps models loaded from one job to the next."""
    if not hasattr(_this_thread, "runner"):
        _this_thread.runner = JobRunner(open_sites(), superseded.set, JobTimeoutException)
    own: JobRunner = _this_thread.runner
    return own
