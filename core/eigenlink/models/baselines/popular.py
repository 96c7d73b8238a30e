"""The baseline that every other method has to beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.baselines.shared import DenseScores, Means
from eigenlink.models.events import History, Ints, Log
from eigenlink.models.interface import Prediction
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ratings.table import rating_matrix


@dataclass(frozen=True)
class Popular:
    """score(j) = how many users have visited j so far; rating(j) = j's mean rating."""

    means: Means

    @classmethod
    def fit(cls, log: Log) -> Self:
        return cls(Means.of(rating_matrix(log)))

    def scorer(self, history: History, counts: LiveCounts) -> DenseScores:
        return DenseScores(counts.visitors.astype(np.float32), history)

    def predict(self, history: History, items: Ints) -> Prediction:
        return self.means.prediction(self.means.at(items))
