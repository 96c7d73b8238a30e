"""Lists and predicted ratings."""

from collections.abc import Callable
from functools import partial

from eigenlink.domain.events import Rejection
from eigenlink.domain.placements import Lists, ListsQuery, Placement, given_fields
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
    TogetherQuery,
)
from eigenlink.operations.predict import predict
from eigenlink.operations.recommend import ListCall
from eigenlink.operations.requests import check_query, row_query
from eigenlink_service import counting
from eigenlink_service.http.call import Call
from eigenlink_service.http.endpoint import Routes
from eigenlink_service.routes.events import record

LISTS_PER_REQUEST = 3  # under the public key's rate, so many more count as one more request

Queries = list[tuple[ListQuery, Placement | None]]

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


@read("/v1/together")
def together(call: Call, query: TogetherQuery) -> Links:
    """What is bought with an `item`, or with a cart given as `history`.

    With under five orders to go by, it gives what visitors open after them, and `source` says so.
    """
    return _links(call, query)


@read("/v1/popular")
def popular(call: Call, query: PopularQuery) -> Links:
    """What is most visited or most bought, lately or over some `days`; best rated; or newest."""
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


@api.route("POST", "/v1/lists", access="public", syncs=True)
def lists(call: Call, query: ListsQuery) -> Lists:
    """A page's lists in one call, with no item twice. Each is as its own route would answer."""
    defaults = {kind: given_fields(fields) for kind, fields in query.defaults.items()}
    every = *defaults.values(), *map(given_fields, query.lists)
    call.forbid_in_public(("liked_by", fields.get("liked_by")) for fields in every)
    _settle_user(call, query)
    if call.public and len(query.lists) > LISTS_PER_REQUEST:
        call.parts.clients.charge(call.client, len(query.lists) / LISTS_PER_REQUEST)
    shared = given_fields(query)
    del shared["events"]

    def queries() -> Queries:
        rows = ((shared | given_fields(row), row.kind) for row in query.lists)
        return [row_query(call.site, fields, call.public, kind, defaults) for fields, kind in rows]

    return Lists(*_answer(call, query, queries))


def _links(call: Call, query: ListQuery) -> Links:
    call.forbid_in_public([("liked_by", query.liked_by)])
    _settle_user(call, query)
    is_personal = query.kind == "recommended" or query.user or query.history or query.liked_by
    if not (is_personal or query.events):
        call.cache_control = "private, no-cache"

    def queries() -> Queries:
        if query.placement not in call.site.config.placements:
            return [(query, None)]
        given = {*call.given_names(), "user", "placement"}
        own = {name: value for name, value in given_fields(query).items() if name in given}
        return [row_query(call.site, own, call.public, query.kind)]

    (links,), rejected = _answer(call, query, queries)
    links.rejected = rejected
    return links


def _answer(
    call: Call, query: ListQuery | ListsQuery, queries: Callable[[], Queries]
) -> tuple[list[Links], list[Rejection] | None]:
    """Record the events, and then answer. `queries` goes by the placements as they are by then."""
    rejected = None
    if query.events:
        for each, _ in queries():  # a request that is refused stores nothing
            check_query(call.site, each, call.public)
        rejected = record(call, query.events, query.token).rejected
    answers = ListCall.read(call.site, query.user, call.public, call.parts.outbox.put)
    found = answers.to_all(queries())
    for links in () if call.public else found:
        counting.served(call, links)
    return found, rejected


def _settle_user(call: Call, query: ForVisitor) -> None:
    """A token names the user, unless the list is for a history alone or for a group."""
    if query.user is not None or (query.history is None and not getattr(query, "users", None)):
        query.user = call.own(query.user, query.token)
