"""Bounds on what the clients of one process can take: file descriptors and memory."""

from collections import OrderedDict
from typing import Protocol

BUFFER_BYTES = 64 << 20  # for unfinished requests and unsent responses
UPLOAD_BYTES = 64 << 20  # for large bodies; one of them at a time may go past it


class Member(Protocol):
    def abort(self) -> None: ...

    def proceed(self) -> None: ...


class Connections[M: Member]:
    """The open connections. When there are too many, a new one displaces the longest silent one.

    Up to half of the places are for connections that have proved to be in use. These are never
    displaced, so a flood of idle sockets doesn't cut off a proxy or a back end.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._kept: set[M] = set()
        self._others: OrderedDict[M, None] = OrderedDict()

    def __len__(self) -> int:
        return len(self._kept) + len(self._others)

    def all(self) -> list[M]:
        return [*self._kept, *self._others]

    def add(self, connection: M) -> None:
        if len(self) >= self._limit:
            self._others.popitem(last=False)[0].abort()
        self._others[connection] = None

    def touch(self, connection: M) -> None:
        if connection in self._others:
            self._others.move_to_end(connection)

    def keep(self, connection: M) -> bool:
        """Protects a connection from being displaced, if there is a place for it."""
        if connection in self._others and len(self._kept) < self._limit // 2:
            del self._others[connection]
            self._kept.add(connection)
        return connection in self._kept

    def remove(self, connection: M) -> None:
        self._kept.discard(connection)
        self._others.pop(connection, None)


class Buffers:
    """The memory that anyone can make a connection hold. Past the bound, the stalest is dropped."""

    def __init__(self) -> None:
        self._sizes: OrderedDict[Member, int] = OrderedDict()
        self._total = 0

    def hold(self, connection: Member, size: int) -> None:
        self._total += size - self._sizes.pop(connection, 0)
        if size:
            self._sizes[connection] = size
        while self._total > BUFFER_BYTES:
            stalest, freed = self._sizes.popitem(last=False)
            self._total -= freed
            stalest.abort()


class Uploads:
    """The memory for large bodies, which only trusted callers may send. Past the bound, they wait.

    One upload may always go on, or several half-received ones would wait for each other for ever.
    """

    def __init__(self) -> None:
        self._sizes: dict[Member, int] = {}
        self._total = 0
        self._line: list[Member] = []  # those that have met the bound; the first goes on

    def hold(self, connection: Member, size: int) -> bool:
        """Whether the connection may read on. If not, it is told to proceed when it may."""
        self._total += size - self._sizes.get(connection, 0)
        self._sizes[connection] = size
        if self._total > UPLOAD_BYTES and connection not in self._line:
            self._line.append(connection)
        return connection not in self._line or connection is self._line[0]

    def release(self, connection: Member) -> None:
        self._total -= self._sizes.pop(connection, 0)
        self._line = [other for other in self._line if other is not connection]
        resumed = self._line[:1]
        if self._total <= UPLOAD_BYTES:
            resumed, self._line = self._line, []
        for other in resumed:
            other.proceed()
