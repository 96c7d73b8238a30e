"""Predicted ratings, and the unrated items that a visitor would rate best."""

import numpy as np

from eigenlink.models.baselines.neighbours import mean_rating
from eigenlink.models.events import Floats, Ints
from eigenlink.models.interface import Prediction
from eigenlink.models.linalg import top
from eigenlink.models.opinions import disliked_items
from eigenlink.models.ratings.table import latest_ratings
from eigenlink.recommend.filter import allowed, every_match
from eigenlink.recommend.request import Request
from eigenlink.recommend.retrieve import SHORTLIST, shortlist
from eigenlink.recommend.scorers import Popularity
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import NOBODY, Visitor


class Predictor:
    def __init__(
        self, snapshot: Snapshot, visitor: Visitor, method: str, factors: Floats | None = None
    ) -> None:
        """`factors` are the visitor's in the rating model, if a worker has cached them."""
        model = snapshot.model
        self.model = model if model and model.ratings.rated else None
        self._snapshot, self._visitor, self._method = snapshot, visitor, method
        if factors is None and self.model:
            factors = self.model.ratings.fold_in(visitor.evidence)
        self._factors = np.zeros(0) if factors is None else factors

    def predict(self, items: Ints) -> Prediction:
        if self.model is None:  # with no rating to go by, any on the scale is as likely as another
            low, high = self._snapshot.settings.rating_scale
            return Prediction(*np.outer([0.5, 0.1, 0.9], np.full(len(items), high - low)) + low)
        if self._method == "svd":
            return self.model.svd.predict(self._visitor.evidence, items)
        if self._method == "neighbours":
            return mean_rating(*self._visitor.similar_users, items, self.model.svd.means)
        return self.model.ratings.predict_from(self._factors, items)

    def best_unrated(self, n: int) -> Ints:
        snapshot, history = self._snapshot, self._visitor.history
        judged = np.append(latest_ratings(history)[0], disliked_items(history))
        request, popularity = Request(exclude=judged.tolist()), Popularity(snapshot)
        items = shortlist(snapshot, NOBODY, request, popularity)
        if self.model:
            best = self.model.ratings.best(self._factors, SHORTLIST + len(judged))
            items = np.union1d(items, best.items)
        if len(items := allowed(snapshot, NOBODY, request, items)) < n:
            items = allowed(snapshot, NOBODY, request, every_match(snapshot, request))
        items = items[top(popularity.scores(items), len(items))]  # this settles ties
        return items[top(self.predict(items).ratings, n)]
