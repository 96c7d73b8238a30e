"""Which items people open near which: a compact table, and the additions made since."""

import struct
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigenlink.models.events import Ints

Records = NDArray[Any]
LINK = np.dtype([("item", "<i4"), ("kind", "<u2"), ("count", "<u2")])
# The linked item came straight after, two to four steps after, straight before, or earlier.
NEXT, LATER, PREVIOUS, EARLIER = range(KINDS := 4)
PER_KIND = 64  # an item keeps its most used links of each kind
FULL = 2 * KINDS * PER_KIND * LINK.itemsize  # bytes of additions at which an item's are summed

_pack = struct.Struct("<iHH").pack


@dataclass(frozen=True)
class LinkTable:
    """Item `i` has `links[starts[i]:starts[i + 1]]`, which are `LINK` records viewed as int64."""

    starts: Ints
    links: Ints

    @classmethod
    def of(cls, sources: Ints, links: Records) -> Self:
        """The table of these links, with repeats summed."""
        sources, links = _strongest(sources, links)
        return cls(np.append(0, np.bincount(sources).cumsum()), links.view(np.int64))


class Links:
    """A table, which may be shared and read-only, and this process's additions to it."""

    def __init__(self, table: LinkTable) -> None:
        self._table = table
        self._starts = table.starts.data
        self._stored = table.links.data
        self._added: dict[int, bytes] = {}

    def add_one(self, item: int, before: list[int]) -> None:
        """Count one step: `item` was opened after `before`, which is most recent first."""
        forward, backward, returns = _pack(item, NEXT, 1), PREVIOUS, b""
        for other in before:
            if other >= 0:
                self._append(other, forward)
                returns += _pack(other, backward, 1)
            forward, backward = _pack(item, LATER, 1), EARLIER
        self._append(item, returns)

    def add_many(self, items: Ints, before: Ints) -> None:
        """Count many steps, as `add_one` would."""
        sources, links = _strongest(*links_of(items, before))
        data, firsts = links.tobytes(), _run_starts(sources)
        bounds = (np.append(firsts, len(links)) * LINK.itemsize).tolist()
        for source, start, end in zip(sources[firsts].tolist(), bounds, bounds[1:], strict=False):
            self._append(source, data[start:end])

    def leaving(self, items: list[int]) -> tuple[Records, list[int]]:
        """These items' links, end to end, and how many each has. A link may come in parts."""
        pieces: list[bytes | memoryview] = []
        sizes = []
        for item in items:
            start, end = self._starts[item : item + 2] if item + 1 < len(self._starts) else (0, 0)
            added = self._added.get(item, b"")
            pieces += self._stored[start:end], added
            sizes.append(end - start + len(added) // LINK.itemsize)
        return np.frombuffer(b"".join(pieces), LINK), sizes

    def table(self) -> LinkTable:
        """The table with the additions in it."""
        stored = np.arange(len(self._starts) - 1).repeat(np.diff(self._table.starts))
        sizes = [len(data) // LINK.itemsize for data in self._added.values()]
        added = np.fromiter(self._added, np.int64).repeat(sizes)
        links = np.frombuffer(b"".join([self._stored, *self._added.values()]), LINK)
        return LinkTable.of(np.append(stored, added), links)

    def _append(self, source: int, data: bytes) -> None:
        data = self._added.get(source, b"") + data
        if len(data) > FULL:
            links = np.frombuffer(data, LINK)
            data = _strongest(np.zeros(len(links), np.int64), links)[1].tobytes()
        self._added[source] = data


def links_of(items: Ints, before: Ints) -> tuple[Ints, Records]:
    """The links that these steps make, in both directions, and the item that each leaves."""
    step, back = np.nonzero(before >= 0)
    earlier, later = before[step, back], items[step]
    links = np.ones(2 * len(step), LINK)
    links["item"] = np.append(later, earlier)
    links["kind"] = np.append(np.where(back, LATER, NEXT), np.where(back, EARLIER, PREVIOUS))
    return np.append(earlier, later), links


def _strongest(sources: Ints, links: Records) -> tuple[Ints, Records]:
    """Repeats summed and each source's weakest links dropped, in order of source."""
    keys = (sources.astype(np.int64) * KINDS + links["kind"]) << 31 | links["item"]
    order = keys.argsort()
    firsts = _run_starts(keys[order])
    counts = np.add.reduceat(links["count"][order], firsts, dtype=np.int64).clip(max=0xFFFF)
    links, rows = links[order[firsts]], keys[order[firsts]] >> 31
    links["count"] = counts
    order = (rows << 16 | counts).argsort(kind="stable")  # of equals, the newer item stays
    kept = np.ones(len(rows), bool)
    kept[:-PER_KIND] = rows[:-PER_KIND] != rows[PER_KIND:]
    return rows[kept] // KINDS, links[order[kept]]


def _run_starts(values: Ints) -> Ints:
    return np.flatnonzero(np.diff(values, prepend=-1))
