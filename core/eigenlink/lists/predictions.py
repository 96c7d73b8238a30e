"""Predicted ratings."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from eigenlink.errors import InvalidError
from eigenlink.ids import item_id
from eigenlink.lists.queries import Predicted, Predictions, PredictionsQuery
from eigenlink.lists.sieve import POOL, Filters, Sieve, popularity
from eigenlink.lists.sources import nearest_users
from eigenlink.lists.visitor import Visitor
from eigenlink.models.events import Floats, Ints
from eigenlink.models.interface import Prediction
from eigenlink.models.linalg import top
from eigenlink.models.methods.neighbours import NEIGHBOURS, mean_rating
from eigenlink.models.opinions import disliked_items
from eigenlink.models.ratings.table import latest_ratings
from eigenlink.site import Site
from eigenlink.site.cached import current_folded
from eigenlink.site.model import Model

Predictor = Callable[[Ints], Prediction]


def predict(site: Site, query: PredictionsQuery, public: bool = False) -> Predictions:
    if query.items is not None and query.item is not None:
        raise InvalidError("give items or item, not both")
    asked = query.item if query.items is None else query.items
    visitor = Visitor(site, query, "folded", public)
    model = visitor.model if visitor.model and visitor.model.ratings.rated else None
    predictor = _predictor(visitor, model, query.method) if model else _middle_of_scale(site)

    if asked is None:
        items = _best_unrated(visitor, model, predictor, query.n)
        ids = [site.catalogue.ids[item] for item in items.tolist()]
    else:
        # An answer names an item as it was asked, so that the caller can find it again.
        ids, unknown = [str(item) for item in asked], len(site.catalogue)
        numbers = (site.catalogue.number(item_id(item, "items")) for item in asked)
        items = np.array([unknown if n is None else n for n in numbers], np.intp)
        found = np.flatnonzero(items != unknown)
        items[found[~visitor.may_steer(items[found])]] = unknown

    low, high = site.settings.rating_scale
    figures = np.clip(np.array(predictor(items), float).round(4), low, high).T.tolist()
    source: Literal["personal", "popular", "no-ratings"] = "no-ratings"
    if model:
        source = (
            "personal" if visitor.look.head.revision or len(visitor.evidence.items) else "popular"
        )
    known = model.ratings.knows(items).tolist() if model else [True] * len(ids)
    return Predictions(
        [
            Predicted(id, rating, lowest, highest, source if is_known else "unrated-item")
            for id, (rating, lowest, highest), is_known in zip(ids, figures, known, strict=True)
        ],
        visitor.model_name,
    )


def _predictor(visitor: Visitor, model: Model, method: str) -> Predictor:
    if method == "svd":
        return lambda items: model.svd.predict(visitor.evidence, items)
    if method == "neighbours":
        _, near, cosines = nearest_users(
            visitor.site, model, visitor.evidence, visitor.user, NEIGHBOURS
        )
        return lambda items: mean_rating(near, cosines, items, model.svd.means)
    factors = _factors(visitor, model)
    return lambda items: model.ratings.predict_from(factors, items)


def _factors(visitor: Visitor, model: Model) -> Floats:
    look = visitor.look
    folded = current_folded(look.cached, look.head.revision, visitor.model_name or "")
    if folded and visitor.may_use_cache:
        return folded.factors
    return model.ratings.fold_in(visitor.evidence)


def _middle_of_scale(site: Site) -> Predictor:
    """With no rating to go by, any on the scale is as likely as another."""
    low, high = site.settings.rating_scale
    return lambda items: Prediction(
        *(np.full(len(items), low + share * (high - low)) for share in (0.5, 0.1, 0.9))
    )


def _best_unrated(visitor: Visitor, model: Model | None, predictor: Predictor, n: int) -> Ints:
    site, history = visitor.site, visitor.history
    judged = np.append(latest_ratings(history)[0], disliked_items(history))
    sieve = Sieve(site, Filters(site.settings.max_age), judged)
    items = sieve.pool()
    if model:
        best = model.ratings.best(_factors(visitor, model), POOL + len(judged))
        items = np.union1d(items, sieve.sift(best).items)
    if len(items) < n:
        items = sieve.everything()
    items = items[top(popularity(site, items), len(items))]  # which settles ties
    return items[top(predictor(items).ratings, n)]
