"""Filtering: which items a request may be given. A filter returns the items that it keeps."""

from collections.abc import Callable, Sequence

import numpy as np

from eigenlink.catalogue.eligibility import is_older_than, is_shown
from eigenlink.catalogue.matching import matches
from eigenlink.domain.filters.parser import parse_filter
from eigenlink.domain.items import tag_key
from eigenlink.models.events import Bools, Ints
from eigenlink.models.linalg import is_among
from eigenlink.models.opinions import disliked_items
from eigenlink.recommend.request import Conditions, Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor

ENOUGH_TO_CHOOSE = 5  # candidates for each place in the list


def allowed(snapshot: Snapshot, visitor: Visitor, request: Request, items: Ints) -> Ints:
    items = eligible(snapshot, request.conditions, items)
    for keep in VISITOR_FILTERS:
        items = keep(visitor, request, items)
    return items


def eligible(snapshot: Snapshot, conditions: Conditions, items: Ints) -> Ints:
    """The items that may be shown and that meet the conditions, whoever the visitor is."""
    items = _meeting(snapshot, conditions, items)
    return items[is_shown(snapshot, items)]


def _by_age(snapshot: Snapshot, conditions: Conditions, items: Ints) -> Ints:
    days = conditions.max_age or snapshot.settings.max_age
    return items[~is_older_than(snapshot, items, days)] if days else items


def _by_tags(snapshot: Snapshot, conditions: Conditions, items: Ints) -> Ints:
    if not (conditions.tag or conditions.any_tag or conditions.not_tag):
        return items
    numbers = items.tolist()
    kept = set(numbers)
    # Each intersection costs only as much as its smaller set.
    for tagged in _tagged(snapshot, conditions.tag):
        kept &= tagged
    for tagged in _tagged(snapshot, conditions.not_tag):
        kept -= kept & tagged
    if conditions.any_tag:
        kept = set().union(*(kept & tagged for tagged in _tagged(snapshot, conditions.any_tag)))
    return np.array([number for number in numbers if number in kept], np.intp)


def _by_language(snapshot: Snapshot, conditions: Conditions, items: Ints) -> Ints:
    if not (conditions.language and (catalogue := snapshot.catalogue).has_languages):
        return items
    languages = catalogue.languages.take(items)
    wanted = catalogue.language_number(conditions.language)
    return items.compress((languages == 0) | (languages == wanted))


def _by_expressions(snapshot: Snapshot, conditions: Conditions, items: Ints) -> Ints:
    for text in conditions.filters:
        items = items[passes(snapshot, conditions, text, items)]
    return items


def passes(snapshot: Snapshot, conditions: Conditions, text: str, items: Ints) -> Bools:
    return matches(snapshot.catalogue.columns, parse_filter(text), conditions.current, items)


def _unseen(visitor: Visitor, request: Request, items: Ints) -> Ints:
    if request.include_disliked:
        return items
    seen = disliked_items(visitor.history) if request.include_seen else visitor.history.items
    return items[~is_among(items, np.sort(seen))]


def _not_excluded(visitor: Visitor, request: Request, items: Ints) -> Ints:
    if request.item is not None:
        items = items[items != request.item]
    return items[~is_among(items, np.sort(request.exclude))] if request.exclude else items


def _named(visitor: Visitor, request: Request, items: Ints) -> Ints:
    for named in request.among, request.liked:
        if named is not None:
            items = items[is_among(items, np.sort(named))]
    return items


# Shortlists are kept for each set of conditions, so these filters must not depend on the visitor.
ITEM_FILTERS: tuple[Callable[[Snapshot, Conditions, Ints], Ints], ...] = (
    _by_expressions,
    _by_language,
    _by_age,
    _by_tags,
)
VISITOR_FILTERS: tuple[Callable[[Visitor, Request, Ints], Ints], ...] = (
    _unseen,
    _not_excluded,
    _named,
)


def is_narrow(snapshot: Snapshot, request: Request, candidates: Ints) -> bool:
    """Whether too few of a scorer's own candidates pass, or are likely to."""
    conditions, is_named = request.conditions, (request.among, request.liked) != (None, None)
    max_age = conditions.max_age or snapshot.settings.max_age
    if is_named or conditions.tag or conditions.any_tag or max_age:
        return True
    if not (conditions.filters or conditions.language):
        return False
    passing = len(_meeting(snapshot, conditions, candidates))
    return passing < min(ENOUGH_TO_CHOOSE * request.n, len(candidates))


def every_match(snapshot: Snapshot, request: Request) -> Ints:
    """The smallest set of items that is quick to find and holds all that pass the filters."""
    if (named := request.liked if request.among is None else request.among) is not None:
        return np.unique(np.array(named, np.intp))
    if tags := (request.conditions.tag or [])[:1] or request.conditions.any_tag:
        return np.array(sorted(set().union(*_tagged(snapshot, tags))), np.intp)
    return np.arange(len(snapshot.catalogue))


def count_withheld(snapshot: Snapshot, visitor: Visitor, request: Request) -> int:
    """How many pages would pass, but for the rules that keep private ones private."""
    items = every_match(snapshot, request)
    items = items[(snapshot.counts.visitors[items] > 0) & ~is_shown(snapshot, items)]
    items = _meeting(snapshot, request.conditions, items)
    for keep in VISITOR_FILTERS:
        items = keep(visitor, request, items)
    blocked = items[snapshot.catalogue.is_blocked[items]].tolist()
    reasons = (snapshot.catalogue.block_reasons(item)[:1] for item in blocked)
    withholding = ["exclude_patterns"], ["unconfirmed"], ["not_in_sources"]
    return len(items) - sum(each not in withholding for each in reasons)


def _meeting(snapshot: Snapshot, conditions: Conditions, items: Ints) -> Ints:
    for keep in ITEM_FILTERS:
        items = keep(snapshot, conditions, items)
    return items


def _tagged(snapshot: Snapshot, tags: Sequence[str] | None) -> list[set[int]]:
    return [snapshot.catalogue.tagged.get(key, set()) for key in set(map(tag_key, tags or ()))]
