"""Documents written since the model was fitted."""

import numpy as np

from eigenlink.models.content.embedder import TOPICS, WORDING
from eigenlink.models.content.index import FRESH_TERMS
from eigenlink.models.content.model import Described
from eigenlink.models.content.tfidf import TermRows
from eigenlink.models.events import Floats, Ints

LIMIT = 3000


class FreshDocuments:
    """The latest documents, each in a slot of fixed tables. For one thread at a time."""

    def __init__(self, limit: int = LIMIT) -> None:
        self.fields = TermRows.blank(limit), TermRows.blank(limit)
        self._slots: dict[int, int] = {}  # by item, oldest first
        self._by_item = np.full(1, -1, np.int32)  # the same, for many items at once
        self._items = np.zeros(limit, np.intp)
        self._hashes = np.zeros((limit, FRESH_TERMS), np.uint32)
        self._weights = np.zeros((limit, FRESH_TERMS), np.float32)
        self._vectors = np.zeros((limit, TOPICS + WORDING), np.float32)

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def items(self) -> Ints:
        """The items held, by slot."""
        return self._items[: len(self)]

    def put(self, item: int, document: Described) -> None:
        """Set an item's document, which may be empty. When full, the oldest gives way."""
        slot = self._slots.pop(item, len(self))
        if slot == len(self._items):
            slot = self._slots.pop(next(iter(self._slots)))
            self._by_item[self._items[slot]] = -1
        if item + 1 >= len(self._by_item):
            self._by_item = np.pad(self._by_item, (0, item + 2), constant_values=-1)
        (hashes, weights), self._vectors[slot], fields, _ = document
        for table, row in zip(self.fields, fields, strict=True):
            table.terms[slot], table.weights[slot] = row
        self._hashes[slot] = self._weights[slot] = 0
        self._hashes[slot, : len(hashes)], self._weights[slot, : len(hashes)] = hashes, weights
        self._items[slot] = item
        self._slots[item] = self._by_item[item] = slot

    def slots(self, items: Ints) -> Ints:
        """Each item's slot, or -1."""
        return self._by_item.take(items, mode="clip")

    def weights(self, term_hash: int) -> Floats:
        """This term's weight in each slot's text."""
        cells = np.flatnonzero(self._hashes[: len(self)] == term_hash)
        return np.bincount(cells // FRESH_TERMS, self._weights.ravel()[cells], len(self)).astype(
            float
        )

    @property
    def vectors(self) -> Floats:
        """Each slot's vector."""
        return self._vectors[: len(self)]
