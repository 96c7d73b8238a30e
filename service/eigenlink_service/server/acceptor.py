"""Taking new connections from a listening socket that several processes share."""

import asyncio
import socket

from eigenlink_service.server.connection import Connection, Shared

_YIELD_SECONDS = 0.001
_MANY_CONNECTIONS = 64  # past this, chance spreads them well enough
_RETRY_SECONDS = 0.1


class Acceptor:
    """A connection stays with the process that accepts it, and a proxy opens its few all at once.

    So a process that gains a connection pauses, and lets another take the next. One that only
    replaces closed connections doesn't, so short connections are accepted at full speed.
    """

    def __init__(self, listener: socket.socket, shared: Shared) -> None:
        self._listener, self._shared = listener, shared
        self._loop = asyncio.get_running_loop()
        self._opening: set[asyncio.Task[None]] = set()
        self._peak = 0  # of open connections, in this second
        listener.setblocking(False)
        self._listen()

    def tick(self) -> None:
        self._peak = 0

    def _listen(self) -> None:
        self._loop.add_reader(self._listener, self._accept)

    def _pause(self, seconds: float) -> None:
        self._loop.remove_reader(self._listener)
        self._loop.call_later(seconds, self._listen)

    def _accept(self) -> None:
        if self._shared.is_stopping:  # the connection waits for the next process
            self._loop.remove_reader(self._listener)
            return
        try:
            accepted, _ = self._listener.accept()
        except (
            BlockingIOError,
            ConnectionError,
        ):  # another process was quicker, or the client left
            return
        except OSError:  # out of file descriptors or memory
            self._pause(_RETRY_SECONDS)
            return
        task = self._loop.create_task(self._open(accepted))
        self._opening.add(task)
        task.add_done_callback(self._opening.discard)
        if self._peak <= len(self._shared.connections) < _MANY_CONNECTIONS:
            self._peak = len(self._shared.connections) + 1
            self._pause(_YIELD_SECONDS)

    async def _open(self, accepted: socket.socket) -> None:
        try:
            await self._loop.connect_accepted_socket(lambda: Connection(self._shared), accepted)
        except OSError:  # the client has already gone
            accepted.close()
