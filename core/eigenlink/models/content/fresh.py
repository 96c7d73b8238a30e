"""Texts written since the index was fitted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenlink.models.content.embedder import TOPICS, WORDING, TextEmbedder
from eigenlink.models.content.terms import Terms, terms_of
from eigenlink.models.events import Floats, Ints
from eigenlink.models.linalg import top

LIMIT = 3000
TERMS = 192  # kept of each text, the title's first


class Embedded(NamedTuple):
    """A text's weightiest terms, and its vector in one index's space."""

    terms: Terms
    vector: Floats


def embedded(texts: Sequence[str], embedder: TextEmbedder) -> list[Embedded]:
    weightiest = []
    for terms in map(terms_of, texts):
        kept = top(terms.weights, TERMS)
        weightiest.append(Terms(terms.hashes[kept], terms.weights[kept]))
    return list(map(Embedded, weightiest, embedder.embed(weightiest)))


class FreshTexts:
    """The latest texts, which stand in for what one `TextIndex` holds of the same items.

    Each has a slot in fixed tables. For one thread at a time.
    """

    def __init__(self, limit: int = LIMIT) -> None:
        self._slots: dict[int, int] = {}  # by item, oldest first
        self._items = np.zeros(limit, np.intp)
        self._hashes = np.zeros((limit, TERMS), np.uint32)
        self._weights = np.zeros((limit, TERMS), np.float32)
        self._vectors = np.zeros((limit, TOPICS + WORDING), np.float32)

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def items(self) -> Ints:
        """The items held, by slot."""
        return self._items[: len(self)]

    def put(self, item: int, text: Embedded) -> None:
        """Set an item's text, which may be empty. When full, the oldest gives way."""
        slot = self._slots.pop(item, len(self))
        if slot == len(self._items):
            slot = self._slots.pop(next(iter(self._slots)))
        (hashes, weights), self._vectors[slot] = text
        self._hashes[slot] = self._weights[slot] = 0
        self._hashes[slot, : len(hashes)], self._weights[slot, : len(hashes)] = hashes, weights
        self._items[slot] = item
        self._slots[item] = slot

    def slots(self, items: Sequence[int]) -> Ints:
        """Each item's slot, or -1."""
        return np.array([self._slots.get(item, -1) for item in items], np.intp)

    def weights(self, term_hash: int) -> Floats:
        """This term's weight in each slot's text."""
        cells = np.flatnonzero(self._hashes[: len(self)] == term_hash)
        return np.bincount(cells // TERMS, self._weights.ravel()[cells], len(self)).astype(float)

    @property
    def vectors(self) -> Floats:
        """Each slot's vector."""
        return self._vectors[: len(self)]
