"""One worker process: `fold-in`, `refit` or `sources`; `once JOB SITE`; or a worker's `job`."""

import os
import sys
from importlib import import_module
from typing import cast

from rq.timeouts import JobTimeoutException, UnixSignalDeathPenalty

from eigenlink.logs import configure_logging
from eigenlink.operations.jobs import Job, seconds_for
from eigenlink_worker import jobs
from eigenlink_worker.workers import run_fold_in_worker, run_forking_worker, run_job

configure_logging()
role, *arguments = sys.argv[1:]
if role == "once":
    job, site = cast(Job, arguments[0]), arguments[1]
    with UnixSignalDeathPenalty(seconds_for(job), JobTimeoutException):
        jobs.run(job, site)
    sys.exit(jobs.runner().has_failed(job, site))
elif role == "job":
    run_job(*arguments)
else:
    os.nice(10)  # a visitor's request comes first
    if role == "sources":
        import_module("eigenlink.operations.read_sources")  # once, and not in each job's process
    run_fold_in_worker() if role == "fold-in" else run_forking_worker(role)
