"""Transitions: how often people open one item shortly after another."""

import struct

import numpy as np

from eigenlink.models.events import Ints
from eigenlink.models.graph import EDGE, PER_KIND, Graph, Records, edges_to, heaviest, run_starts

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
        sources, edges = heaviest(*transitions_of(items, before))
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


def transitions_of(items: Ints, before: Ints) -> tuple[Ints, Records]:
    """The edges of these interactions in both directions, and the item that each leaves."""
    row, back = np.nonzero(before >= 0)
    earlier, later = before[row, back], items[row]
    kinds = np.append(np.where(back, LATER, NEXT), np.where(back, EARLIER, PREVIOUS))
    return np.append(earlier, later), edges_to(np.append(later, earlier), kinds, 1)
