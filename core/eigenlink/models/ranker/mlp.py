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
        units = features.of_items.T @ self.of_items
        units += np.asarray(features.of_user) @ self.of_user + self.bias
        np.maximum(units, 0, out=units)
        scores: Floats = self.linear @ features.of_items + units @ self.output
        return scores
