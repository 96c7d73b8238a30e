"""The ranker, applied to one user: their candidates, and a score for any item."""

from typing import TYPE_CHECKING

import numpy as np

from eigenlink.models.embeddings.users import UserEmbedding, fold_in
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ranker.candidates import Neighbourhood
from eigenlink.models.ranker.features import compute_features
from eigenlink.models.ranker.features.blocks import FeatureValues, Inputs
from eigenlink.models.ranker.mlp import Mlp
from eigenlink.models.ranker.profile import UserProfile

if TYPE_CHECKING:
    from eigenlink.models.ranker.model import Ranker

UNTRAINED = Mlp.untrained()


class PersonalScorer:
    def __init__(
        self, ranker: "Ranker", history: History, counts: LiveCounts, start: UserEmbedding | None
    ) -> None:
        self._ranker, self._history, self._counts = ranker, history, counts
        self._profile = profile = UserProfile.of(history, ranker.scale)
        self._embedding = fold_in(ranker.embeddings, profile.items, profile.weights, start)
        self._neighbourhood = Neighbourhood(ranker.embeddings, counts, profile.recent)
        self.candidates = self._neighbourhood.candidates(history.items, ranker.is_ordered)

    def scores(self, items: Ints) -> Floats:
        """Each item's chance of being opened next, among these items and the candidates."""
        scored, positions = self._neighbourhood.extended(self.candidates, items)
        # Every training example had a history to go by, and only candidates that had a visitor.
        mlp = self._ranker.mlp if len(self._profile.items) else UNTRAINED
        scores = mlp.scores(self.features(scored))
        scores[self._counts.visitors.take(scored) == 0] = scores.min(initial=0)
        return softmax(scores).take(positions)

    def features(self, items: Ints) -> FeatureValues:
        """The features of these items, of which the candidates must be the first."""
        embeddings = self._ranker.embeddings
        inputs = Inputs(
            embeddings,
            self._counts,
            self._history,
            self._profile,
            self._embedding.vector,
            *embeddings.describe(self._profile.recent),
            items,
            len(self.candidates),
            *embeddings.describe(items),
            self._neighbourhood.ties(items),
        )
        return compute_features(inputs)


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(initial=-np.inf), dtype=np.float64)
    odds /= odds.sum()
    return odds
