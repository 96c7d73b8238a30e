"""The RQ workers."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from resource import struct_rusage
from types import FrameType
from typing import Any

from redis import Redis
from redis.exceptions import RedisError
from rq import Queue, SimpleWorker, Worker
from rq.executions import Execution
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.worker import BaseWorker

from eigenlink.storage.redis import checks, topology
from eigenlink.storage.redis.urls import queue_url
from eigenlink_worker import jobs
from eigenlink_worker.schedule import QUEUES, Scheduler

log = logging.getLogger("eigenlink.worker")

RESTART_SECONDS = 2

_stopping = threading.Event()

# macOS's own libraries are not safe to use after a fork, so there a job gets a new interpreter.
# RQ's SpawnWorker would put Redis's password on its command line, and knows nothing of Sentinel.
NEEDS_NEW_INTERPRETER = sys.platform == "darwin"


class _Prompt(BaseWorker):
    max_connection_wait_time = 2  # RQ's pause between tries would grow to a minute

    def subscribe(self) -> None:
        """Takes none of RQ's remote commands: their thread would hold up a stop, and be forked."""


class FoldInWorker(_Prompt, SimpleWorker):
    """Runs jobs in its own process, so that models stay loaded."""

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        _stopping.set()
        super().request_stop(signum, frame)  # type: ignore[no-untyped-call]


class ForkingWorker(_Prompt, Worker):
    """Runs each job in a process of its own, which gives its memory back."""

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        """Stops at once, where RQ would wait for the job. The work stays due."""
        _stopping.set()
        if self.horse_pid:
            self.kill_horse()
        raise SystemExit(0)

    def teardown(self) -> None:
        if self.horse_pid:  # a job outlasts a fault in the queue, as it holds its own lease
            self.wait_for_horse()
        super().teardown()  # type: ignore[no-untyped-call]

    def main_work_horse(self, job: Job, queue: Queue) -> None:
        if NEEDS_NEW_INTERPRETER and self.execution:
            command = [sys.executable, "-P", "-m", "eigenlink_worker", "job"]
            os.execv(sys.executable, [*command, self.key, job.id, self.execution.id])
        self.run_job_here(job, queue)

    def run_job_here(self, job: Job, queue: Queue) -> None:
        threading.Thread(target=_exit_when_useless, args=[self.pid], daemon=True).start()
        with suppress(OSError):  # if Linux runs out of memory, it should end this and not Redis
            Path("/proc/self/oom_score_adj").write_text("1000")
        super().main_work_horse(job, queue)


def run_fold_in_worker() -> None:
    """It also keeps the schedule."""
    sites, connection = jobs.open_sites(), _queue_redis()
    if checks.syncs_lazily(sites.database):
        log.warning("without `appendfsync always`, a crash of Redis can lose accepted events")
    scheduler = Scheduler(sites, {name: _queue(name, connection) for name in QUEUES})
    threading.Thread(target=scheduler.run, daemon=True).start()
    _work(FoldInWorker, "fold-in")


def run_forking_worker(queue: str) -> None:
    _work(ForkingWorker, queue, work_horse_killed_handler=_on_killed)


def run_job(worker_key: str, job_id: str, execution_id: str) -> None:
    """Runs one job of a forking worker's, in the new interpreter that it has started."""
    connection = _queue_redis()
    worker = ForkingWorker.find_by_key(worker_key, connection, serializer=JSONSerializer)
    assert isinstance(worker, ForkingWorker)
    worker.execution = Execution.fetch(execution_id, job_id, connection)
    job = Job.fetch(job_id, connection, JSONSerializer)
    worker.run_job_here(job, Queue(job.origin, connection=connection, serializer=JSONSerializer))


def _work(kind: type[_Prompt], queue: str, **options: Any) -> None:
    """RQ gives up when Redis fails or fills, so it is started again until a signal stops it."""
    while not _stopping.is_set():
        _wait_until_writable()
        try:
            with _queue_redis() as connection:
                kind(
                    _queue(queue, connection),
                    connection=connection,
                    serializer=JSONSerializer,
                    worker_ttl=20,  # RQ waits on a server that has gone silent for nearly so long
                    maintenance_interval=60,  # between clearings of what killed workers have left
                    **options,
                ).work(logging_level="WARNING")
        except RedisError as error:
            log.error(f"the job queue is unavailable: {error}")
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        _stopping.wait(RESTART_SECONDS)


def _wait_until_writable() -> None:
    """RQ can't start on a Redis that is down or full, and the schedule must run meanwhile."""
    logged = None
    with _queue_redis() as connection:
        while True:
            try:
                connection.set("eigenlink:writable", 1, px=1)
                return
            except RedisError as error:
                if str(error) != logged:
                    log.warning(f"waiting for the job queue: {(logged := str(error))}")
            time.sleep(0.5)


def _on_killed(job: Job, pid: int, status: int | None, usage: struct_rusage) -> None:
    assert job.started_at
    by_signal = status is not None and os.WIFSIGNALED(status)
    cause = signal.Signals(os.WTERMSIG(status or 0)).name if by_signal else "an exit"
    kind, site = job.args
    jobs.runner().killed(kind, site, cause, int(job.started_at.timestamp() * 1000))


def _exit_when_useless(parent: int) -> None:
    """RQ gives a job a process group of its own, so a killed worker would leave it running."""
    while os.getppid() == parent and not jobs.superseded.wait(0.2):
        pass
    os._exit(0)


def _queue(name: str, connection: Redis) -> Queue:
    return Queue(f"eigenlink-{name}", connection=connection, serializer=JSONSerializer)


def _queue_redis() -> Redis:
    return topology.client(queue_url(os.environ["REDIS_URL"]))
