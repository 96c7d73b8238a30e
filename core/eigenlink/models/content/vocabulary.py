"""The terms of a catalogue, and how rare each one is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.content.terms import Terms, joined, terms_of
from eigenlink.models.events import Floats, Ints

# A small number is rare, but the third lesson in chess is not like the third in baking.
ORDINAL_WEIGHT = 0.2
_ORDINALS = terms_of(" ".join(f"{number} {number:02}" for number in range(100))).hashes


@dataclass(frozen=True)
class Vocabulary:
    """The last position stands for every term that is not known."""

    hashes: Ints  # in order
    counts: Ints  # how many texts hold each term
    idf: Floats
    likeness: Floats  # how far sharing the term makes two texts alike

    @classmethod
    def fit(cls, texts: Sequence[Terms]) -> Self:
        (hashes, _), starts = joined(texts)
        known, counts = np.unique(hashes, return_counts=True)
        counts, written = np.append(counts, 0), np.count_nonzero(np.diff(starts))
        idf = np.log((written + 1) / (counts + 0.5)).astype(np.float32)
        known = np.append(known, np.uint32(2**32 - 1))
        likeness = np.where(np.isin(known, _ORDINALS), ORDINAL_WEIGHT * idf, idf)
        return cls(known, counts.astype(np.int32), idf, likeness)

    def __len__(self) -> int:
        return len(self.hashes)

    def positions(self, hashes: Ints) -> Ints:
        found = self.hashes.searchsorted(hashes)
        return np.where(self.hashes[found] == hashes, found, len(self) - 1)
