"""Request counts and times over all the API processes of a host, with no lock on a request's path.

The processes share a nameless file, made before they fork. Each writes only to its own row, which
it holds by a lock that ends with it. Its successor takes the row over, so no count ever falls.
"""

import fcntl
import itertools
import mmap
import os
import tempfile
import weakref
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus
from typing import NamedTuple

import numpy as np

BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)  # seconds

Route = tuple[str, str]  # a method and a path
OTHER: Route = ("other", "other")  # so that no client can add a series

# A route's cells: one for each status, one for each bucket, and the sum of microseconds.
_STATUSES = {str(status.value): cell for cell, status in enumerate(HTTPStatus)}
_BUCKETS = len(_STATUSES)
_SUM = _BUCKETS + len(BOUNDS) + 1
_CELLS = _SUM + 1


class Totals(NamedTuple):
    route: Route
    statuses: dict[str, int]
    within: list[int]  # the requests that took at most each bound, and then all
    seconds: float


class Tally:
    def __init__(self, routes: Callable[[], Iterable[Route]]) -> None:
        """`routes` is asked at the first request, by when the application has them all."""
        self._routes = routes
        self._file, path = tempfile.mkstemp()
        os.unlink(path)  # noqa: PTH108
        weakref.finalize(self, os.close, self._file)

    def count(self, method: str, path: str, status: str, seconds: float) -> Route:
        route, row = (method, path), self._row
        if (start := self._starts.get(route)) is None:
            route, start = OTHER, 0
        row[start + _STATUSES[status]] += 1
        row[start + _BUCKETS + bisect_left(BOUNDS, seconds)] += 1
        row[start + _SUM] += int(seconds * 1e6)
        return route

    def totals(self) -> Iterator[Totals]:
        rows = os.fstat(self._file).st_size // self._row_bytes
        cells = np.frombuffer(os.pread(self._file, rows * self._row_bytes, 0), np.int64)
        sums = cells.reshape(rows, self._row_bytes // 8).sum(axis=0)
        for route, start in self._starts.items():
            own = sums[start : start + _CELLS].tolist()
            if statuses := {status: own[cell] for status, cell in _STATUSES.items() if own[cell]}:
                within = list(itertools.accumulate(own[_BUCKETS:_SUM]))
                yield Totals(route, statuses, within, own[_SUM] / 1e6)

    @cached_property
    def _starts(self) -> dict[Route, int]:
        return {route: n * _CELLS for n, route in enumerate([OTHER, *sorted(set(self._routes()))])}

    @cached_property
    def _row_bytes(self) -> int:
        """Whole pages, with at least one byte to spare."""
        page = mmap.ALLOCATIONGRANULARITY
        return (len(self._starts) * _CELLS * 8 // page + 1) * page

    @cached_property
    def _row(self) -> memoryview:
        size = self._row_bytes
        for start in itertools.count(0, size):
            with suppress(BlockingIOError, PermissionError):  # another process's row
                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, size, start)
                break
        os.pwrite(self._file, b"\0", start + size - 1)  # makes the file long enough
        return memoryview(mmap.mmap(self._file, size, offset=start)).cast("q")
