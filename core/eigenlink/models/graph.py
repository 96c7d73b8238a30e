"""A directed graph of items: a compact table that processes share, and the edges added since."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigenlink.models.events import Ints
from eigenlink.models.grouping import run_starts

Records = NDArray[Any]
EDGE = np.dtype([("item", "<i4"), ("kind", "<u2"), ("weight", "<u2")])
MOST_KINDS = 8
MOST_WEIGHT = 0xFFFF
EDGES_AT_ONCE = 750_000
PER_KIND = 64  # an item keeps its heaviest edges of each kind


@dataclass(frozen=True)
class EdgeTable:
    """Item `i` has `records[starts[i]:starts[i + 1]]`: `EDGE` records, viewed as int64."""

    starts: Ints
    records: Ints

    @classmethod
    def of(cls, parts: Iterable[tuple[Ints, Records]]) -> Self:
        """From edges with the item that each leaves. A later part's items must be higher."""
        counts, records = np.zeros(0, np.int64), bytearray()
        for sources, edges in starmap(heaviest, parts):
            counts = np.append(counts, np.bincount(sources)[len(counts) :])
            records += edges.tobytes()
        return cls(np.append(0, counts.cumsum()), np.frombuffer(records, np.int64))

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
        return EdgeTable.of(in_parts(np.append(stored, added), edges))


def edges_to(items: Ints, kinds: Ints | int, weights: Any) -> Records:
    edges = np.empty(len(items), EDGE)
    edges["item"], edges["kind"], edges["weight"] = items, kinds, weights
    return edges


def in_parts(sources: Ints, edges: Records) -> Iterator[tuple[Ints, Records]]:
    for items in item_ranges(np.bincount(sources)):
        is_in = (sources >= items.start) & (sources < items.stop)
        yield sources[is_in], edges[is_in]


def item_ranges(edge_counts: Ints) -> Iterator[range]:
    """Ranges of items with few enough edges to be sorted in little memory."""
    starts = run_starts(edge_counts.cumsum() // EDGES_AT_ONCE).tolist()
    return starmap(range, pairwise([*starts, len(edge_counts)]))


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
