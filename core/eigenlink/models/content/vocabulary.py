"""The terms of a catalogue, and how rare each one is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.content.terms import Terms, joined
from eigenlink.models.events import Floats, Ints


@dataclass(frozen=True)
class Vocabulary:
    """The last position stands for every term that is not known."""

    hashes: Ints  # in order
    counts: Ints  # how many texts hold each term
    idf: Floats

    @classmethod
    def fit(cls, texts: Sequence[Terms]) -> Self:
        (hashes, _), starts = joined(texts)
        known, counts = np.unique(hashes, return_counts=True)
        counts, written = np.append(counts, 0), np.count_nonzero(np.diff(starts))
        idf = np.log((written + 1) / (counts + 0.5)).astype(np.float32)
        return cls(np.append(known, np.uint32(2**32 - 1)), counts.astype(np.int32), idf)

    def __len__(self) -> int:
        return len(self.hashes)

    def positions(self, hashes: Ints) -> Ints:
        found = self.hashes.searchsorted(hashes)
        return np.where(self.hashes[found] == hashes, found, len(self) - 1)
