"""Transitions: how often people open one item shortly after another."""

import struct
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigenlink.models.events import Ints

Records = NDArray[Any]
TRANSITION = np.dtype([("item", "<i4"), ("kind", "<u2"), ("count", "<u2")])
# The other item came straight after, two to four visits after, straight before, or earlier.
NEXT, LATER, PREVIOUS, EARLIER = range(KINDS := 4)
PER_KIND = 64  # an item keeps its most used transitions of each kind
FULL = (
    2 * KINDS * PER_KIND * TRANSITION.itemsize
)  # bytes of additions at which an item's are summed

_pack = struct.Struct("<iHH").pack


@dataclass(frozen=True)
class TransitionTable:
    """Item `i` has `records[starts[i]:starts[i + 1]]`: `TRANSITION` records, viewed as int64."""

    starts: Ints
    records: Ints

    @classmethod
    def of(cls, sources: Ints, transitions: Records) -> Self:
        """The table of these transitions, with repeats summed."""
        sources, transitions = _strongest(sources, transitions)
        return cls(np.append(0, np.bincount(sources).cumsum()), transitions.view(np.int64))

    @classmethod
    def after(cls, items: Ints, before: Ints) -> Self:
        """The table once these interactions have happened."""
        return cls.of(*_transitions_of(items, before))


class Transitions:
    """A table, which may be shared and read-only, and this process's additions to it."""

    def __init__(self, table: TransitionTable) -> None:
        self._table = table
        self._starts = table.starts.data
        self._stored = table.records.data
        self._added: dict[int, bytes] = {}

    def add_one(self, item: int, before: list[int]) -> None:
        """Count one interaction: `item` was opened after `before`, which is most recent first."""
        forward, backward, returns = _pack(item, NEXT, 1), PREVIOUS, b""
        for other in before:
            if other >= 0:
                self._append(other, forward)
                returns += _pack(other, backward, 1)
            forward, backward = _pack(item, LATER, 1), EARLIER
        self._append(item, returns)

    def add_many(self, items: Ints, before: Ints) -> None:
        """Count many interactions, as `add_one` would."""
        sources, transitions = _strongest(*_transitions_of(items, before))
        data, firsts = transitions.tobytes(), _run_starts(sources)
        bounds = (np.append(firsts, len(transitions)) * TRANSITION.itemsize).tolist()
        for source, start, end in zip(sources[firsts].tolist(), bounds, bounds[1:], strict=False):
            self._append(source, data[start:end])

    def leaving(self, items: list[int]) -> tuple[Records, list[int]]:
        """These items' transitions, end to end, and how many each has. One may come in parts."""
        pieces: list[bytes | memoryview] = []
        sizes = []
        for item in items:
            start, end = self._starts[item : item + 2] if item + 1 < len(self._starts) else (0, 0)
            added = self._added.get(item, b"")
            pieces += self._stored[start:end], added
            sizes.append(end - start + len(added) // TRANSITION.itemsize)
        return np.frombuffer(b"".join(pieces), TRANSITION), sizes

    def table(self) -> TransitionTable:
        """The table with the additions in it."""
        stored = np.arange(len(self._starts) - 1).repeat(np.diff(self._table.starts))
        sizes = [len(data) // TRANSITION.itemsize for data in self._added.values()]
        added = np.fromiter(self._added, np.int64).repeat(sizes)
        transitions = np.frombuffer(b"".join([self._stored, *self._added.values()]), TRANSITION)
        return TransitionTable.of(np.append(stored, added), transitions)

    def _append(self, source: int, data: bytes) -> None:
        data = self._added.get(source, b"") + data
        if len(data) > FULL:
            transitions = np.frombuffer(data, TRANSITION)
            data = _strongest(np.zeros(len(transitions), np.int64), transitions)[1].tobytes()
        self._added[source] = data


def _transitions_of(items: Ints, before: Ints) -> tuple[Ints, Records]:
    """The transitions of these interactions in both directions, and the item that each leaves."""
    row, back = np.nonzero(before >= 0)
    earlier, later = before[row, back], items[row]
    transitions = np.ones(2 * len(row), TRANSITION)
    transitions["item"] = np.append(later, earlier)
    transitions["kind"] = np.append(np.where(back, LATER, NEXT), np.where(back, EARLIER, PREVIOUS))
    return np.append(earlier, later), transitions


def _strongest(sources: Ints, transitions: Records) -> tuple[Ints, Records]:
    """Repeats summed and each source's weakest transitions dropped, in order of source."""
    keys = (sources.astype(np.int64) * KINDS + transitions["kind"]) << 31 | transitions["item"]
    order = keys.argsort()
    firsts = _run_starts(keys[order])
    counts = np.add.reduceat(transitions["count"][order], firsts, dtype=np.int64).clip(max=0xFFFF)
    transitions, rows = transitions[order[firsts]], keys[order[firsts]] >> 31
    transitions["count"] = counts
    order = (rows << 16 | counts).argsort(kind="stable")  # of equals, the newer item stays
    kept = np.ones(len(rows), bool)
    kept[:-PER_KIND] = rows[:-PER_KIND] != rows[PER_KIND:]
    return rows[kept] // KINDS, transitions[order[kept]]


def _run_starts(values: Ints) -> Ints:
    return np.flatnonzero(np.diff(values, prepend=-1))
