"""The ranker, applied to one user: their candidates, and a score for any item."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from eigenlink.models.content import Content
from eigenlink.models.embeddings.users import UserEmbedding, fold_in
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.linalg import is_among
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ranker.features import compute_features
from eigenlink.models.ranker.features.blocks import FeatureValues, Inputs
from eigenlink.models.ranker.profile import UserProfile
from eigenlink.models.ranker.retrieval import Retrieval
from eigenlink.models.ranker.returns import return_features

if TYPE_CHECKING:
    from eigenlink.models.ranker.model import Ranker


class PersonalScorer:
    def __init__(
        self,
        ranker: Ranker,
        history: History,
        counts: LiveCounts,
        content: Content,
        start: UserEmbedding | None,
    ) -> None:
        self._ranker, self._history, self._counts, self._content = ranker, history, counts, content
        self._profile = profile = UserProfile.of(history, ranker.scale)
        self._embedding = fold_in(ranker.embeddings, profile.items, profile.weights, start)
        self._retrieval = Retrieval(
            ranker.embeddings, counts, content, profile.recent, history.items, ranker.is_ordered
        )
        self.candidates = self._retrieval.candidates

    def scores(self, items: Ints) -> Floats:
        """Each item's chance of being opened next, among these items and the candidates."""
        scored, positions = self._retrieval.extended(items)
        if len(scored) == len(self.candidates):
            return self._chances.take(positions)
        features = self.features(scored)
        scores = self._ranker.mlp.scores(features)
        # No training example had an item with neither a visitor nor words.
        is_blank = (self._counts.visitors[scored] == 0) & ~self._content.vectors(scored).any(1)
        scores[is_blank] = scores.min()
        is_seen = is_among(scored, np.sort(self._history.items))
        chances = np.zeros(len(scored))
        chances[~is_seen] = softmax(scores[~is_seen])
        if is_seen.any():
            seen = np.flatnonzero(is_seen)
            returns = softmax(
                self._ranker.returns.scores(self.return_features(scored, features, seen, chances))
            )
            chances *= returns[-1]
            chances[seen] = returns[:-1]
        return chances.take(positions)

    @cached_property
    def _chances(self) -> Floats:
        """The candidates' own, which several lists of one page may share."""
        return softmax(self._ranker.mlp.scores(self.features(self.candidates)))

    def features(self, items: Ints) -> FeatureValues:
        """The features of these items, of which the candidates must be the first."""
        embeddings = self._ranker.embeddings
        inputs = Inputs(
            embeddings,
            self._counts,
            self._content,
            self._history,
            self._profile,
            self._embedding.vector,
            *embeddings.describe(self._profile.recent),
            items,
            len(self.candidates),
            *embeddings.describe(items),
            self._counts.decayed(items),
            self._retrieval.by_traffic.ties(items),
            self._retrieval.content_ties(items),
        )
        return compute_features(inputs)

    def return_features(
        self, items: Ints, features: FeatureValues, seen: Ints, chances: Floats
    ) -> FeatureValues:
        """For the items at the positions `seen`, and then for the new item with the best chance."""
        best = int(chances.argmax())
        chosen = FeatureValues(features.of_items[:, np.append(seen, best)], features.of_user)
        rates, now = self._ranker.return_rates, self._counts.now
        return return_features(chosen, items[seen], self._history, rates, now, chances[best] or 1)


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(initial=-np.inf), dtype=np.float64)
    odds /= odds.sum()
    return odds
