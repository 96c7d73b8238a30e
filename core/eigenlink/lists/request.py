"""One request for a list: what it may hold, and how its page is filled."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from eigenlink.ids import item_id, user_id
from eigenlink.items import tag_key
from eigenlink.lists import tokens
from eigenlink.lists.queries import (
    MAX_DEPTH,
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
from eigenlink.lists.visitor import Visitor
from eigenlink.models.events import History, Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.opinions import disliked_items, liked_items
from eigenlink.site import Site
from eigenlink.site.cached import LIST_LENGTH

LIKED_FROM = 0.7  # of the way up the rating scale


class ListRequest(Visitor):
    def __init__(self, site: Site, query: ListQuery, public: bool) -> None:
        super().__init__(site, query, "list", public)
        self.query = query
        self.current = NO_ITEMS if query.item is None else self.numbers([query.item], "item")
        self.visitor, self.arm = tokens.visitor_of(site, self.user)
        if self.arm and not isinstance(query, RecommendationsQuery | SimilarQuery):
            # Both arms get the same list, which would dilute the lift.
            self.arm = tokens.Arm.OUTSIDE
        self.filters = Filters(
            query.max_age or site.settings.max_age,
            *(
                tuple(map(tag_key, tags or ()))
                for tags in (query.tag, query.any_tag, query.not_tag)
            ),
        )

    @property
    def is_plain(self) -> bool:
        """Whether it asks for the list that is cached, less any pages served and exclusions."""
        query = self.query
        shapers = query.item, query.among, query.liked_by, query.max_age
        unfiltered = not (query.include_seen or query.tag or query.any_tag or query.not_tag)
        return unfiltered and shapers == (None, None, None, None) and self.may_use_cache

    @cached_property
    def steered(self) -> History:
        return self.steer(self.evidence)

    @property
    def is_steered(self) -> bool:
        return bool(len(self.current) and self.may_steer(self.current)[0])

    def steer(self, history: History) -> History:
        """The history, ending in the page that is being read."""
        if not self.is_steered or self.current[0] in history.items[-1:]:
            return history
        latest = History.of(self.current)._replace(times=np.array([history.times.max(initial=0)]))
        return History.joined([history, latest])

    @cached_property
    def sieve(self) -> Sieve:
        query, history, only = self.query, self.history, None
        seen = disliked_items(history) if query.include_seen else history.items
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
        if len(items) < wanted and source != "search":
            answer.note = self._why_short()
        return answer

    def _why_short(self) -> str | None:
        rules = (
            "an unlisted page needs min_visitors different visitors, from several networks under "
            "the public key, and must not match exclude_patterns"
        )
        if self.public:  # a count would say which guessed pages exist
            return f"pages may be withheld: {rules}"
        count = self.sieve.count_withheld()
        pages = "page is" if count == 1 else "pages are"
        return f"{count:,} more {pages} withheld: {rules}" if count else None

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
            # Anyone can put a hidden page in their history, so that doesn't earn them its title.
            named = np.array(sorted({item for own in reasons for item in own}), np.intp)
            named = named[self.site.is_shown(named)]
            titled = ((item, catalogue.entry(item).shown_title) for item in named.tolist())
            answer.titles = {catalogue.ids[item]: title for item, title in titled if title}

    def _liked(self, users: Sequence[Id]) -> Ints:
        low, high = self.site.settings.rating_scale
        histories = self.site.histories([user_id(u, "liked_by") for u in users])
        liked = (liked_items(history, low + LIKED_FROM * (high - low)) for history in histories)
        return np.concatenate([NO_ITEMS, *liked])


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
