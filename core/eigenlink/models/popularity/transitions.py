"""Transitions: how often people open one item shortly after another."""

import struct

import numpy as np

from eigenlink.models.events import Ints
from eigenlink.models.graph import (
    EDGE,
    PER_KIND,
    EdgeTable,
    Graph,
    Records,
    edges_to,
    heaviest,
    item_ranges,
)
from eigenlink.models.grouping import run_starts

# The other item came straight after, two to four visits after, straight before, or earlier.
NEXT, LATER, PREVIOUS, EARLIER = range(KINDS := 4)
FULL = 2 * KINDS * PER_KIND * EDGE.itemsize  # an item's added edges are summed at this many bytes

_pack = struct.Struct("<iHH").pack


class Transitions(Graph):
    """An edge's weight is a count of users."""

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
        sources, edges = heaviest(*_edges_of(items, before))
        data, firsts = edges.tobytes(), run_starts(sources)
        bounds = (np.append(firsts, len(edges)) * EDGE.itemsize).tolist()
        for source, start, end in zip(sources[firsts].tolist(), bounds, bounds[1:], strict=False):
            self._append(source, data[start:end])

    def _append(self, source: int, data: bytes) -> None:
        data = self.added.get(source, b"") + data
        if len(data) > FULL:
            edges = np.frombuffer(data, EDGE)
            data = heaviest(np.zeros(len(edges), np.int64), edges)[1].tobytes()
        self.added[source] = data


def transition_table(items: Ints, before: Ints) -> EdgeTable:
    """The transitions of these interactions."""
    items, before = np.ascontiguousarray(items), np.ascontiguousarray(before)
    counts = np.bincount(items, minlength=before.max(initial=0) + 1) * 2 * before.shape[1]
    return EdgeTable.of(_edges_of(items, before, sources) for sources in item_ranges(counts))


def _edges_of(items: Ints, before: Ints, sources: range = range(2**31 - 1)) -> tuple[Ints, Records]:
    """These interactions' edges that leave some items, and the item that each leaves."""
    is_source = (items >= sources.start) & (items < sources.stop)
    row, back = np.nonzero((before >= sources.start) & (before < sources.stop))
    forward = edges_to(items[row], np.where(back, LATER, NEXT), 1)
    leaving, earlier = before[row, back], before[is_source]
    row, back = np.nonzero(earlier >= 0)
    backward = edges_to(earlier[row, back], np.where(back, EARLIER, PREVIOUS), 1)
    return np.append(leaving, items[is_source][row]), np.append(forward, backward)
