"""The five kinds of list. `public` says that the caller has only the public key."""

from collections.abc import Callable, Iterator

import numpy as np

from eigenlink.ids import user_id
from eigenlink.lists import sources
from eigenlink.lists.queries import (
    MAX_DEPTH,
    Links,
    ListQuery,
    PopularQuery,
    RecommendationsQuery,
    SearchQuery,
    SimilarQuery,
)
from eigenlink.lists.request import ListRequest
from eigenlink.lists.sieve import Filters, Sieve
from eigenlink.lists.tokens import Arm
from eigenlink.models.events import History
from eigenlink.models.interface import Ranking
from eigenlink.site import Site
from eigenlink.site.cached import current_list, pack_list
from eigenlink.site.model import Model
from eigenlink.store.caches import CacheEntry

LIVE_VISITORS = 5  # from here, the live counts alone can say what is like an item


def recommend(
    site: Site,
    query: RecommendationsQuery,
    public: bool = False,
    keep: Callable[[CacheEntry], None] | None = None,
) -> Links:
    """`keep` is offered the cache entry, where the list had to be ranked."""
    request = ListRequest(site, query, public)
    if query.users is not None:
        return _for_group(request, query)
    model = request.model
    if model is None or request.arm is Arm.CONTROL:
        return _most_visited(request)
    if query.method == "blend" and request.is_plain:
        return request.answer(_through_cache(request, model, keep), "personal")
    if not len(request.steered.items):
        return _most_visited(request)
    score = _scorer(request, model, query.method, request.steered)
    return request.answer(request.stages(score), "personal")


def own_list(site: Site, model: Model, history: History) -> Ranking:
    """The start of a user's list under the site's own settings: what the cache holds."""
    sieve = Sieve(site, Filters(site.settings.max_age), history.items)
    score = sources.personal(site, model, history)
    return sieve.sift(score(sieve.pool() if sieve.is_narrow else None))


def similar(site: Site, query: SimilarQuery, public: bool = False) -> Links:
    request = ListRequest(site, query, public)
    if not request.is_steered or request.arm is Arm.CONTROL:
        return _most_visited(request)
    item, model = int(request.current[0]), request.model
    visitors = site.live.visitors[item]
    has_words = site.catalogue.worded[item] or site.catalogue.entry(item).shown_title
    if model and model.blend.knows(item) and (visitors >= sources.COLD_VISITORS or not has_words):
        if query.method == "blend":
            score = sources.similar(site, model, item)
        else:
            score = _scorer(request, model, query.method, History.of([item]))
        return request.answer(request.stages(score), "similar")
    if model and visitors >= LIVE_VISITORS:
        return request.answer(request.stages(sources.similar(site, model, item)), "live")
    if has_words:
        return request.answer(request.stages(sources.similar_words(site, model, item)), "text")
    return _most_visited(request)


def popular(site: Site, query: PopularQuery, public: bool = False) -> Links:
    request = ListRequest(site, query, public)
    if query.by == "visits" or not (request.model and request.model.ratings.rated):
        return _most_visited(request)
    score = sources.by_merit(site, sources.best_rated)
    return request.answer(request.stages(score, sources.best_rated), "rating")


def onboarding(site: Site, query: ListQuery, public: bool = False) -> Links:
    request = ListRequest(site, query, public)
    if request.model is None:
        return _most_visited(request)
    # One visitor's random items stay the same from page to page.
    asked = request.model.onboarding.ask(MAX_DEPTH, np.random.default_rng(request.visitor or None))
    return request.answer(request.stages(lambda also: asked), "onboarding")


def search(site: Site, query: SearchQuery, public: bool = False) -> Links:
    request = ListRequest(site, query, public)
    score = sources.search(site, request.model, query.q, request.steered)

    def matches() -> Iterator[Ranking]:
        found = score(sources.SEARCH_DEPTH)
        yield request.sieve.sift(found)
        if len(found.items) == sources.SEARCH_DEPTH:  # the best matches may all fail a filter
            yield request.sieve.sift(score(len(site.catalogue)))

    return request.answer(matches(), "search")


def _most_visited(request: ListRequest) -> Links:
    return request.answer(request.stages(sources.by_merit(request.site)), "popular")


def _scorer(request: ListRequest, model: Model, method: str, history: History) -> sources.Scorer:
    if method == "svd":
        return sources.plain_svd(request.site, model, history)
    if method == "neighbours":
        return sources.neighbours(request.site, model, history, request.user)
    return sources.personal(request.site, model, history, request.query.include_seen)


def _through_cache(
    request: ListRequest, model: Model, keep: Callable[[CacheEntry], None] | None
) -> Iterator[Ranking]:
    site, look = request.site, request.look
    moment = look.head.revision, site.stamp, look.steps_end
    if cached := current_list(look.cached, *moment):
        yield Sieve(site, request.filters).sift(cached)
    else:
        ranking = own_list(site, model, request.history)
        if keep and request.user:
            keep(CacheEntry(request.user, look.head.revision, "list", pack_list(ranking, *moment)))
        yield ranking
    yield from request.stages(sources.personal(site, model, request.history))


def _for_group(request: ListRequest, query: RecommendationsQuery) -> Links:
    names = list(dict.fromkeys(user_id(user, "users") for user in query.users or ()))
    members = [each for each in request.site.histories(names) if len(each.items)]
    if members:
        request.history = History.joined(members)
    members = [each for each in map(request.steer, members or [request.history]) if len(each.items)]
    if not (members and (model := request.model)):
        return _most_visited(request)
    scorers = [_scorer(request, model, query.method, history) for history in members]
    score = sources.group(request.site, model, members, scorers)
    return request.answer(request.stages(score), "personal")
