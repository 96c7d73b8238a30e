"""The embedded Redis: private to its data folder, durable on every write, and never evicting."""

import fcntl
import os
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
from eigenlink.runtime.supervisor import Child, Supervisor
from eigenlink.store.connection import Database

SOCKET = "redis.sock"
MAX_SOCKET_PATH = 100  # bytes; the kernel's limit is a little above
LOCK_WAIT_SECONDS = 2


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
        supervisor = stack.enter_context(Supervisor())
        _start(folder, url, supervisor)
        yield url, supervisor


@contextmanager
def borrowed_redis(folder: Path) -> Iterator[str]:
    """The URL of the folder's Redis, for one command. It is started, if no one else runs it."""
    with ExitStack() as stack:
        guests = stack.enter_context(_open_lock(folder, "guests.lock"))
        url = stack.enter_context(_socket_url(folder))
        while True:
            fcntl.flock(guests, fcntl.LOCK_SH)
            if _answers(url):
                break
            fcntl.flock(guests, fcntl.LOCK_UN)
            with suppress(ConflictError):  # its owner is still starting it, or just stopping it
                stack.enter_context(own_redis(folder))
                stack.callback(fcntl.flock, guests, fcntl.LOCK_EX)  # wait for other commands
                break
        yield url


def holds_data(folder: Path) -> bool:
    return (folder / "appendonlydir").is_dir()


def _start(folder: Path, url: str, supervisor: Supervisor) -> None:
    # `make` puts Redis beside the environment's Python, where PATH has none or too old a one.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    program = shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)
    if not program:
        raise EigenlinkError(
            "there is no redis-server or valkey-server on PATH: install one "
            "(`apt install redis-server`, `brew install redis`), or set REDIS_URL"
        )
    _stop_orphan(url)
    # Half of the memory, as rewriting its file can double it. Full is then an error, not a kill.
    memory = os.environ.get("EIGENLINK_REDIS_MAXMEMORY") or psutil.virtual_memory().total // 2
    options = {
        "port": 0,
        "unixsocket": SOCKET,
        "unixsocketperm": 600,
        "appendonly": "yes",
        "appendfsync": "always",
        "save": "",
        "maxmemory": memory,
        "maxmemory-policy": "noeviction",
        "logfile": "redis.log",
        "loglevel": "warning",
    }
    arguments = [part for name, value in options.items() for part in (f"--{name}", str(value))]
    redis = Child("Redis", [os.path.abspath(program), *arguments], cwd=folder)  # noqa: PTH100
    supervisor.start(redis)
    while not _answers(url):  # a large store takes a while to load
        if not redis.is_running:
            raise EigenlinkError(f"Redis could not start: see {folder / 'redis.log'}")
        time.sleep(0.01)


def _stop_orphan(url: str) -> None:
    """We hold the folder's lock, so a Redis that still answers there has outlived its owner."""
    with suppress(UnavailableError, psutil.NoSuchProcess, psutil.TimeoutExpired):
        orphan = psutil.Process(int(Database(url).info("server")["process_id"]))
        orphan.kill()
        orphan.wait(LOCK_WAIT_SECONDS)


def _answers(url: str) -> bool:
    try:
        Database(url).call("PING")
    except UnavailableError:
        return False
    return True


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
