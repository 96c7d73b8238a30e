"""The two RQ workers."""

import os
import signal
import sys
import threading
import time
from resource import struct_rusage
from types import FrameType

from redis import Redis
from rq import Queue, SimpleWorker, Worker
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.worker import SpawnWorker

from eigenlink_worker import jobs
from eigenlink_worker.schedule import Scheduler

# macOS's own libraries are not safe to use after a fork.
_ProcessPerJob: type[Worker] = SpawnWorker if sys.platform == "darwin" else Worker


class RefitWorker(_ProcessPerJob):  # type: ignore[misc,valid-type]
    """Runs each job in a process of its own, which gives a refit's memory back."""

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        """Stops at once, where RQ would wait for the job. The refit stays asked for."""
        if self.horse_pid:
            self.kill_horse()
        raise SystemExit(0)

    def main_work_horse(self, job: Job, queue: Queue) -> None:
        # RQ gives the job a process group of its own, so a killed worker would leave it running.
        threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()
        super().main_work_horse(job, queue)


def run_fold_in_worker() -> None:
    """It runs jobs in its own process, so that models stay loaded. It also keeps the schedule."""
    connection = _queue_redis()
    scheduler = Scheduler(
        jobs.open_sites(), _queue("fold-in", connection), _queue("refit", connection)
    )
    threading.Thread(target=scheduler.run, daemon=True).start()
    worker = SimpleWorker("eigenlink-fold-in", connection=_queue_redis(), serializer=JSONSerializer)
    worker.work(logging_level="WARNING")


def run_refit_worker() -> None:
    worker = RefitWorker(
        "eigenlink-refit",
        connection=_queue_redis(),
        serializer=JSONSerializer,
        work_horse_killed_handler=_on_killed,
    )
    worker.work(logging_level="WARNING")


def _on_killed(job: Job, pid: int, status: int, usage: struct_rusage) -> None:
    if job.func is jobs.refit:
        killed = status and os.WIFSIGNALED(status)
        jobs.refit_crashed(
            job.args[0], signal.Signals(os.WTERMSIG(status)).name if killed else "an exit"
        )


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _queue(name: str, connection: Redis) -> Queue:
    return Queue(f"eigenlink-{name}", connection=connection, serializer=JSONSerializer)


def _queue_redis() -> Redis:
    return Redis.from_url(os.environ.get("EIGENLINK_QUEUE_URL") or os.environ["REDIS_URL"])
