"""Texts written since the index was fitted."""

import weakref
from collections.abc import Sequence

import numpy as np

from eigenlink.models.events import Floats, Ints
from eigenlink.models.linalg import top
from eigenlink.models.text.space import TOPICS, WORDING, Space
from eigenlink.models.text.terms import Terms, terms_of

LIMIT = 3000
TERMS = 192  # kept of each text, the title's first


class FreshTexts:
    """The latest texts, which stand in for what any `TextIndex` holds of the same items.

    Each has a slot in fixed tables, and is embedded when first needed. For one thread at a time.
    """

    def __init__(self, limit: int = LIMIT) -> None:
        self._slots: dict[int, int] = {}  # by item, oldest first
        self._items = np.zeros(limit, np.intp)
        self._hashes = np.zeros((limit, TERMS), np.uint32)
        self._weights = np.zeros((limit, TERMS), np.float32)
        self._vectors = np.zeros((limit, TOPICS + WORDING), np.float32)
        self._space: weakref.ref[Space] | None = None  # weak, so that an old model can go
        self._waiting: set[int] = set()

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def items(self) -> Ints:
        """The items held, by slot."""
        return self._items[: len(self)]

    def put(self, item: int, text: str) -> None:
        """Set an item's text; "" means that it has none now. When full, the oldest gives way."""
        slot = self._slots.pop(item, len(self))
        if slot == len(self._items):
            slot = self._slots.pop(next(iter(self._slots)))
        terms = terms_of(text)
        kept = top(terms.weights, TERMS)
        self._hashes[slot] = self._weights[slot] = 0
        self._hashes[slot, : len(kept)] = terms.hashes[kept]
        self._weights[slot, : len(kept)] = terms.weights[kept]
        self._items[slot] = item
        self._slots[item] = slot
        self._waiting.add(slot)

    def slots(self, items: Sequence[int]) -> Ints:
        """Each item's slot, or -1."""
        return np.array([self._slots.get(item, -1) for item in items], np.intp)

    def weights(self, term_hash: int) -> Floats:
        """This term's weight in each slot's text."""
        cells = np.flatnonzero(self._hashes[: len(self)] == term_hash)
        return np.bincount(cells // TERMS, self._weights.ravel()[cells], len(self)).astype(float)

    def vectors(self, space: Space) -> Floats:
        """Each slot's vector in this space."""
        if self._space is None or self._space() is not space:
            self._space, self._waiting = weakref.ref(space), set(range(len(self)))
        if self._waiting:
            slots, self._waiting = list(self._waiting), set()
            self._vectors[slots] = space.embed(
                [Terms(self._hashes[slot], self._weights[slot]) for slot in slots]
            )
        return self._vectors[: len(self)]
