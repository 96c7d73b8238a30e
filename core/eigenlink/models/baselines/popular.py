"""The baseline that every other method has to beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.baselines.shared import DenseScores, Means
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.popularity.pace import fit_pace
from eigenlink.models.ranker.holdout import order_matters
from eigenlink.models.ratings.table import rating_matrix


@dataclass(frozen=True)
class Popular:
    """score(j) = the site's own popular list; rating(j) = j's mean rating."""

    means: Means
    pace: Floats | None

    @classmethod
    def fit(cls, log: Log) -> Self:
        return cls(Means.of(rating_matrix(log)), fit_pace(log, order_matters(log)))

    def scorer(self, history: History, counts: LiveCounts) -> DenseScores:
        popularity = counts.recent_popularity(np.arange(len(counts.visitors)), self.pace)
        return DenseScores(popularity.astype(np.float32), history)

    def predict(self, history: History, items: Ints) -> Prediction:
        return self.means.prediction(self.means.at(items))
