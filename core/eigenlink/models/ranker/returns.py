"""Returns: how likely a user is to open an item again, beside opening a new one.

A second MLP weighs each seen item against one more choice, which stands for all the new items and
has the features of the best of them. The two scores multiply, as in RepeatNet (Ren et al., 2019).
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.events import Bools, Floats, History, Ints, Log
from eigenlink.models.grouping import first_rows, rows_by
from eigenlink.models.item_rows import ItemRows
from eigenlink.models.ranker.features import FEATURES
from eigenlink.models.ranker.features.activity import (
    AGE,
    COLD_ITEMS,
    PAUSE_UNIT,
    POPULARITY,
    TRANSITIONS,
)
from eigenlink.models.ranker.features.blocks import Feature, FeatureSet, FeatureValues
from eigenlink.models.ranker.profile import PROFILE_EVENTS

SHRINKAGE = 10  # an item's rates start as those of this many usual visits
RATE_FLOOR = 0.01

_OF_ITEMS = (
    *("is seen", "is last", "is second last", "visits back", "own visits", "time since"),
    *("last weight", "is rated", "return rate", "reload rate"),
)
_OF_USER = ("visits", "own returns", "last was a return", "last return rate", "best new chance")
# The live counts hold a stored user's own visits, and not those of a history that a request names.
# Features from them would mean two things for a seen item, so a return is judged without them.
_LIVE = {*(f for block in (TRANSITIONS, POPULARITY, COLD_ITEMS, AGE) for f in block.item_features)}
_FITTED = [row for row, feature in enumerate(FEATURES.of_items) if feature not in _LIVE]
RETURN_FEATURES = FeatureSet(
    [Feature(name) for name in (*(FEATURES.of_items[row].name for row in _FITTED), *_OF_ITEMS)],
    [*FEATURES.of_user, *map(Feature, _OF_USER)],
)


def is_visit(history: History, previous: Ints) -> Bools:
    """Marks the events that open an item. A rating or a long read that follows a visit is none."""
    is_plain: Bools = (history.weights == 1) & np.isnan(history.ratings)
    is_elsewhere: Bools = history.items != previous
    return (history.weights >= 0) & (is_plain | is_elsewhere)


def previous_items(log: Log) -> Ints:
    """For each event, the item of its user's event before, or -1."""
    by_user, previous = rows_by(log.users), np.full(len(log), -1, np.int32)
    is_same = np.diff(log.users[by_user]) == 0
    previous[by_user[1:][is_same]] = log.items[by_user[:-1][is_same]]
    return previous


@dataclass(frozen=True)
class ReturnRates:
    """The share of an item's visits that are returns, and that are reloads."""

    rows: ItemRows
    rates: Floats  # for each visited item, and then for a usual one

    @classmethod
    def fit(cls, log: Log) -> Self:
        previous = previous_items(log)
        visits = is_visit(log.history(slice(None)), previous)
        visited = log.items[visits]
        firsts, items = (
            visited[first_rows(log.pairs()[visits])],
            np.flatnonzero(np.bincount(visited)),
        )
        opened, first, reloaded = (
            np.append(np.bincount(some, minlength=log.n_items)[items], 0)
            for some in (visited, firsts, log.items[visits & (log.items == previous)])
        )
        counts = np.column_stack((opened - first, reloaded))
        usual = counts.sum(0) / max(opened.sum(), 1)
        rates = (counts + SHRINKAGE * usual) / (opened[:, None] + SHRINKAGE)
        return cls(ItemRows(items), rates.astype(np.float16))

    def logarithms(self, items: Ints) -> Floats:
        rates = self.rates.take(self.rows.of(items), 0, mode="clip").astype(np.float32)
        logarithms: Floats = np.log(rates + RATE_FLOOR)
        return logarithms


def return_features(
    features: FeatureValues,
    seen: Ints,
    history: History,
    rates: ReturnRates,
    now: float,
    chance: float,
) -> FeatureValues:
    """Add to the features of some seen items, which are followed by the best new item's.

    `chance` is that item's chance among the new ones.
    """
    history = history.take(slice(-PROFILE_EVENTS, None))
    previous = np.concatenate(([-1], history.items[:-1]))
    visited = history.items[is_visit(history, previous)][::-1].tolist()
    backs = dict(zip(reversed(visited), range(len(visited) - 1, -1, -1), strict=True))
    latest = {item: at for at, item in enumerate(history.items.tolist())}
    back = np.array([backs.get(item, len(visited)) for item in seen.tolist()])
    events = history.take(np.array([latest.get(item, 0) for item in seen.tolist()], np.intp))
    order = np.sort(visited)
    log_rates = rates.logarithms(np.append(seen, visited[:1] or seen[:1]))
    of_seen = (
        np.ones(len(seen)),
        back == 0,
        back == 1,
        np.log1p(back),
        np.log1p(order.searchsorted(seen, "right") - order.searchsorted(seen)),
        np.log1p(np.maximum(now - events.times, 0) / PAUSE_UNIT) * (events.times > 0),
        np.log(np.maximum(events.weights, 0.1)),
        ~np.isnan(events.ratings),
        *log_rates[:-1].T,
    )
    of_user = (
        math.log(len(visited) or 1),
        1 - len(backs) / (len(visited) or 1),
        any(item in visited[1:] for item in visited[:1]),
        log_rates[-1, 0],
        math.log(chance),
    )
    of_items = np.concatenate(
        (features.of_items[_FITTED], np.pad(of_seen, ((0, 0), (0, 1)))), dtype=np.float32
    )
    return FeatureValues(of_items, np.append(features.of_user, of_user).astype(np.float32))
