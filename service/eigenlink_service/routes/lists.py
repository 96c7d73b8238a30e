"""Lists and predicted ratings."""

from functools import partial

from eigenlink.domain.queries import (
    ForVisitor,
    Links,
    ListQuery,
    OnboardingQuery,
    PopularQuery,
    Predictions,
    PredictionsQuery,
    RecommendationsQuery,
    SearchQuery,
    SimilarQuery,
)
from eigenlink.operations.predict import predict
from eigenlink.operations.recommend import answer_query, check_query
from eigenlink_service import counting
from eigenlink_service.http.call import Call
from eigenlink_service.http.endpoint import Routes
from eigenlink_service.routes.events import record

api = Routes()
read = partial(api.route, "GET POST", access="public", syncs=True)


@read("/v1/recommendations")
def recommendations(call: Call, query: RecommendationsQuery) -> Links:
    """Links for a visitor, or for a group.

    It holds exactly `n` items, or all that are eligible. For a visitor of whom nothing is known
    they are popular ones, and `source` says so.
    """
    call.forbid_in_public([("users", query.users)])
    return _links(call, query)


@read("/v1/similar")
def similar(call: Call, query: SimilarQuery) -> Links:
    """Items like this one, never itself."""
    return _links(call, query)


@read("/v1/popular")
def popular(call: Call, query: PopularQuery) -> Links:
    """What is most visited, at the site's own pace or over some `days`; best rated; or newest."""
    return _links(call, query)


@read("/v1/onboarding")
def onboarding(call: Call, query: OnboardingQuery) -> Links:
    """Items worth asking a newcomer to rate."""
    return _links(call, query)


@read("/v1/search")
def search(call: Call, query: SearchQuery) -> Links:
    """Items whose text is near these words, in the order that suits the user."""
    return _links(call, query)


@read("/v1/predictions")
def predictions(call: Call, query: PredictionsQuery) -> Predictions:
    """Predicted ratings with 80% intervals, in the order asked.

    Without `items`, the `n` unrated items with the best predicted rating.
    """
    _settle_user(call, query)
    return predict(call.site, query, call.public)


def _links(call: Call, query: ListQuery) -> Links:
    call.forbid_in_public([("liked_by", query.liked_by)])
    _settle_user(call, query)
    is_personal = query.kind == "recommended" or query.user or query.history or query.liked_by
    if not (is_personal or query.events):
        call.cache_control = "private, no-cache"
    rejected = None
    if query.events:
        check_query(call.site, query)  # a request that is refused stores nothing
        rejected = record(call, query.events, query.token).rejected
    links = answer_query(call.site, query, call.public, call.parts.outbox.put)
    links.rejected = rejected
    if not call.public:
        counting.served(call, links)
    return links


def _settle_user(call: Call, query: ForVisitor) -> None:
    """A token names the user, unless the list is for a history alone or for a group."""
    if query.user is not None or (query.history is None and not getattr(query, "users", None)):
        query.user = call.own(query.user, query.token)
