"""The API and the workers, as commands. They are started by name: the core imports neither."""

import errno
import os
import socket
import sys
from collections.abc import Mapping

from eigenlink.errors import EigenlinkError
from eigenlink.runtime.supervisor import Child


def _blas_threads(count: int) -> dict[str, str]:
    names = "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"
    return dict.fromkeys(names, str(count))


# A request's matrices are tiny, and a process's BLAS threads would fight the other processes.
ONE_THREAD = _blas_threads(1)
# A refit leaves half of the cores to visitors. Its threads spin while they wait for a busy core.
REFIT_THREADS = _blas_threads(min(max((os.cpu_count() or 1) // 2, 1), 4))
MAX_DEFAULT_PROCESSES = 8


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
    # gunicorn sets this too late for a connection that waits for it, which then lags 40 ms a call.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def api(listener: socket.socket, processes: int | None, env: Mapping[str, str]) -> Child:
    by_cores = max(2, min(os.cpu_count() or 1, MAX_DEFAULT_PROCESSES))
    count = processes or os.environ.get("EIGENLINK_PROCESSES") or by_cores
    command = _module("eigenlink_service", f"fd://{listener.fileno()}", str(count))
    return Child("the API", command, {**env, **ONE_THREAD}, keeps_open=[listener.fileno()])


def workers(env: Mapping[str, str]) -> list[Child]:
    """Two workers, so that a refit never holds up a fold-in."""
    return [
        Child("the fold-in worker", _module("eigenlink_worker", "fold-in"), {**env, **ONE_THREAD}),
        Child("the refit worker", _module("eigenlink_worker", "refit"), {**env, **REFIT_THREADS}),
    ]


def one_refit(site: str, env: Mapping[str, str]) -> Child:
    quiet = {**env, **REFIT_THREADS, "EIGENLINK_LOG_LEVEL": "warning"}  # its command reports
    return Child("the refit", _module("eigenlink_worker", "refit-once", site), quiet)


def _module(name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", name, *arguments]  # -P: not a file in the current folder
