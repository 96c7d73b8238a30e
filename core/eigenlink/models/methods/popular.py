"""The baseline that every other method has to beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.events import History, Ints, Log
from eigenlink.models.interface import Prediction, Ranking
from eigenlink.models.live import Live
from eigenlink.models.methods.shared import Means, ranking
from eigenlink.models.ratings.table import rating_matrix


def most_visited(history: History, live: Live, also: Ints | None = None) -> Ranking:
    return ranking(live.visitors.astype(np.float32), history, also)


@dataclass(frozen=True)
class Popular:
    """score(j) = how many users have visited j so far; rating(j) = j's mean rating."""

    means: Means

    @classmethod
    def fit(cls, log: Log) -> Self:
        return cls(Means.of(rating_matrix(log)))

    def rank(self, history: History, live: Live, also: Ints | None = None) -> Ranking:
        return most_visited(history, live, also)

    def predict(self, history: History, items: Ints) -> Prediction:
        return self.means.prediction(self.means.at(items))
