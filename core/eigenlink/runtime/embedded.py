"""The embedded Redis: private to its data folder, durable on every write, and never evicting."""

import fcntl
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import psutil

from eigenlink.errors import ConflictError, EigenlinkError, UnavailableError
from eigenlink.runtime import limits
from eigenlink.runtime.keeper import Keeper
from eigenlink.runtime.redis_files import RedisFiles
from eigenlink.runtime.supervisor import Child, Supervisor
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.redis.failures import LoadingError, SilentError

SOCKET = "redis.sock"
MAX_SOCKET_PATH = 100  # bytes; the kernel's limit is a little above
LOG = "redis.log"
LOCK_WAIT_SECONDS = 2
OWNER_WAIT_SECONDS = 7  # for another eigenlink to start its Redis, or to stop
OTHER_PROCESSES_BYTES = 400_000_000  # the API, the workers and a small refit

# Redis says the second of a base that Valkey wrote, as it takes that for a file of commands.
_FOREIGN_FORMAT = re.compile(r"RDB format version|Bad file format reading .*\.base\.rdb")


@contextmanager
def own_redis(folder: Path) -> Iterator[tuple[str, Supervisor]]:
    """Starts the folder's Redis, under a supervisor that others may join, and gives its URL."""
    with ExitStack() as stack:
        lock = stack.enter_context(_open_lock(folder, "owner.lock"))
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not _try_lock(lock):
            if time.monotonic() > deadline:
                raise ConflictError(
                    f"{folder} is in use by another eigenlink: stop it, or change --data-dir"
                )
            time.sleep(0.05)
        url = stack.enter_context(_socket_url(folder))
        keeper = Keeper(folder, url)
        _stop_orphan(url)
        stack.enter_context(keeper.watching())  # it ends after Redis, and sees the final files
        supervisor = stack.enter_context(Supervisor())
        _start(folder, url, supervisor, keeper)
        yield url, supervisor


@contextmanager
def borrowed_redis(folder: Path) -> Iterator[str]:
    """The URL of the folder's Redis, for one command. It is started, if no one else runs it."""
    with ExitStack() as stack:
        guests = stack.enter_context(_open_lock(folder, "guests.lock"))
        url = stack.enter_context(_socket_url(folder))
        deadline = time.monotonic() + OWNER_WAIT_SECONDS
        while True:
            fcntl.flock(guests, fcntl.LOCK_SH)
            if not (failure := _failure(url)):
                break
            fcntl.flock(guests, fcntl.LOCK_UN)
            if isinstance(failure, LoadingError):
                deadline = time.monotonic() + OWNER_WAIT_SECONDS
            elif isinstance(failure, SilentError) or time.monotonic() > deadline:
                raise UnavailableError(
                    f"the Redis in {folder} does not answer ({failure}): see {folder / LOG}"
                )
            with suppress(ConflictError):  # its owner is still starting it, or just stopping it
                stack.enter_context(own_redis(folder))
                stack.callback(fcntl.flock, guests, fcntl.LOCK_EX)  # wait for other commands
                break
        yield url


def holds_data(folder: Path) -> bool:
    return RedisFiles(folder).exist()


def default_maxmemory() -> int:
    """Half of the memory, as a rewrite can double it. Full is then an error, and not a kill."""
    memory = limits.memory_bytes()
    if memory < psutil.virtual_memory().total:  # a limit, which the API and the workers share
        return max((memory - OTHER_PROCESSES_BYTES) // 2, memory // 8)
    return memory // 2


def _start(folder: Path, url: str, supervisor: Supervisor, keeper: Keeper) -> None:
    # `make` puts Redis beside the environment's Python, where PATH has none or too old a one.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    program = shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)
    if not program:
        raise EigenlinkError(
            "there is no redis-server or valkey-server on PATH: install one "
            "(`apt install redis-server`, `brew install redis`), or set REDIS_URL"
        )
    options = {
        "port": 0,
        "unixsocket": SOCKET,
        "unixsocketperm": 600,
        "appendonly": "yes",
        "aof-use-rdb-preamble": "no",  # plain commands, which every Redis and Valkey reads
        "save": "",
        "maxmemory": os.environ.get("EIGENLINK_REDIS_MAXMEMORY") or default_maxmemory(),
        "maxmemory-policy": "noeviction",
        "logfile": LOG,
        "loglevel": "warning",
    }

    def command() -> list[str]:
        settings = (options | keeper.before_start()).items()
        arguments = (part for name, value in settings for part in (f"--{name}", str(value)))
        return [os.path.abspath(program), *arguments]  # noqa: PTH100  (its name picks its role)

    redis, log = Child("Redis", command, cwd=folder), folder / LOG
    logged = log.stat().st_size if log.exists() else 0
    supervisor.start(redis)
    while _failure(url):  # a large store takes a while to load
        if not redis.is_running:
            raise _explained(folder, program, _read_from(log, logged))
        time.sleep(0.01)
    keeper.attend()
    if "Truncating the AOF" in _read_from(log, logged):
        print("eigenlink: Redis's file ended in half a write, now dropped", file=sys.stderr)


def _read_from(log: Path, start: int) -> str:
    with suppress(OSError), log.open("rb") as file:
        file.seek(start)
        return file.read().decode(errors="replace")
    return ""


def _explained(folder: Path, program: str, log: str) -> EigenlinkError:
    """Why Redis ended as it started, from what it logged."""
    files = RedisFiles(folder)
    if _FOREIGN_FORMAT.search(log) and (writer := files.writer()):
        return EigenlinkError(
            f"{program} can't read {folder}, which needs {writer} or later: put that first on "
            "PATH and run `eigenlink serve` once, after which any Redis or Valkey opens it"
        )
    last = log.strip().rpartition("\n")[2].partition(" # ")[2]
    if re.search("Bad file format|Unexpected end of file|Unknown command|RDB|manifest", log):
        return files.damaged(
            last,
            "to keep what comes before the damage, copy the folder, run `redis-check-aof --fix` "
            "on its appendonlydir/appendonly.aof.manifest, and delete its redis.lengths",
        )
    return EigenlinkError(f"Redis could not start ({last or 'no cause'}): see {folder / LOG}")


def _stop_orphan(url: str) -> None:
    """We hold the folder's lock, so a Redis that still answers there has outlived its owner."""
    try:
        orphan = int(Database(url).info("server")["process_id"])
    except SilentError:  # a second Redis on its files would ruin them
        raise EigenlinkError("a stalled Redis still holds the data folder: end it") from None
    except UnavailableError:
        return
    with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
        process = psutil.Process(orphan)
        process.kill()
        process.wait(LOCK_WAIT_SECONDS)


def _failure(url: str) -> UnavailableError | None:
    try:
        Database(url).call("DBSIZE")  # not PING, which fails on a full disk though reads work
    except UnavailableError as error:
        return error
    return None


@contextmanager
def _socket_url(folder: Path) -> Iterator[str]:
    with ExitStack() as stack:
        path = folder.resolve() / SOCKET
        if len(os.fsencode(path)) > MAX_SOCKET_PATH:
            link = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))) / "data"
            link.symlink_to(path.parent)
            path = link / SOCKET
        yield f"unix://{quote(str(path))}"


def _open_lock(folder: Path, name: str) -> IO[str]:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        return (folder / name).open("w")
    except OSError as error:
        raise EigenlinkError(
            f"can't keep data in {folder} ({error.strerror}): choose another --data-dir"
        ) from None


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
