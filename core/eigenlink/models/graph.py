"""A directed graph of items: a compact table that processes share, and the edges added since."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigenlink.models.events import Ints

Records = NDArray[Any]
EDGE = np.dtype([("item", "<i4"), ("kind", "<u2"), ("weight", "<u2")])
MOST_KINDS = 8
MOST_WEIGHT = 0xFFFF
PER_KIND = 64  # an item keeps its heaviest edges of each kind


@dataclass(frozen=True)
class EdgeTable:
    """Item `i` has `records[starts[i]:starts[i + 1]]`: `EDGE` records, viewed as int64."""

    starts: Ints
    records: Ints

    @classmethod
    def of(cls, sources: Ints, edges: Records) -> Self:
        sources, edges = heaviest(sources, edges)
        return cls(np.append(0, np.bincount(sources).cumsum()), edges.view(np.int64))

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int64))


class Graph:
    def __init__(self, table: EdgeTable) -> None:
        self.added: dict[int, bytes] = {}  # `EDGE` records, by the item that they leave
        self._table, self._starts, self._stored = table, table.starts.data, table.records.data

    def leaving(self, items: Iterable[int]) -> tuple[Records, Ints]:
        """These items' edges, and the position of each one's source. An edge may come in parts."""
        pieces: list[bytes | memoryview] = []
        sizes = []
        for item in items:
            start, end = self._starts[item : item + 2] if item + 1 < len(self._starts) else (0, 0)
            added = self.added.get(item, b"")
            pieces += self._stored[start:end], added
            sizes.append(end - start + len(added) // EDGE.itemsize)
        return np.frombuffer(b"".join(pieces), EDGE), np.arange(len(sizes)).repeat(sizes)

    def table(self) -> EdgeTable:
        """The table with the added edges in it."""
        stored = np.arange(len(self._starts) - 1).repeat(np.diff(self._table.starts))
        sizes = [len(data) // EDGE.itemsize for data in self.added.values()]
        added = np.fromiter(self.added, np.int64).repeat(sizes)
        edges = np.frombuffer(b"".join([self._stored, *self.added.values()]), EDGE)
        return EdgeTable.of(np.append(stored, added), edges)


def edges_to(items: Ints, kinds: Ints | int, weights: Any) -> Records:
    edges = np.empty(len(items), EDGE)
    edges["item"], edges["kind"], edges["weight"] = items, kinds, weights
    return edges


def heaviest(sources: Ints, edges: Records) -> tuple[Ints, Records]:
    """The edges in order of source, with repeats summed and the lightest ones dropped."""
    keys = (sources.astype(np.int64) * MOST_KINDS + edges["kind"]) << 31 | edges["item"]
    order = keys.argsort()
    firsts = run_starts(keys[order])
    weights = np.add.reduceat(edges["weight"][order], firsts, dtype=np.int64).clip(max=MOST_WEIGHT)
    edges, rows = edges[order[firsts]], keys[order[firsts]] >> 31
    edges["weight"] = weights
    order = (rows << 16 | weights).argsort(kind="stable")  # of equals, the newer item stays
    kept = np.ones(len(rows), bool)
    kept[:-PER_KIND] = rows[:-PER_KIND] != rows[PER_KIND:]
    return rows[kept] // MOST_KINDS, edges[order[kept]]


def run_starts(values: Ints) -> Ints:
    return np.flatnonzero(np.diff(values, prepend=-1))
