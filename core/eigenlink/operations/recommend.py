"""Answering a query for a list: read the site, run the pipeline, and spell the answer out."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np

from eigenlink.catalogue.eligibility import is_shown
from eigenlink.domain.attributes import public_attributes
from eigenlink.domain.ids import item_id, user_id
from eigenlink.domain.queries import MAX_DEPTH, Id, Link, Links, ListQuery, RecommendationsQuery
from eigenlink.domain.times import as_seconds
from eigenlink.domain.tokens import Arm
from eigenlink.models.events import NO_ITEMS
from eigenlink.models.opinions import liked_items
from eigenlink.operations.cache_entries import CachedList, cached_list, encode
from eigenlink.operations.visitors import item_numbers, items_with_event, read_visitor, type_number
from eigenlink.recommend.filter import count_withheld, eligible
from eigenlink.recommend.page import RankedList
from eigenlink.recommend.pipeline import recommend
from eigenlink.recommend.request import Conditions, Request
from eigenlink.replica import SiteReplica
from eigenlink.replica.histories import read_histories
from eigenlink.storage.caches import CacheEntry, SiteRead

LIKED_FROM = 0.7  # of the way up the rating scale
_WITHHOLDING = (
    "an unlisted page needs min_visitors different visitors, from several networks under the "
    "public key, and must not match exclude_patterns"
)

# Has a function called later with a row, which replaces any that waits under the same key.
Defer = Callable[[Callable[[list[Any]], None], str, Any], None]


def answer_query(
    site: SiteReplica, query: ListQuery, public: bool = False, defer: Defer | None = None
) -> Links:
    """Give the list that a query asks for. With `defer`, it may be cached for the next one."""
    user = None if query.user is None else user_id(query.user)
    read = site.refresh(user or "")
    visitor_hash, arm = site.signer.assign(user, site.settings.control_share)
    if query.kind not in ("recommended", "similar"):
        arm = Arm.OUTSIDE  # both arms get the same list, which would dilute the lift
    served = site.signer.read_cursor(query.cursor) if query.cursor else []
    request = _request(site, query, public, served, visitor_hash, arm)
    if query.only_seen is not None:
        seen = items_with_event(site, query, read)
        among = seen if request.among is None else sorted({*seen} & {*request.among})
        request = msgspec.structs.replace(request, among=among, include_seen=True)

    ranked = _from_cache(site, request, read)
    if ranked is None:
        visitor = read_visitor(site, query, request, read)
        ranked = recommend(site.snapshot(), visitor, request)
        if defer and user and read.head.revision and _is_worth_caching(query, request):
            entry = encode(CachedList.of(site, request, ranked, read.head.revision))
            defer(
                site.store.caches.write, user, CacheEntry(user, read.head.revision, "list", entry)
            )

    ids, scores = site.catalogue.ids, np.round(ranked.scores, 6).tolist()
    links = Links(
        [Link(ids[item], score) for item, score in zip(ranked.items, scores, strict=True)],
        ranked.source,
        site.model_name,
        site.signer.list_token(visitor_hash, arm, query.placement),
        site.signer.cursor(served + ranked.items) if ranked.items else None,
    )
    if query.details:
        _add_details(site, links, ranked, public)
    if query.explain:
        _add_reasons(site, links, ranked, query.details)
    if len(ranked.items) < request.n and query.kind != "search" and query.only_seen is None:
        links.note = _why_short(site, query, request, read)
    return links


def check_query(site: SiteReplica, query: ListQuery) -> None:
    """Raise what answering would, for a caller that must know before it writes."""
    for field in ("history", "among", "exclude"):
        for item in getattr(query, field) or ():
            item_id(item, field)
    for field in ("users", "liked_by"):
        for user in getattr(query, field, None) or ():
            user_id(user, field)
    if query.item is not None:
        item_id(query.item)
    if query.only_seen is not None:
        type_number(site, query.only_seen)
    if query.cursor:
        site.signer.read_cursor(query.cursor)


def _request(
    site: SiteReplica, query: ListQuery, public: bool, served: list[int], seed: int, arm: Arm
) -> Request:
    """The query with numbers for its ids. Any other field of the same name is taken as it is."""

    def numbers(items: Sequence[Id] | None, field: str) -> list[int]:
        return item_numbers(site, items, field) if items else []

    fields = {
        name: getattr(query, name) for name in Request.__struct_fields__ if hasattr(query, name)
    }
    fields |= {
        "n": min(query.n, MAX_DEPTH - len(served)),
        "item": None if query.item is None else next(iter(numbers([query.item], "item")), None),
        "history": numbers(query.history, "history"),
        "conditions": msgspec.convert(query, Conditions, from_attributes=True),
        "among": None if query.among is None else numbers(query.among, "among"),
        "liked": None if query.liked_by is None else _liked_by(site, query.liked_by),
        "exclude": served + numbers(query.exclude, "exclude"),
    }
    if arm is Arm.CONTROL:
        fields |= {"kind": "popular"}
    return Request(**fields, public=public, seed=seed)


def _liked_by(site: SiteReplica, users: Sequence[Id]) -> list[int]:
    low, high = site.settings.rating_scale
    histories = read_histories(site, [user_id(user, "liked_by") for user in users])
    liked = (liked_items(history, low + LIKED_FROM * (high - low)) for history in histories)
    numbers: list[int] = np.unique(np.concatenate([NO_ITEMS, *liked])).tolist()
    return numbers


def _from_cache(site: SiteReplica, request: Request, read: SiteRead) -> RankedList | None:
    cached = cached_list(read.cached_list)
    if not (cached and cached.request == request and cached.is_current(site, read.head.revision)):
        return None
    # An item may have expired, grown too old or lost its visitors since.
    items = np.array(cached.ranked.items, np.intp)
    is_whole = len(eligible(site.snapshot(), request.conditions, items)) == len(items)
    return cached.ranked if is_whole else None


def _is_worth_caching(query: ListQuery, request: Request) -> bool:
    """Whether the same request is likely to come again, and depends on no other user's history."""
    is_personal = isinstance(query, RecommendationsQuery) and request.method == "blend"
    is_one_off = query.item or query.history or query.events or query.cursor or query.only_seen
    return is_personal and not (is_one_off or query.liked_by)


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
