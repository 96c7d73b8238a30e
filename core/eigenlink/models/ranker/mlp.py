"""The scoring function: a linear term, and one hidden layer that also sees the user's features."""

from dataclasses import dataclass

import numpy as np

from eigenlink.models.events import Floats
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

    def scores(self, features: FeatureValues) -> Floats:
        units = self.of_items.T @ features.of_items
        units += (np.asarray(features.of_user) @ self.of_user + self.bias)[:, None]
        np.maximum(units, np.zeros(units.shape[1], units.dtype), out=units)  # a scalar is slower
        scores: Floats = self.linear @ features.of_items + self.output @ units
        return scores
