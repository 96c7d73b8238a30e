"""Answering a query for predicted ratings."""

from collections.abc import Sequence

import numpy as np

from eigenlink.catalogue.eligibility import may_steer
from eigenlink.domain.ids import item_id, user_id
from eigenlink.domain.queries import (
    Id,
    PredictedRating,
    Predictions,
    PredictionSource,
    PredictionsQuery,
)
from eigenlink.errors import InvalidError
from eigenlink.models.events import Ints
from eigenlink.operations.cache_entries import cached_user
from eigenlink.operations.visitors import item_numbers, read_visitor
from eigenlink.recommend.predictions import Predictor
from eigenlink.recommend.request import Request
from eigenlink.replica import SiteReplica


def predict(site: SiteReplica, query: PredictionsQuery, public: bool = False) -> Predictions:
    if query.items is not None and query.item is not None:
        raise InvalidError("give items or item, not both")
    read = site.refresh("" if query.user is None else user_id(query.user))
    named = item_numbers(site, query.history or (), "history")
    request = Request(history=named, method=query.method, public=public)
    visitor = read_visitor(site, query, request, read)
    cached, factors = cached_user(site, read.cached_user), None
    if cached and cached.revision == read.head.revision and visitor.evidence is visitor.history:
        factors = cached.rating_factors
    predictor = Predictor(site.snapshot(), visitor, query.method, factors)

    if (asked := query.item if query.items is None else query.items) is None:
        items = predictor.best_unrated(query.n)
        ids = [site.catalogue.ids[item] for item in items.tolist()]
    else:
        # An answer names an item as it was asked, so that the caller can find it again.
        items, ids = _numbers(site, asked, public), [str(item) for item in asked]

    low, high = site.settings.rating_scale
    figures = np.clip(np.array(predictor.predict(items), float).round(4), low, high).T.tolist()
    source: PredictionSource = "no-ratings"
    if predictor.model:
        source = "personal" if read.head.revision or len(visitor.evidence.items) else "popular"
    known = predictor.model.ratings.knows(items).tolist() if predictor.model else [True] * len(ids)
    ratings = [
        PredictedRating(id, rating, lowest, highest, source if is_known else "unrated-item")
        for id, (rating, lowest, highest), is_known in zip(ids, figures, known, strict=True)
    ]
    return Predictions(ratings, site.model_name)


def _numbers(site: SiteReplica, asked: Sequence[Id], public: bool) -> Ints:
    """An item that doesn't exist, or that the caller may not name, gets a number past the last."""
    unknown = len(site.catalogue)
    numbers = (site.catalogue.number(item_id(item, "items")) for item in asked)
    items = np.array([unknown if number is None else number for number in numbers], np.intp)
    found = np.flatnonzero(items != unknown)
    items[found[~may_steer(site, items[found], public)]] = unknown
    return items
