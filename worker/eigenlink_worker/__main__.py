"""One worker process: `fold-in`, `refit`, `refit-once SITE`, or a `job` of the refit worker's."""

import os
import sys

from rq.timeouts import JobTimeoutException, UnixSignalDeathPenalty

from eigenlink.logs import configure_logging
from eigenlink.operations.jobs import seconds_for
from eigenlink_worker import jobs
from eigenlink_worker.workers import run_fold_in_worker, run_job, run_refit_worker

configure_logging()
role, *arguments = sys.argv[1:]
if role == "refit-once":
    with UnixSignalDeathPenalty(seconds_for("refit"), JobTimeoutException):
        jobs.run("refit", *arguments)
    sys.exit(jobs.runner().has_failed("refit", *arguments))
elif role == "job":
    run_job(*arguments)
else:
    os.nice(10)  # a visitor's request comes first
    run_fold_in_worker() if role == "fold-in" else run_refit_worker()
