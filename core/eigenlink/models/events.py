"""What a model is given: a site's log to fit, and one user's history to answer for.

Users and items are positions from 0. An event's weight says what it is worth: 1 is a visit, more
is a liking (a bookmark, a long read), and below 0 is a dislike. A rating is a visit with a value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

NO_ITEMS: Ints = np.zeros(0, np.intp)


class History(NamedTuple):
    """One user's events, oldest first. Items repeat, and may be newer than the model."""

    items: Ints
    times: Floats  # Unix seconds
    weights: Floats
    ratings: Floats  # NaN where the event is no rating; an item's last rating stands

    @classmethod
    def of(cls, items: ArrayLike, ratings: ArrayLike | None = None) -> Self:
        """Visits, or ratings, of these items in this order."""
        positions = np.asarray(items, np.intp)
        size = len(positions)
        values = np.full(size, np.nan) if ratings is None else np.asarray(ratings)
        return cls(positions, np.zeros(size), np.ones(size, np.float32), values.astype(np.float32))

    @classmethod
    def joined(cls, histories: Sequence[History]) -> Self:
        """One or more histories, end to end."""
        return cls._make(map(np.concatenate, zip(*histories, strict=True)))

    def take(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(
            self.items[rows], self.times[rows], self.weights[rows], self.ratings[rows]
        )


@dataclass(frozen=True)
class Log:
    """Every user's events, in order of time and then of arrival. Columns are as in `History`."""

    users: Ints
    items: Ints
    times: Floats
    weights: Floats
    ratings: Floats
    n_users: int
    n_items: int  # may count items that have no event

    @classmethod
    def empty(cls) -> Self:
        positions, numbers = np.zeros(0, np.int32), np.zeros(0, np.float32)
        return cls(positions, positions, np.zeros(0), numbers, numbers, 0, 0)

    def __len__(self) -> int:
        return len(self.items)

    def pairs(self) -> Ints:
        """For each event, one number that stands for its user and its item."""
        pairs: Ints = self.users.astype(np.int64) * self.n_items + self.items
        return pairs

    def take(self, rows: Ints | Bools | slice) -> Log:
        """These events alone, with users and items in the same positions."""
        return Log(self.users[rows], *self.history(rows), self.n_users, self.n_items)

    def history(self, rows: Ints | Bools | slice) -> History:
        """These events, which are one user's, as a history."""
        return History(self.items[rows], self.times[rows], self.weights[rows], self.ratings[rows])
