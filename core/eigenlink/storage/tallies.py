"""Each item's number of visitors and of events, as the scripts keep them beside the histories.

The live counts are rebuilt in each process, and may lag. These never do, so they decide when an
item has lost its last event, and they stand in for the visitors that a process has missed.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from eigenlink.domain.records import Records

TALLY = np.dtype([("visitors", ">i4"), ("events", ">u4")])  # BITFIELD's integers are big-endian
_VISITOR = 1 << 32


def tally_changes(old: Sequence[Records], new: Sequence[Records]) -> dict[int, int]:
    """What replacing these histories adds to each item's tally, as the scripts take it."""
    (lost, losses), (gained, gains) = _tallied(old), _tallied(new)
    items, places = np.unique(np.concatenate((lost, gained)), return_inverse=True)
    changes = np.zeros(len(items), np.int64)
    np.add.at(changes, places, np.concatenate((-losses, gains)))
    return dict(zip(items[changes != 0].tolist(), changes[changes != 0].tolist(), strict=True))


def tallies_of(pages: Iterable[Sequence[Records]], n_items: int) -> Records:
    """The tallies of these histories, which come a page at a time, by item number."""
    totals = np.zeros(n_items, np.int64)
    for histories in pages:
        items, tallies = _tallied(histories)
        np.add.at(totals, items[items < n_items], tallies[items < n_items])
    return totals.astype(">i8").view(TALLY)


def _tallied(histories: Sequence[Records]) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct user and item: the item, and what that user adds to its tally."""
    items = np.concatenate([np.zeros(0, np.int64), *(records["item"] for records in histories)])
    users = np.arange(len(histories)).repeat([len(records) for records in histories])
    pairs, events = np.unique(users * _VISITOR + items, return_counts=True)
    return pairs % _VISITOR, events + _VISITOR
