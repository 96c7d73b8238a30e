"""From a query, with its ids and its placement, to the pipeline's request."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from eigenlink.catalogue.eligibility import is_shown, may_steer
from eigenlink.domain.filters.checks import check_filter
from eigenlink.domain.filters.parser import parse_filter
from eigenlink.domain.filters.tree import FilterError, fields_in
from eigenlink.domain.ids import item_id, user_id
from eigenlink.domain.items import language_tag
from eigenlink.domain.placements import Fields, Placement, query_of
from eigenlink.domain.queries import MAX_DEPTH, QUERIES, Id, Kind, ListQuery
from eigenlink.domain.times import now
from eigenlink.models.events import NO_ITEMS
from eigenlink.models.opinions import liked_items
from eigenlink.operations.visitors import item_numbers, type_number
from eigenlink.recommend.request import Conditions, Request
from eigenlink.replica import SiteReplica
from eigenlink.replica.histories import read_histories

LIKED_FROM = 0.7  # of the way up the rating scale
_SHARED_FIELDS = {
    kind: [name for name in Request.__struct_fields__ if hasattr(query, name)]
    for kind, query in QUERIES.items()
}


def check_query(site: SiteReplica, query: ListQuery, public: bool = False) -> None:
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
    _conditions(site, query, None, None, public)


def row_query(
    site: SiteReplica,
    fields: Fields,
    public: bool,
    kind: Kind | None = None,
    defaults: Mapping[Kind, Fields] | None = None,
) -> tuple[ListQuery, Placement | None]:
    """A list's own fields with those of its placement, if that is saved."""
    placement = site.config.placements.get(fields["placement"])
    kind = kind or (placement and placement.kind) or "recommended"
    return query_of(kind, fields, placement, public, (defaults or {}).get(kind)), placement


def check_site_filter(site: SiteReplica, text: str, public: bool) -> None:
    """A process knows the attributes that items have now. Redis knows all that they have had."""
    expression, kinds = parse_filter(text), site.catalogue.columns.kinds
    try:
        check_filter(expression, kinds, public)
    except FilterError:
        for name, kind in site.store.items.attribute_kinds():
            kinds[name].add(kind)
        check_filter(expression, kinds, public)


def request_of(
    site: SiteReplica,
    query: ListQuery,
    placement: Placement | None,
    public: bool,
    served: Sequence[int] = (),
    taken: Sequence[int] = (),
) -> Request:
    """The query with numbers for its ids. Any other field of the same name is taken as it is.

    `served` are the items on this list's earlier pages, and `taken` those in other lists.
    """

    def numbers(items: Sequence[Id] | None, field: str) -> list[int]:
        return item_numbers(site, items, field) if items else []

    item = None if query.item is None else next(iter(numbers([query.item], "item")), None)
    history, n = numbers(query.history, "history"), min(query.n, MAX_DEPTH - len(served))
    exclude = [*served, *taken, *numbers(query.exclude, "exclude")]
    exclude += history if query.kind == "together" else []
    fields: Fields = {name: getattr(query, name) for name in _SHARED_FIELDS[query.kind]}
    fields |= {
        "n": n,
        "item": item,
        "history": history,
        "conditions": _conditions(site, query, placement, item, public),
        "among": None if query.among is None else numbers(query.among, "among"),
        "liked": None if query.liked_by is None else _liked_by(site, query.liked_by),
        "exclude": exclude,
    }
    if placement:
        left_out = exclude if item is None else [*exclude, item]
        fields["pins"] = _pins(site, placement, left_out, len(served), n)
        fields["boosts"] = [(boost.filter, boost.factor) for boost in placement.boosts]
    return Request(**fields, public=public)


def _conditions(
    site: SiteReplica, query: ListQuery, placement: Placement | None, item: int | None, public: bool
) -> Conditions:
    """The public key must learn nothing of a private item from the list that it steers."""
    catalogue, filters, boosts = site.catalogue, [], list[str]()
    if query.filter and not query.filter.isspace():
        check_site_filter(site, query.filter, public)
        filters.append(query.filter)
    if placement:
        filters += filter(None, [placement.fields.get("filter")])
        boosts = [boost.filter for boost in placement.boosts]
    language = None if query.language in (None, "any") else language_tag(query.language or "")
    current: dict[str, Any] = {}
    is_needed = filters or boosts or catalogue.has_languages
    if item is not None and is_needed and may_steer(site, np.array([item]), public)[0]:
        language = language if query.language else catalogue.entry(item).language
        fields = (field for text in (*filters, *boosts) for field in fields_in(parse_filter(text)))
        current = {f.key: catalogue.columns.value(f.key, item) for f in fields if f.is_current}
    tags = query.tag, query.any_tag, query.not_tag
    return Conditions(query.max_age, *tags, language, filters, current)


def _pins(
    site: SiteReplica, placement: Placement, left_out: list[int], start: int, n: int
) -> list[tuple[int, int]]:
    """The pins of the places from `start` on. If one is taken, a pin takes the next."""
    groups, moment, pins = site.catalogue.groups, now(), dict[int, int]()
    held = set(groups.of(np.array(left_out, np.intp)).tolist())
    for pin in sorted(placement.pins, key=lambda pin: pin.position):
        item = np.array(item_numbers(site, [pin.item], "pins"), np.intp)
        if pin.is_on(moment) and is_shown(site, item).any() and groups.of(item)[0] not in held:
            place = next(at for at in count(max(pin.position - 1 - start, 0)) if at not in pins)
            if place < n:
                pins[place] = int(item[0])
                held.add(groups.of(item)[0])
    return sorted(pins.items())


def _liked_by(site: SiteReplica, users: Sequence[Id]) -> list[int]:
    low, high = site.settings.rating_scale
    histories = read_histories(site, [user_id(user, "liked_by") for user in users])
    liked = (liked_items(history, low + LIKED_FROM * (high - low)) for history in histories)
    numbers: list[int] = np.unique(np.concatenate([NO_ITEMS, *liked])).tolist()
    return numbers
