"""One request for a list: whom it is for, what it may hold, and how its page is filled."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from eigenlink.ids import item_id, user_id
from eigenlink.lists import tokens
from eigenlink.lists.queries import (
    MAX_DEPTH,
    ForVisitor,
    Id,
    Link,
    Links,
    ListQuery,
    RecommendationsQuery,
    SimilarQuery,
    Source,
)
from eigenlink.lists.sieve import NO_ITEMS, Filters, Merit, Sieve, popularity
from eigenlink.lists.sources import Scorer, by_merit
from eigenlink.models.events import History, Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.ratings.table import latest_ratings
from eigenlink.site import Site
from eigenlink.site.cached import LIST_LENGTH
from eigenlink.store.caches import Cache

LIKED_FROM = 0.7  # of the way up the rating scale


class Visitor:
    """The one look at the site that a read makes, and the user whom it is for."""

    def __init__(self, site: Site, query: ForVisitor, cache: Cache) -> None:
        self.site, self._given = site, query.history
        self.user = None if query.user is None else user_id(query.user)
        self.look = site.look(self.user or "", cache)
        self.model, self.model_name = site.model, site.model_name

    @cached_property
    def history(self) -> History:
        if self._given is not None:
            return History.of(self.numbers(self._given, "history"))
        return self.site.history(self.user or "", self.look.head)

    def numbers(self, items: Iterable[Id], field: str) -> Ints:
        return self.site.catalogue.numbers(item_id(item, field) for item in items)


class ListRequest(Visitor):
    def __init__(self, site: Site, query: ListQuery) -> None:
        super().__init__(site, query, "list")
        self.query = query
        self.current = NO_ITEMS if query.item is None else self.numbers([query.item], "item")
        self.visitor, self.arm = tokens.visitor_of(site, self.user)
        if self.arm and not isinstance(query, RecommendationsQuery | SimilarQuery):
            self.arm = (
                tokens.Arm.OUTSIDE
            )  # both arms get the same list, which would dilute the lift
        self.filters = Filters(
            query.max_age or site.settings.max_age,
            *(tuple(tags or ()) for tags in (query.tag, query.any_tag, query.not_tag)),
        )

    @property
    def is_plain(self) -> bool:
        """Whether it asks for the list that is cached, less any pages served and exclusions."""
        query = self.query
        shapers = query.item, query.among, query.liked_by, query.max_age
        unfiltered = not (query.include_seen or query.tag or query.any_tag or query.not_tag)
        return unfiltered and shapers == (None, None, None, None)

    @cached_property
    def steered(self) -> History:
        """The history, ending in the page that is being read."""
        history = self.history
        if not len(self.current) or self.current[0] in history.items[-1:]:
            return history
        latest = History.of(self.current)._replace(times=np.array([history.times.max(initial=0)]))
        return joined([history, latest])

    @cached_property
    def sieve(self) -> Sieve:
        query, history, only = self.query, self.history, None
        seen = history.items[history.weights < 0] if query.include_seen else history.items
        if query.among is not None:
            only = self.numbers(query.among, "among")
        if query.liked_by is not None:
            liked = self._liked(query.liked_by)
            only = liked if only is None else np.intersect1d(only, liked)
        return Sieve(self.site, self.filters, np.concatenate((seen, self.current)), only)

    def stages(self, score: Scorer, merit: Merit = popularity) -> Iterator[Ranking]:
        """Ever wider rankings. The first is nearly always enough, so the others are never made."""
        sieve = self.sieve
        if not sieve.is_narrow:
            yield sieve.sift(score(None))
        yield sieve.sift(score(sieve.pool(merit)))
        yield by_merit(self.site, merit)(sieve.everything())

    def answer(self, stages: Iterable[Ranking], source: Source) -> Links:
        site, query = self.site, self.query
        served = tokens.read_cursor(site, query.cursor) if query.cursor else []
        wanted = min(query.n, MAX_DEPTH - len(served))
        passed = set(served)
        if query.exclude:
            passed.update(self.numbers(query.exclude, "exclude").tolist())
        items, scores = self._fill(stages, wanted, passed)
        ids = site.catalogue.ids
        answer = Links(
            [Link(ids[item], score) for item, score in zip(items, scores, strict=True)],
            source,
            self.model_name,
            tokens.list_token(site, self.visitor, self.arm, query.placement),
            tokens.cursor(site, served + items) if items else None,
        )
        if query.details:
            for link, entry in zip(answer.items, map(site.catalogue.entry, items), strict=True):
                link.title, link.tags, link.image = entry.shown_title, entry.tags, entry.image
        if query.explain:
            self._explain(answer, items)
        if len(items) < wanted and source != "search" and (count := self.sieve.count_withheld()):
            answer.note = (
                f"{count:,} more {'page is' if count == 1 else 'pages are'} withheld: an unlisted "
                "page needs min_visitors different visitors, and must not match exclude_patterns"
            )
        return answer

    def _fill(
        self, stages: Iterable[Ranking], wanted: int, passed: set[int]
    ) -> tuple[list[int], list[float]]:
        items: list[int] = []
        scores: list[float] = []
        for ranking in stages if wanted > 0 else ():
            reach = wanted + len(passed)
            if self.query.diversity and self.model:
                length = max(LIST_LENGTH, reach)
                leading = Ranking(ranking.items[:length], ranking.scores[:length])
                ranking = self.model.blend.diversify(leading, self.query.diversity, reach)
            # Stages score in different units, so a later one is kept below those before it.
            ceiling = min(scores, default=np.inf)
            rounded = ranking.scores[:reach].astype(float).round(6).tolist()
            for item, score in zip(ranking.items[:reach].tolist(), rounded, strict=True):
                if item not in passed:
                    passed.add(item)
                    items.append(item)
                    scores.append(min(score, ceiling))
                    if len(items) == wanted:
                        return items, scores
        return items, scores

    def _explain(self, answer: Links, items: list[int]) -> None:
        catalogue, reasons = self.site.catalogue, [list[int]() for _ in items]
        if self.model and items and answer.source != "popular" and len(self.steered.items):
            reasons = self.model.blend.because(self.steered, self.site.live, np.array(items))
        for link, own in zip(answer.items, reasons, strict=True):
            link.because = [
                catalogue.ids[item] for item in own if not catalogue.entry(item).deleted
            ]
        if self.query.details:
            titled = ((item, catalogue.entry(item).shown_title) for own in reasons for item in own)
            answer.titles = {catalogue.ids[item]: title for item, title in titled if title}

    def _liked(self, users: Sequence[Id]) -> Ints:
        low, high = self.site.settings.rating_scale
        liked = [NO_ITEMS]
        for history in self.site.histories([user_id(u, "liked_by") for u in users]):
            rated, ratings = latest_ratings(history)
            is_high = ratings >= low + LIKED_FROM * (high - low)
            disliked = np.append(history.items[history.weights < 0], rated[~is_high])
            marked = np.setdiff1d(history.items[history.weights > 2], disliked)
            liked += [marked, rated[is_high]]
        return np.concatenate(liked)


def check_query(site: Site, query: ListQuery) -> None:
    """Raises what answering would, for a caller that must know before it writes."""
    for field in ("history", "among", "exclude"):
        for item in getattr(query, field) or ():
            item_id(item, field)
    for field in ("users", "liked_by"):
        for user in getattr(query, field, None) or ():
            user_id(user, field)
    if query.item is not None:
        item_id(query.item)
    if query.cursor:
        tokens.read_cursor(site, query.cursor)


def joined(histories: Sequence[History]) -> History:
    return History(*map(np.concatenate, zip(*histories, strict=True)))
