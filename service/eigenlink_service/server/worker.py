"""The worker class that gunicorn runs in each API process."""

import asyncio
import os
import resource
import socket
import time
from contextlib import suppress

import uvloop
from gunicorn.workers.base import Worker

from eigenlink_service.server.acceptor import Acceptor
from eigenlink_service.server.capacity import Connections
from eigenlink_service.server.connection import Shared

MAX_CONNECTIONS = 5000
BODY_LIMIT = "eigenlink.body_limit"  # the name of `Shared.body_limit` among the app's extensions

_POLL_SECONDS = 0.1  # how soon the process notices that it should stop


class BufferingWorker(Worker):  # type: ignore[misc]
    def run(self) -> None:
        uvloop.run(self._serve())

    async def _serve(self) -> None:
        shared = Shared(
            self.wsgi, self.wsgi.extensions[BODY_LIMIT], Connections(_most_connections())
        )
        listeners = (socket.socket(fileno=os.dup(each.fileno())) for each in self.sockets)
        acceptors = [Acceptor(listener, shared) for listener in listeners]
        next_tick = 0.0
        while self.alive and self.ppid == os.getppid():
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + 1
                self.notify()
                for acceptor in acceptors:
                    acceptor.tick()
                for connection in shared.connections.all():
                    connection.tick()
            await asyncio.sleep(_POLL_SECONDS)

        shared.is_stopping = True
        deadline = time.monotonic() + self.cfg.graceful_timeout - 1  # before gunicorn kills it
        while time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)  # a connection that was just accepted gets to speak
            if not any(connection.is_busy for connection in shared.connections.all()):
                break


def _most_connections() -> int:
    """Half of the files that the process may open. The rest are for Redis, models and templates."""
    wanted = 2 * MAX_CONNECTIONS
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(wanted, hard)), hard))
    return min(wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[0]) // 2
