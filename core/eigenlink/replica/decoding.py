"""From stored records to what the models take."""

import itertools
from collections.abc import Sequence

import numpy as np

from eigenlink.catalogue.index import Catalogue
from eigenlink.domain.config import MAX_TYPES, Config
from eigenlink.domain.events import DWELL, RATING
from eigenlink.domain.records import RECORD, Records, millis_of, replay_order
from eigenlink.domain.settings import BUILT_IN_WEIGHTS
from eigenlink.domain.times import now
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.popularity.timeline import DAY, without_future

FULL_DWELL_SECONDS = 120  # a dwell weighs from a visit's 1 up to its own weight, over this time

_NO_RATING = np.float32(np.nan)


class HistoryDecoder:
    def __init__(self, config: Config, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        weights = BUILT_IN_WEIGHTS | config.settings.event_weights
        self._weights = np.ones(MAX_TYPES, np.float32)  # a type that is set no more is a visit
        self._weights[: len(config.types)] = [weights.get(name, 1) for name in config.types]

    def history(self, records: Records) -> History:
        records = redated(records, DAY)
        return self._columns(records[replay_order(records)] if len(records) > 1 else records)

    def histories(self, records: Sequence[Records]) -> list[History]:
        """As `history` for each, at a fraction of the cost."""
        sizes = [len(each) for each in records]
        every = np.frombuffer(b"".join([each.tobytes() for each in records]), RECORD)
        if _any_ahead(every, DAY):
            return [self.history(each) for each in records]
        owners = np.arange(len(sizes)).repeat(sizes)
        order = np.lexsort((every["sequence"], millis_of(every), owners))
        items, times, weights, ratings = self._columns(every[order])
        spans = itertools.pairwise(itertools.accumulate(sizes, initial=0))
        return [History(items[a:b], times[a:b], weights[a:b], ratings[a:b]) for a, b in spans]

    def counted(self, records: Records) -> Ints:
        """The items that count this user as a visitor."""
        history = self.history(records)
        return np.unique(history.items[history.weights >= 0])

    def log(self, records: Records, users: Ints) -> Log:
        """`records` are in the order of their replay, and `users` has each one's position."""
        items, times, weights, ratings = self._columns(records)
        shape = int(users.max(initial=-1)) + 1, len(self._catalogue)
        return Log(users, items.astype(np.int32), times, weights, ratings, *shape)

    def _columns(self, records: Records) -> History:
        types, values = records["type"], records["value"]
        weights: Floats = self._weights.take(types)
        if np.count_nonzero(types == DWELL):
            share = np.minimum(values / FULL_DWELL_SECONDS, 1)
            weights = np.where(types == DWELL, 1 + (weights - 1) * share, weights)
        return History(
            self._catalogue.merged(records["item"].astype(np.intp)),
            records["seconds"] + records["millis"] * 0.001,
            weights,
            np.where(types == RATING, values, _NO_RATING),
        )


def compact(records: Records) -> Records:
    """The last event of each type on each item: all that a list or a prediction needs."""
    newest_first = records[replay_order(redated(records, DAY))[::-1]]
    kinds = newest_first["item"].astype(np.int64) * MAX_TYPES + newest_first["type"]
    return newest_first[np.sort(np.unique(kinds, return_index=True)[1])[::-1]]


def redated(records: Records, skew: int) -> Records:
    """The records, with times that are over `skew` seconds ahead moved back to their arrival.

    A user's own events may be dated up to a day ahead. More than that comes from a wrong clock.
    """
    if not _any_ahead(records, skew):
        return records
    by_arrival, moved = records["sequence"].argsort(), records.copy()
    millis = without_future(millis_of(records)[by_arrival], now(), 1000 * skew)
    moved["seconds"][by_arrival], moved["millis"][by_arrival] = np.divmod(millis, 1000)
    return moved


def _any_ahead(records: Records, skew: int) -> bool:
    return bool(records["seconds"].max(initial=0) > now() // 1000 + skew)
