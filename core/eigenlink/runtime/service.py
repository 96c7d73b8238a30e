"""Running roles until a signal says to stop."""

import errno
import os
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from eigenlink.errors import EigenlinkError, FullError, NotFoundError, UnavailableError
from eigenlink.operations.sites import prepare, settle_default_key, sweep_deleted
from eigenlink.replica import Sites
from eigenlink.runtime import outside, roles
from eigenlink.runtime.embedded import borrowed_redis, holds_data, own_redis
from eigenlink.runtime.environment import check_environment
from eigenlink.runtime.supervisor import STOP_SIGNALS, Supervisor
from eigenlink.storage.redis import checks
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.redis.disk import FOLDER_VARIABLE, Disk
from eigenlink.storage.redis.urls import queue_url

REDIS_WAIT_SECONDS = 10
REPLICA_WAIT_SECONDS = 20
SWEEP_SECONDS, MAX_SWEEP_SECONDS = 5, 3600


@dataclass(frozen=True)
class Deployment:
    """Where the data is, for this process and for those that it starts."""

    sites: Sites
    env: dict[str, str]


@dataclass(frozen=True)
class Service:
    deployment: Deployment
    supervisor: Supervisor
    address: str | None
    new_key: str | None  # the default site's secret key, if this start generated it

    def run(self) -> None:
        while True:
            time.sleep(0.1)
            self.supervisor.restart_the_dead()


@contextmanager
def deployment(data_dir: Path, existing: bool = False) -> Iterator[Deployment]:
    """For one command, whether or not the service is running. `existing` refuses a new folder."""
    check_environment()
    with ExitStack() as stack:
        if url := os.environ.get("REDIS_URL"):
            yield _outside(url, outside.connect(url, wait=0))
        elif existing and not holds_data(data_dir):
            raise NotFoundError(f"there is no data in {data_dir}: give --data-dir, or REDIS_URL")
        else:
            yield _embedded(stack.enter_context(borrowed_redis(data_dir)), data_dir)


@contextmanager
def started(
    data_dir: Path,
    listen_on: tuple[str, int] | None,
    processes: int | None = None,
    with_workers: bool = True,
    env: dict[str, str] | None = None,
) -> Iterator[Service]:
    """Starts Redis unless REDIS_URL names one, the API if it has an address, and the workers."""
    check_environment()
    _stop_on_signals()
    with ExitStack() as stack:
        listener = stack.enter_context(roles.listen(*listen_on)) if listen_on else None
        if url := os.environ.get("REDIS_URL"):
            if with_workers:
                queue_url(url)
            supervisor = stack.enter_context(Supervisor())
            database = outside.connect(url, REDIS_WAIT_SECONDS)
            if with_workers and not os.environ.get("EIGENLINK_QUEUE_URL"):
                checks.check_queue_permissions(database)
            outside.warn_if_durability_is_unknown(database)
            where = _outside(url, database)
        else:
            url, supervisor = stack.enter_context(own_redis(data_dir))
            where = _embedded(url, data_dir)
        _check_cache(where.sites.cache)
        # No child needs the secret key: its hash is in Redis.
        configured, address, new_key = os.environ.pop("EIGENLINK_SECRET_KEY", ""), None, None
        if listener:
            new_key = _settle_key(where.sites, configured)
            host, port = listener.getsockname()[:2]
            address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            supervisor.start(roles.api(listener, processes, where.env | (env or {})))
        for worker in roles.workers(where.env) if with_workers else ():
            supervisor.start(worker)
        if with_workers:
            stack.enter_context(_sweeping(where.sites))
        yield Service(where, supervisor, address, new_key)


def _outside(url: str, database: Database) -> Deployment:
    folder = database.disk.folder or outside.local_folder(database)
    return _prepared(url, Sites(database), folder)


def _embedded(url: str, data_dir: Path) -> Deployment:
    sites = Sites(Database(url), data_dir.resolve() / "cache")
    checks.check_version(sites.database)
    return _prepared(url, sites, data_dir.resolve())


def _prepared(url: str, sites: Sites, redis_folder: Path | None) -> Deployment:
    env = {"REDIS_URL": url, "EIGENLINK_CACHE_DIR": str(sites.cache)}
    if redis_folder:
        sites.database.disk = Disk(redis_folder)
        env[FOLDER_VARIABLE] = str(redis_folder)
    prepare(sites)
    return Deployment(sites, env)


def _settle_key(sites: Sites, configured: str) -> str | None:
    """A new key needs a replica, and on a first start those may still be joining."""
    deadline = time.monotonic() + REPLICA_WAIT_SECONDS
    while True:
        try:
            return settle_default_key(sites, configured)
        except FullError:
            raise
        except UnavailableError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.2)


@contextmanager
def _sweeping(sites: Sites) -> Iterator[None]:
    """Finishes a `sites delete` or `restore` that was killed, or that could not purge."""
    done = threading.Event()

    def sweep_now_and_then() -> None:
        pause = 0
        while not done.wait(pause):
            try:
                sweep_deleted(sites)
                pause = SWEEP_SECONDS
            except EigenlinkError, OSError:  # the command has said why, or the workers do
                pause = min(2 * pause + SWEEP_SECONDS, MAX_SWEEP_SECONDS)

    threading.Thread(target=sweep_now_and_then, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _check_cache(folder: Path) -> None:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return  # models are then held in memory
        raise EigenlinkError(
            f"can't keep models in {folder} ({error.strerror}): set EIGENLINK_CACHE_DIR"
        ) from None


def _stop_on_signals() -> None:
    """The first signal unwinds the stack, which stops the children. Later ones are ignored."""

    def stop(*_: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        raise SystemExit(0)

    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # under nohup
            signal.signal(number, stop)
