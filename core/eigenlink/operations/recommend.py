"""Answering queries for lists: read the site, run the pipeline, and spell the answers out."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from eigenlink.catalogue.eligibility import is_shown
from eigenlink.domain.attributes import public_attributes
from eigenlink.domain.ids import user_id
from eigenlink.domain.placements import Placement
from eigenlink.domain.queries import Link, Links, ListQuery, RecommendationsQuery
from eigenlink.domain.times import as_seconds
from eigenlink.domain.tokens import Arm
from eigenlink.operations.cache_entries import CachedList, cached_list, encode
from eigenlink.operations.requests import request_of
from eigenlink.operations.rotation import note_shown, shown_to
from eigenlink.operations.visitors import items_with_event, read_visitor
from eigenlink.recommend.filter import count_withheld
from eigenlink.recommend.page import RankedList
from eigenlink.recommend.pipeline import recommend
from eigenlink.recommend.request import Request
from eigenlink.recommend.sources import Source, choose_source
from eigenlink.recommend.visitor import Visitor
from eigenlink.replica import SiteReplica
from eigenlink.storage.caches import CacheEntry, SiteRead

_COMPARED = "recommended", "similar", "together"  # the control group gets popular links for these
_WITHHOLDING = (
    "an unlisted page needs min_visitors different visitors, from several networks under the "
    "public key, and must not match exclude_patterns, or be on a site that a source has read"
)

# Has a function called later with a row, which replaces any that waits under the same key.
Defer = Callable[[Callable[[list[Any]], None], Any, Any], None]


def answer_query(site: SiteReplica, query: ListQuery) -> Links:
    """One list for the site's owner, with no placement."""
    return ListCall.read(site, query.user).to(query)


class ListCall:
    """The lists of one call, which share one read of the site and never repeat an item."""

    def __init__(
        self,
        site: SiteReplica,
        user: str | None,
        read: SiteRead,
        public: bool = False,
        defer: Defer | None = None,
        is_mailed: bool = False,
    ) -> None:
        """With `defer`, a list may be cached, and its links noted for rotation."""
        self._site, self._user, self._read = site, user, read
        self._public, self._defer, self._is_mailed = public, defer, is_mailed
        self._seed, self._arm = site.signer.assign(user, site.settings.control_share)
        self._taken: list[int] = []
        self._prepared: dict[object, tuple[Visitor, Source]] = {}

    @classmethod
    def read(
        cls, site: SiteReplica, user: Any, public: bool = False, defer: Defer | None = None
    ) -> ListCall:
        name = None if user is None else user_id(user)
        return cls(site, name, site.refresh(name or ""), public, defer)

    def to_all(self, queries: Sequence[tuple[ListQuery, Placement | None]]) -> list[Links]:
        """An item that is pinned in a later list is kept for that one."""
        pinned = [
            [item for _, item in request_of(self._site, *row, self._public).pins]
            if row[1] and row[1].pins
            else []
            for row in queries
        ]
        return [
            self.to(
                *row,
                [item for later in pinned[at + 1 :] for item in later if item not in pinned[at]],
            )
            for at, row in enumerate(queries)
        ]

    def to(
        self, query: ListQuery, placement: Placement | None = None, reserved: Sequence[int] = ()
    ) -> Links:
        site = self._site
        # A list that both arms get alike would dilute the lift.
        arm = self._arm if query.kind in _COMPARED else Arm.OUTSIDE
        served = site.signer.read_cursor(query.cursor) if query.cursor else []
        request = request_of(
            site, query, placement, self._public, served, [*self._taken, *reserved]
        )
        request = replace(
            request, seed=self._seed, kind="popular" if arm is Arm.CONTROL else request.kind
        )
        if query.only_seen is not None:
            seen = items_with_event(site, query, self._read)
            among = seen if request.among is None else sorted({*seen} & {*request.among})
            request = replace(request, among=among, include_seen=True)
        ranked = self._ranked(query, request)
        self._taken += ranked.items
        if request.rotation and self._user and self._defer:
            note_shown(site, self._user, self._read, ranked.items, self._defer)

        ids, scores = site.catalogue.ids, np.array(ranked.scores).round(6).tolist()
        links = Links(
            [Link(ids[item], score) for item, score in zip(ranked.items, scores, strict=True)],
            ranked.source,
            site.model_name,
            site.signer.list_token(self._seed, arm, query.placement, self._is_mailed),
            site.signer.cursor(served + ranked.items) if ranked.items else None,
        )
        if placement:
            links.layout, links.heading = placement.layout, placement.heading
        if query.details:
            _add_details(site, links, ranked, self._public)
        if query.explain:
            _add_reasons(site, links, ranked, query.details)
        may_be_short = query.kind == "search" or query.only_seen is not None or self._is_mailed
        if len(ranked.items) < request.n and not may_be_short:
            links.note = _why_short(site, query, request, self._read)
        return links

    def _ranked(self, query: ListQuery, request: Request) -> RankedList:
        site, user, revision = self._site, self._user, self._read.head.revision
        is_kept = not self._taken and _is_worth_caching(query, request)
        cached = cached_list(self._read.cached_list) if is_kept else None
        if cached and cached.request == request and cached.is_current(site, revision):
            return cached.ranked
        visitor, source = self._visitor_and_source(query, request)
        ranked = recommend(site.snapshot(), visitor, request, source)
        if is_kept and self._defer and user and revision:
            entry = encode(CachedList.of(site, request, ranked, revision))
            self._defer(site.store.caches.write, user, CacheEntry(user, revision, "list", entry))
        return ranked

    def _visitor_and_source(self, query: ListQuery, request: Request) -> tuple[Visitor, Source]:
        """Lists that differ only in their filters share these, and so their scores."""
        site, key = self._site, (request.kind, request.method, request.item, *request.history)
        if request.kind != "recommended" or key not in self._prepared:
            visitor = read_visitor(site, query, request, self._read)
            visitor = visitor._replace(shown=shown_to(site, self._user, self._read))
            self._prepared[key] = visitor, choose_source(site.snapshot(), visitor, request)
        return self._prepared[key]


def _is_worth_caching(query: ListQuery, request: Request) -> bool:
    """Whether the same request is likely to come again, and depends on no other user's history."""
    is_personal = isinstance(query, RecommendationsQuery) and request.method == "blend"
    is_one_off = query.item or query.history or query.events or query.cursor or query.only_seen
    return is_personal and not (is_one_off or query.liked_by or query.rotation)


def _add_details(site: SiteReplica, links: Links, ranked: RankedList, public: bool) -> None:
    for link, entry in zip(links.items, map(site.catalogue.entry, ranked.items), strict=True):
        link.title, link.tags, link.image = entry.shown_title, entry.tags, entry.image
        link.url, link.group, link.language = entry.url, entry.group, entry.language
        published, attributes = entry.shown_published, entry.attributes or {}
        link.published, link.available = published and as_seconds(published), not entry.unavailable
        link.attributes = public_attributes(attributes) if public else attributes


def _add_reasons(site: SiteReplica, links: Links, ranked: RankedList, with_titles: bool) -> None:
    catalogue = site.catalogue
    for link, own in zip(links.items, ranked.because, strict=True):
        link.because = [catalogue.ids[item] for item in own if not catalogue.entry(item).deleted]
    if with_titles:
        # Anyone can put a hidden page in their history, so that doesn't earn them its title.
        named = np.array(sorted({item for own in ranked.because for item in own}), np.intp)
        entries = {item: catalogue.entry(item) for item in named[is_shown(site, named)].tolist()}
        links.titles = {
            catalogue.ids[n]: e.shown_title for n, e in entries.items() if e.shown_title
        }


def _why_short(site: SiteReplica, query: ListQuery, request: Request, read: SiteRead) -> str | None:
    if request.public:  # a count would say which guessed pages exist
        return f"pages may be withheld: {_WITHHOLDING}"
    count = count_withheld(site.snapshot(), read_visitor(site, query, request, read), request)
    pages = "page is" if count == 1 else "pages are"
    return f"{count:,} more {pages} withheld: {_WITHHOLDING}" if count else None
