"""The API and the workers, as commands. They are started by name: the core imports neither."""

import errno
import os
import select
import socket
import sys
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from eigenlink.errors import EigenlinkError
from eigenlink.runtime import limits
from eigenlink.runtime.supervisor import Child


def _blas_threads(count: int) -> dict[str, str]:
    names = "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"
    return dict.fromkeys(names, str(count))


# A request's matrices are tiny, and a process's BLAS threads would fight the other processes.
ONE_THREAD = _blas_threads(1)
# A refit leaves half of the cores to visitors. Its threads spin while they wait for a busy core.
# glibc would keep freed arrays of up to 32 MB in its heap, which adds a fifth to a refit's peak.
REFITTING = _blas_threads(min(max(limits.cores() // 2, 1), 4)) | {
    "MALLOC_MMAP_THRESHOLD_": str(2 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(16 << 20),
}
MAX_DEFAULT_PROCESSES = 8
MEMORY_PER_PROCESS = 500_000_000  # an API process, with its share of all else


def listen(host: str, port: int) -> socket.socket:
    """The supervisor holds the socket, so that connections wait while the API restarts."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"port {port} is in use: stop what listens there, or choose another --port"
        else:
            message = f"can't listen on {host}:{port} ({error.strerror}): check --host and --port"
        raise EigenlinkError(message) from None
    return listener


def default_processes() -> int:
    affordable = limits.memory_bytes() // MEMORY_PER_PROCESS
    return max(2, min(limits.cores(), affordable, MAX_DEFAULT_PROCESSES))


def api(listener: socket.socket, processes: int | None, env: Mapping[str, str]) -> Child:
    count = processes or os.environ.get("EIGENLINK_PROCESSES") or default_processes()
    return Child(
        "the API",
        _module("eigenlink_service", f"fd://{listener.fileno()}", str(count)),
        {**env, **ONE_THREAD},
        keeps_open=[listener.fileno()],
        is_ready=lambda: _serves(*listener.getsockname()[:2]),
    )


def workers(env: Mapping[str, str]) -> list[Child]:
    """A worker for each queue, so that neither a refit nor a slow site holds up other work."""
    settings = {"fold-in": ONE_THREAD, "refit": REFITTING, "sources": ONE_THREAD}
    return [_worker(role, {**env, **own}) for role, own in settings.items()]


def one_job(job: str, site: str, env: Mapping[str, str]) -> Child:
    quiet = {**env, **REFITTING, "EIGENLINK_LOG_LEVEL": "warning"}  # its command reports
    return Child(f"the {job} job", _module("eigenlink_worker", "once", job, site), quiet)


def _worker(role: str, env: Mapping[str, str]) -> Child:
    ours, theirs = os.pipe()
    return Child(
        f"the {role} worker",
        _module("eigenlink.runtime.launcher", str(theirs), "eigenlink_worker", role),
        env,
        keeps_open=[theirs],
        is_ready=lambda: bool(select.select([ours], [], [], 0)[0]),
    )


def _serves(host: str, port: int) -> bool:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=1)) as api:
        api.request("GET", "/healthz")
        return api.getresponse().status == 200
    return False


def _module(name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", name, *arguments]  # -P: not a file in the current folder
