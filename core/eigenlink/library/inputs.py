"""Data frames, arrays and sparse matrices as a log, and ids as positions."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from typing import Any, Literal, cast

import numpy as np
from scipy.sparse import issparse

from eigenlink.domain.queries import Id
from eigenlink.domain.times import now
from eigenlink.errors import InvalidError
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.popularity.timeline import CLOCK_SKEW

Values = Literal["visit", "rating", "weight"]
LAST_TIME = 2**32 - 1


class Ids:
    """Ids in order of first appearance. `196`, `196.0` and `"196"` are one id."""

    def __init__(self, ids: Iterable[Id] = ()) -> None:
        self.ids = list(ids)
        self._positions = {str(each): at for at, each in enumerate(self.ids)}

    def find(self, ids: Iterable[Id]) -> Ints:
        """Their positions. Every unknown id gets the one after the last."""
        if isinstance(ids, str):
            raise InvalidError(f"expected a list of ids, not the one id {ids!r}")
        names = (str(_whole(each)) for each in ids)
        return np.array([self._positions.get(name, len(self.ids)) for name in names], np.intp)

    def add(self, column: Any, name: str) -> Ints:
        """The positions of a column's ids, which are learned if they are new."""
        values = np.asarray(column, object).tolist()
        positions = dict.fromkeys(values, 0)
        for value in positions:
            each = _whole(value)
            if not isinstance(each, str | int | np.integer) or each == "":
                raise InvalidError(f"every {name} must be text or a whole number, not {each!r}")
            positions[value] = self._positions.setdefault(str(each), len(self.ids))
            if positions[value] == len(self.ids):
                self.ids.append(str(each) if isinstance(each, str) else int(each))
        return np.fromiter(map(positions.__getitem__, values), np.int32, len(values))


def extended(log: Log, events: Any, values: Values, users: Ids, items: Ids) -> Log:
    """The log with these events in it. `users` and `items` learn the new ids."""
    if issparse(events):
        items.add(range(cast(Any, events).shape[1]), "item")
        events = _entries(events, values)
    elif hasattr(events, "column_names"):  # an Arrow table, in which `in` finds no column
        events = {name: events[name] for name in events.column_names}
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
    whole = whole.take(whole.times.argsort(kind="stable"))
    if len(past := whole.times[whole.times <= now() / 1000 + CLOCK_SKEW]):
        np.minimum(whole.times, past[-1], out=whole.times)  # a wrong date must age no other event
    return whole


def _whole(id: Any) -> Any:
    """A float that holds a whole number, as a data frame's row often does, as that number."""
    is_float = isinstance(id, float | np.floating)
    return int(id) if is_float and id.is_integer() and abs(id) < 2**53 else id


def _entries(matrix: Any, values: Values) -> dict[str, Any]:
    """A sparse matrix's entries as columns. NaN is no entry, and repeats are not summed."""
    cells = matrix.tocoo()
    # A stored 0 is a rating, except in a block matrix, where it only fills a block.
    keeps_zeros = values == "rating" and matrix.format != "bsr"
    kept = ~np.isnan(cells.data) & ((cells.data != 0) | keeps_zeros)
    return {"user": cells.row[kept], "item": cells.col[kept], values: cells.data[kept]}


def _numbers(column: Any, name: str) -> Floats:
    try:
        numbers = np.asarray(column, np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidError(f"every {name} must be a number: {error}") from None
    if (np.abs(numbers) > 1e18).any():
        raise InvalidError(f"every {name} must be finite")
    return numbers


def _times(column: Any) -> Floats:
    is_zoned = getattr(getattr(column, "dtype", None), "kind", "") == "M"  # or it would be objects
    column = np.asarray(column, "datetime64[us]" if is_zoned else None)
    if column.dtype.kind == "M":
        column = (column.astype("datetime64[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    elif column.dtype == object:
        column = [_seconds(each) if isinstance(each, date) else each for each in column]
    times = _numbers(column, "time")
    if len(wrong := times[~((times >= 0) & (times <= LAST_TIME))]):
        raise InvalidError(f"every time must be a datetime or Unix seconds, not {wrong[0]:.0f}")
    return times


def _seconds(day: date) -> float:
    """As Unix seconds. With no zone it is UTC, as in the service."""
    moment = day if isinstance(day, datetime) else datetime.combine(day, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
