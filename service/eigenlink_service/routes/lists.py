"""Lists and predicted ratings."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from eigenlink.lists import kinds
from eigenlink.lists.predictions import predict
from eigenlink.lists.queries import (
    ForVisitor,
    Links,
    ListQuery,
    PopularQuery,
    Predictions,
    PredictionsQuery,
    RecommendationsQuery,
    SearchQuery,
    SimilarQuery,
)
from eigenlink.lists.request import check_query
from eigenlink.site import Site
from eigenlink.store.caches import CacheEntry
from eigenlink_service import counting
from eigenlink_service.http.call import Call
from eigenlink_service.http.endpoint import Routes
from eigenlink_service.routes.events import record

Query = TypeVar("Query", bound=ListQuery)

api = Routes()
read = partial(api.route, "GET POST", access="public", syncs=True)


@read("/v1/recommendations")
def recommendations(call: Call, query: RecommendationsQuery) -> Links:
    """Links for a visitor, or for a group.

    It holds exactly `n` items, or all that are eligible. For a visitor of whom nothing is known
    they are popular ones, and `source` says so.
    """
    call.forbid_in_public([("users", query.users)])

    def keep(entry: CacheEntry) -> None:
        call.parts.outbox.put(call.site.store.caches.write, entry.user, entry)

    return _links(call, query, partial(kinds.recommend, keep=keep), is_personal=True)


@read("/v1/similar")
def similar(call: Call, query: SimilarQuery) -> Links:
    """Items like this one, never itself."""
    return _links(call, query, kinds.similar)


@read("/v1/popular")
def popular(call: Call, query: PopularQuery) -> Links:
    """What is most visited lately, or best rated."""
    return _links(call, query, kinds.popular)


@read("/v1/onboarding")
def onboarding(call: Call, query: ListQuery) -> Links:
    """Items worth asking a newcomer to rate."""
    return _links(call, query, kinds.onboarding)


@read("/v1/search")
def search(call: Call, query: SearchQuery) -> Links:
    """Items whose text is near these words, in the order that suits the user."""
    return _links(call, query, kinds.search)


@read("/v1/predictions")
def predictions(call: Call, query: PredictionsQuery) -> Predictions:
    """Predicted ratings with 80% intervals, in the order asked.

    Without `items`, the `n` unrated items with the best predicted rating.
    """
    _settle_user(call, query)
    return predict(call.site, query, call.public)


def _links(
    call: Call, query: Query, kind: Callable[[Site, Query, bool], Links], is_personal: bool = False
) -> Links:
    call.forbid_in_public([("liked_by", query.liked_by)])
    _settle_user(call, query)
    if not (is_personal or query.user or query.history or query.liked_by or query.events):
        call.cache_control = "private, no-cache"
    rejected = None
    if query.events:
        check_query(call.site, query)  # a request that is refused stores nothing
        rejected = record(call, query.events, query.token).rejected
    links = kind(call.site, query, call.public)
    links.rejected = rejected
    if not call.public:
        counting.served(call, links)
    return links


def _settle_user(call: Call, query: ForVisitor) -> None:
    if query.history is None and not getattr(query, "users", None):
        query.user = call.own(query.user, query.token)
