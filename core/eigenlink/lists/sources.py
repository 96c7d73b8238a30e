"""Where lists come from. A source scores its own candidates, and any others that it is given."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from eigenlink.lists.sieve import NO_ITEMS, POOL, Merit, popularity, within
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top
from eigenlink.models.methods.neighbours import NEIGHBOURS, vote
from eigenlink.site import Site
from eigenlink.site.model import Model

Scorer = Callable[[Ints | None], Ranking]

COLD_VISITORS = 3  # with fewer, an item's words say more of it than its visits do
MOST_COLD, MOST_SUITED = 1000, 100  # how many of those are compared, and how many are let in
MOST_BOOSTED = 100
SEARCH_DEPTH = 2 * POOL
SEARCH_TASTE = 0.2  # the most that a visitor's taste adds to a match's score


def ordered(items: Ints, scores: Floats) -> Ranking:
    order = top(scores, len(scores))
    return Ranking(items[order], scores[order])


def by_merit(site: Site, merit: Merit = popularity) -> Scorer:
    def score(also: Ints | None) -> Ranking:
        items = NO_ITEMS if also is None else also
        return ordered(items, merit(site, items))

    return score


def best_rated(site: Site, items: Ints) -> Floats:
    """Shrunk mean ratings. Items that have none come last, the most visited first."""
    assert site.model
    means, lately = site.model.ratings.item_scores, popularity(site, items)
    known = np.where(items < len(means), means.take(items, mode="clip"), np.nan)
    last = min(site.settings.rating_scale[0], np.nanmin(known, initial=np.inf))
    return np.where(np.isnan(known), last - 1 / (1 + lately), known)


def personal(site: Site, model: Model, history: History, include_seen: bool = False) -> Scorer:
    """The blend, with the items that it would not find by itself: boosted, unvisited or seen."""

    def score(also: Ints | None) -> Ranking:
        extras = [history.items[-POOL:]] if include_seen else []
        ranking = model.blend.rank(history, site.live, _with_boosted(site, also, *extras))
        return _boosted(site, _with_cold(site, model, history, ranking))

    return score


def similar(site: Site, model: Model, item: int) -> Scorer:
    def score(also: Ints | None) -> Ranking:
        ranking = model.blend.similar(item, site.live, _with_boosted(site, also))
        return _boosted(site, _with_cold(site, model, History.of([item]), ranking))

    return score


def similar_words(site: Site, model: Model | None, item: int) -> Scorer:
    """For an item that has words and no visits to go by."""
    index, fresh = site.words.current(model, site.catalogue)
    history = History.of([item])

    def score(also: Ints | None) -> Ranking:
        items = np.union1d(index.near(history, fresh), NO_ITEMS if also is None else also)
        likeness = index.suits(history, items, fresh)
        return _boosted(site, ordered(items[likeness > 0], likeness[likeness > 0]))

    return score


def plain_svd(site: Site, model: Model, history: History) -> Scorer:
    return lambda also: _boosted(site, model.svd.rank(history, site.live, also))


def neighbours(site: Site, model: Model, history: History, user: str | None) -> Scorer:
    _, histories, cosines = nearest_users(site, model, history, user, NEIGHBOURS)
    return lambda also: _boosted(site, vote(history, histories, cosines, also))


def nearest_users(
    site: Site, model: Model, history: History, user: str | None, count: int
) -> tuple[list[str], list[History], Floats]:
    spare = count // 4 + 5  # for the user themself, and for any who have been erased
    features = model.svd.features(history)
    found = dict(site.neighbours.nearest(site.model_name or "", features, count + spare))
    found.pop(user or "", None)
    histories = dict(zip(found, site.histories(list(found)), strict=True))
    users = [other for other in found if len(histories[other].items)][:count]
    return users, [histories[u] for u in users], np.array([found[u] for u in users], np.float32)


def group(
    site: Site, model: Model, members: Sequence[History], scorers: Sequence[Scorer]
) -> Scorer:
    """Least misery: the harmonic mean of the members' scores, which the lowest one dominates."""
    low, high = site.settings.rating_scale

    def score(also: Ints | None) -> Ranking:
        favourites = (each(None).items[: POOL // len(members)] for each in scorers)
        items = reduce(np.union1d, favourites, NO_ITEMS if also is None else np.unique(also))
        misery = np.zeros(len(items))
        for history, each in zip(members, scorers, strict=True):
            liking = np.maximum(scores_of(each(items), items), 1e-9)
            if model.ratings.rated and not np.isnan(history.ratings).all():
                ratings = model.ratings.predict(history, items).ratings
                liking[ratings < low + 0.4 * (high - low)] *= 1e-3
            misery += 1 / liking
        return ordered(items, len(members) / misery)

    return score


def search(
    site: Site, model: Model | None, words: str, history: History
) -> Callable[[int], Ranking]:
    """The best matches, to any depth."""
    index, fresh = site.words.current(model, site.catalogue)

    def score(depth: int) -> Ranking:
        items, scores = index.search(words, depth, fresh)
        # The index may still hold a title that has been withdrawn.
        has_words = site.catalogue.searchable[items]
        items, scores = items[has_words], scores[has_words]
        if model and len(history.items) and len(items):
            leading = items[:POOL]
            taste = np.sqrt(scores_of(model.blend.rank(history, site.live, leading), leading))
            scores[:POOL] *= 1 + SEARCH_TASTE * taste / (taste.max() or 1)
        return ordered(items, scores * site.catalogue.boosts[items])

    return score


def scores_of(ranking: Ranking, items: Ints) -> Floats:
    """These items' scores in a ranking; 0 for one that it lacks."""
    if not len(ranking.items):
        return np.zeros(len(items))
    order = ranking.items.argsort()
    at = order.take(ranking.items.searchsorted(items, sorter=order), mode="clip")
    return np.where(ranking.items[at] == items, ranking.scores[at], 0.0)


def _with_boosted(site: Site, also: Ints | None, *extras: Ints) -> Ints | None:
    parts = [*extras] if also is None else [also, *extras]
    if site.catalogue.boosted:
        parts.append(site.pools.get("boosted", site.stamp, 0, lambda: _most_boosted(site)))
    return np.unique(np.concatenate(parts)) if parts else None


def _most_boosted(site: Site) -> Ints:
    items = np.array(sorted(site.catalogue.boosted), np.intp)
    return items[top(site.catalogue.boosts[items], MOST_BOOSTED)]


def _boosted(site: Site, ranking: Ranking) -> Ranking:
    boosts = site.catalogue.boosts.take(ranking.items)
    return ranking if (boosts == 1).all() else ordered(ranking.items, ranking.scores * boosts)


def _with_cold(site: Site, model: Model, history: History, ranking: Ranking) -> Ranking:
    """Lets listed items with few visits in by their words. A perfect likeness ties for first."""
    if not site.catalogue.has_words:
        return ranking
    cold = site.pools.get("cold", site.stamp, site.counts.steps_end, lambda: _cold(site))
    if not len(cold):
        return ranking
    index, fresh = site.words.current(model, site.catalogue)
    if len(cold) > MOST_COLD:
        near = index.near(history, fresh)
        cold = np.union1d(near[within(near, cold)][:MOST_COLD], cold[-MOST_COLD // 4 :])
    likeness = index.suits(history, cold, fresh)
    best = top(likeness, MOST_SUITED)
    best = np.sort(best[likeness[best] > 0])
    items, lead = cold[best], ranking.scores[0] if len(ranking.items) else 1
    scores = np.maximum(lead * likeness[best] ** 2, scores_of(ranking, items))
    others = ~within(ranking.items, items)
    return ordered(
        np.append(ranking.items[others], items), np.append(ranking.scores[others], scores)
    )


def _cold(site: Site) -> Ints:
    catalogue, size = site.catalogue, len(site.catalogue)
    is_shown = catalogue.worded[:size] & (catalogue.needs[:size] == 0)
    return np.flatnonzero(is_shown & (site.live.visitors[:size] < COLD_VISITORS))
