"""A log cut into a past to fit on and a future to ask about."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenlink.errors import InvalidError
from eigenlink.models.events import Bools, History, Ints, Log
from eigenlink.models.popularity.interactions import first_interaction_rows

MOST_EVENTS = 2_000_000
HELD_OUT = 0.1
NEW_USERS = 0.03  # without times, this share of the users arrives wholly after the fit
QUESTIONS = 3000
REGULAR_FROM = 5  # earlier items


class Questions(NamedTuple):
    """Held-out events. Each is asked about with what its user had done before it."""

    rows: Ints
    histories: list[History]
    newcomer: Bools


@dataclass(frozen=True)
class Split:
    log: Log
    cut: int  # the methods are fitted on the rows before this one
    by_time: bool
    lists: Questions  # which item did the user open next?
    ratings: Questions  # how did they rate it?

    @classmethod
    def of(cls, log: Log) -> Self:
        """Hold out the latest events, or random ones if the log has no times."""
        rng = np.random.default_rng(0)
        by_time = bool(len(log) and log.times.min() < log.times.max())
        log = log.take(slice(-MOST_EVENTS, None))
        log, cut = (log, int(len(log) * (1 - HELD_OUT))) if by_time else _shuffled(log, rng)
        rated = np.flatnonzero(~np.isnan(log.ratings))
        first_ratings = np.sort(rated[np.unique(log.pairs()[rated], return_index=True)[1]])
        lists, ratings = (
            _questions(log, rows[rows >= cut], rng)
            for rows in (first_interaction_rows(log), first_ratings)
        )
        if not cut or not len(lists.rows):
            raise InvalidError(
                "too little to evaluate: no held-out event shows a known user opening a new item "
                f"(events in all: {len(log):,})"
            )
        return cls(log, cut, by_time, lists, ratings)

    @property
    def past(self) -> Log:
        return self.log.take(slice(self.cut))


def _shuffled(log: Log, rng: np.random.Generator) -> tuple[Log, int]:
    """A file's own order may be by item, so it is not kept, except within one user and item."""
    pairs, pair = np.unique(log.pairs(), return_inverse=True)
    turn, held = rng.random(len(pairs))[pair], (rng.random(len(pairs)) < HELD_OUT)[pair]
    held |= (rng.random(log.n_users) < NEW_USERS)[log.users]
    return log.take(np.lexsort((turn, held))), int(np.count_nonzero(~held))


def _questions(log: Log, rows: Ints, rng: np.random.Generator) -> Questions:
    """Of these rows, a sample that have a history: without one, no method has anything to use."""
    by_user = log.users.argsort(kind="stable")
    ends = by_user.argsort()[rows]
    starts = log.users[by_user].searchsorted(log.users[rows])
    asked = np.sort(rng.permutation(np.flatnonzero(starts < ends))[:QUESTIONS])
    histories = [log.history(by_user[starts[row] : ends[row]]) for row in asked]
    seen = np.array([len(np.unique(history.items)) for history in histories])
    return Questions(rows[asked], histories, seen < REGULAR_FROM)
