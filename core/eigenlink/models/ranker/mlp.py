"""The scoring function: a linear term, and one hidden layer that also sees the user's features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.events import Floats
from eigenlink.models.ranker.features import ITEM_FEATURES, USER_FEATURES
from eigenlink.models.ranker.features.blocks import FeatureValues


@dataclass(frozen=True)
class Mlp:
    """`score = linear·x + output·max(0, x·of_items + u·of_user + bias)`.

    `x` holds an item's features, and `u` the user's.
    """

    linear: Floats
    of_items: Floats  # item features by hidden units
    of_user: Floats  # user features by hidden units
    bias: Floats
    output: Floats

    @classmethod
    def untrained(cls) -> Self:
        """Weights that are sensible on any site."""
        linear = np.array([feature.start for feature in ITEM_FEATURES], np.float32)
        shapes = (len(ITEM_FEATURES), 0), (len(USER_FEATURES), 0), 0, 0
        return cls(linear, *(np.zeros(shape, np.float32) for shape in shapes))

    def scores(self, features: FeatureValues) -> Floats:
        units = features.of_items.T @ self.of_items
        units += np.asarray(features.of_user) @ self.of_user + self.bias
        np.maximum(units, 0, out=units)
        scores: Floats = self.linear @ features.of_items + units @ self.output
        return scores
