"""Data frames, arrays and sparse matrices as a log, and ids as positions."""

from collections.abc import Iterable
from typing import Any, Literal, cast

import numpy as np
from scipy.sparse import csr_array, issparse

from eigenlink.errors import InvalidError
from eigenlink.models.events import Floats, History, Ints, Log

Id = str | int
Values = Literal["visit", "rating", "weight"]
LAST_TIME = 2**32 - 1


class Ids:
    """Ids in order of first appearance. As in the service, `196` and `"196"` are one id."""

    def __init__(self, ids: Iterable[Id] = ()) -> None:
        self.ids = list(ids)
        self._positions = {str(each): at for at, each in enumerate(self.ids)}

    def find(self, ids: Iterable[Id]) -> Ints:
        """Their positions. Every unknown id gets the one after the last."""
        if isinstance(ids, str):
            raise InvalidError(f"expected a list of ids, not the one id {ids!r}")
        return np.array([self._positions.get(str(each), len(self.ids)) for each in ids], np.intp)

    def add(self, column: Any, name: str) -> Ints:
        """The positions of a column's ids, which are learned if they are new."""
        values = np.asarray(column, object).tolist()
        positions = dict.fromkeys(values, 0)
        for each in positions:
            if not isinstance(each, str | int | np.integer) or each == "":
                raise InvalidError(f"every {name} must be text or a whole number, not {each!r}")
            positions[each] = self._positions.setdefault(str(each), len(self.ids))
            if positions[each] == len(self.ids):
                self.ids.append(str(each) if isinstance(each, str) else int(each))
        return np.fromiter(map(positions.__getitem__, values), np.int32, len(values))


def extended(log: Log, events: Any, values: Values, users: Ids, items: Ids) -> Log:
    """The log with these events in it. `users` and `items` learn the new ids."""
    if issparse(events):
        cells = csr_array(cast(Any, events)).tocoo()
        items.add(range(cells.shape[1]), "item")
        kept = (cells.data != 0) | (values == "rating")
        events = {"user": cells.row[kept], "item": cells.col[kept], values: cells.data[kept]}
    elif not hasattr(events, "keys") and not hasattr(events, "columns"):
        raise InvalidError(
            "events must be a data frame, a dict of columns or a SciPy sparse matrix, "
            f"not {type(events).__name__}"
        )
    if missing := [name for name in ("user", "item") if name not in events]:
        raise InvalidError(f"events need a column named {missing[0]!r}")
    size = len(events["user"])
    for name in ("item", "time", "weight", "rating"):
        if name in events and len(events[name]) != size:
            raise InvalidError(f"{name} has {len(events[name]):,} values, and user has {size:,}")

    who, what = users.add(events["user"], "user"), items.add(events["item"], "item")
    if "time" in events:
        times, order = _times(events["time"]), np.arange(size)
    else:
        # A table's own order, often by id, must not be learned as the order of browsing.
        # Events on the same cell stay in order, since the last rating stands.
        cell = np.unique(who.astype(np.int64) << 32 | what, return_inverse=True)[1]
        order = np.random.default_rng(0).permutation(size)[cell].argsort(kind="stable")
        times = np.full(size, log.times.max(initial=0))
    weights = _numbers(events["weight"], "weight") if "weight" in events else np.ones(size)
    ratings = _numbers(events["rating"], "rating") if "rating" in events else np.full(size, np.nan)
    new = who, what, times, np.nan_to_num(weights, nan=1), ratings
    old = log.users, *log.history(slice(None))
    both = [np.append(a, b[order].astype(a.dtype)) for a, b in zip(old, new, strict=True)]
    whole = Log(both[0], *History(*both[1:]), len(users.ids), len(items.ids))
    return whole.take(whole.times.argsort(kind="stable"))


def no_events() -> Log:
    positions, numbers = np.zeros(0, np.int32), np.zeros(0, np.float32)
    return Log(positions, positions, np.zeros(0), numbers, numbers, 0, 0)


def _numbers(column: Any, name: str) -> Floats:
    try:
        numbers = np.asarray(column, np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidError(f"every {name} must be a number: {error}") from None
    if (np.abs(numbers) > 1e18).any():
        raise InvalidError(f"every {name} must be finite")
    return numbers


def _times(column: Any) -> Floats:
    if getattr(getattr(column, "dtype", None), "kind", "") == "M":
        column = (np.asarray(column, "datetime64[ms]") - np.datetime64(0, "s")) / np.timedelta64(
            1, "s"
        )
    times = _numbers(column, "time")
    if len(wrong := times[~((times >= 0) & (times <= LAST_TIME))]):
        raise InvalidError(f"every time must be a datetime64 or Unix seconds, not {wrong[0]:.0f}")
    return times
