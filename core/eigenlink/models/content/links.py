"""Links in items' main text. One that many pages have is part of the site's frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.content.mentions import FEW_MENTIONS, MOST_SHARE
from eigenlink.models.events import NO_ITEMS, Floats, Ints


@dataclass(frozen=True)
class LinkWeights:
    """For each row, the inverse document frequency of a link to it, from 0 to 1."""

    weights: Floats

    @classmethod
    def fit(cls, links: Sequence[Ints]) -> Self:
        """`links` has each row's targets. The last row stands for all items that have no words."""
        targets = np.concatenate([NO_ITEMS, *map(np.unique, links)]).clip(max=len(links) - 1)
        counts, pages = (
            np.bincount(targets, minlength=len(links)),
            sum(len(each) > 0 for each in links),
        )
        weights = np.log((pages + 2) / counts.clip(min=1)) / np.log(pages + 2)
        weights[counts > max(MOST_SHARE * pages, FEW_MENTIONS)] = weights[-1] = 0
        return cls(weights.astype(np.float32))

    def weigh(self, targets: Ints) -> tuple[Ints, Floats]:
        """Those of a document's targets that count, with their weights."""
        targets = np.unique(targets)
        weights = self.weights.take(targets, mode="clip")
        return targets[weights > 0], weights[weights > 0]
