"""The hold-out split: which events are hidden from the validation model, to train and test on."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.events import Bools, History, Ints, Log
from eigenlink.models.grouping import rows_by
from eigenlink.models.popularity.counts import FrozenCounts, LiveCounts
from eigenlink.models.popularity.interactions import first_interaction_rows, first_interactions
from eigenlink.models.ranker.profile import PROFILE_EVENTS
from eigenlink.models.ranker.returns import is_visit, previous_items

EXAMPLES = 24_000
TAIL = 0.1  # of the first interactions, to stand for the time between two fits
YOUNG_TAIL, SHORTEST_TAIL, LONGEST_TAIL = 0.3, 3000, 30_000  # a young site has a longer one
NEW_USERS = 0.2  # of the users at most, to stand for new visitors
COLD_ITEMS = 0.01  # of the items, to stand for new pages
EARLY_ITEMS = 8  # this many of a new user's first items are examples
PER_USER = 200  # examples at most, so that no crawler does the teaching
LEAST_VISITS, VISITS_PER_RETURN = 300, 4
ANSWERS = 16  # where order means nothing, this many of a user's hidden items are right answers


class Moment(NamedTuple):
    """What was known just before a hidden event, and the events that count as right answers."""

    counts: LiveCounts
    history: History
    answers: History


class HoldoutSplit(NamedTuple):
    log: Log  # in the order of the replay
    origins: Ints  # where each of its events is in the site's log
    shown: Bools  # to the validation model
    hidden: Ints  # the rows of the first interactions that are to be predicted, rising
    is_ordered: bool

    @classmethod
    def of(cls, log: Log, is_ordered: bool | None = None) -> Self:
        """Hide the log's tail, some users and a few items. With no order, the tail is random."""
        rng = np.random.default_rng(0)
        is_ordered = order_matters(log) if is_ordered is None else is_ordered
        rows = first_interaction_rows(log)
        supply = (np.bincount(log.users[rows]) - 1).clip(0, EARLY_ITEMS).sum() + 1
        is_new = rng.random(log.n_users) < min(NEW_USERS, EXAMPLES / 2 / supply)
        is_cold = rng.random(log.n_items) < COLD_ITEMS
        share = min(max(SHORTEST_TAIL / (len(rows) + 1), TAIL), YOUNG_TAIL)
        if is_ordered:
            origins: Ints = np.arange(len(log), dtype=np.int32)
            tail = min(int(len(rows) * share), LONGEST_TAIL)
            cut = int(rows[-tail]) if tail else len(log)
            hidden = _hidden_in_order(log, cut, is_new)
        else:
            held = is_new[log.users] | (rng.random(len(log)) < share)
            origins, cut = (held + rng.random(len(log))).argsort(), int(np.count_nonzero(~held))
            log = log.take(origins)
            hidden = _hidden_at_random(log, cut, is_new, rng)
        shown = (np.arange(len(log)) < cut) & ~is_new[log.users] & ~is_cold[log.items]
        return cls(log, origins, shown, np.sort(hidden[:EXAMPLES]), is_ordered)

    def visits(self) -> Ints:
        """The rows of some hidden visits, returns included. With few returns, few are enough."""
        log, previous = self.log, previous_items(self.log)
        is_hidden = ~self.shown & (previous >= 0) & is_visit(log.history(slice(None)), previous)
        rows = _latest_of_each(log, np.flatnonzero(is_hidden))[:EXAMPLES]
        returns = len(np.setdiff1d(rows, first_interaction_rows(log), assume_unique=True))
        return np.sort(rows[: LEAST_VISITS + VISITS_PER_RETURN * returns])

    def replay(self, rows: Ints) -> Iterator[Moment]:
        """These hidden events, in order. The live counts are one object, which moves on."""
        if not len(rows):
            return
        log = self.log
        first = rows[0] if self.is_ordered else np.flatnonzero(self.shown)[-1]
        done, *dues = first_interaction_rows(log).searchsorted([first, *rows]).tolist()
        interactions = first_interactions(log)
        counts = LiveCounts(FrozenCounts.after(interactions[:done], log.n_items))
        interactions, offset = interactions[done : dues[-1] if self.is_ordered else 0].copy(), done
        by_user, starts = rows_by(log.users), np.append(0, np.bincount(log.users).cumsum())
        for row, due in zip(rows.tolist(), dues, strict=True):
            if self.is_ordered:
                counts.add(interactions[done - offset : due - offset])
                done = due
            user = log.users[row]
            own = by_user[starts[user] : starts[user + 1]]
            now = own.searchsorted(row)
            answers = own[now : now + (1 if self.is_ordered else ANSWERS)]
            yield Moment(counts, log.history(own[:now][-PROFILE_EVENTS:]), log.history(answers))


def predictable_rows(log: Log) -> Ints:
    """The first interactions that follow another of their user's, up to `PER_USER` of each."""
    rows = first_interaction_rows(log)
    return _latest_of_each(log, rows[_nth(log.users[rows]) > 0])[::-1]


def _hidden_in_order(log: Log, cut: int, is_new: Bools) -> Ints:
    early, later = _early_and_later(log, is_new)
    early = early[early < cut][::-1][: EXAMPLES // 3]
    return np.append(early, _latest_of_each(log, later[later >= cut]))


def _hidden_at_random(log: Log, cut: int, is_new: Bools, rng: np.random.Generator) -> Ints:
    early, later = _early_and_later(log, is_new)
    late = later[(later >= cut) & ~is_new[log.users[later]]]
    late = late[_nth(log.users[late]) == 0]
    return np.append(rng.permutation(early)[: max(EXAMPLES // 2, EXAMPLES - len(late))], late)


def _early_and_later(log: Log, is_new: Bools) -> tuple[Ints, Ints]:
    """Of the first interactions that have a history: the new users' early ones, and all."""
    rows = first_interaction_rows(log)
    nth = _nth(log.users[rows])
    return rows[is_new[log.users[rows]] & (nth > 0) & (nth <= EARLY_ITEMS)], rows[nth > 0]


def _latest_of_each(log: Log, rows: Ints) -> Ints:
    """Each user's last `PER_USER` of these rows, newest first."""
    return rows[::-1][_nth(log.users[rows[::-1]]) < PER_USER]


def order_matters(log: Log) -> bool:
    """False if the log is large enough to tell, and its order says no more than a shuffle's would.

    Order shows as repeats: of one item after another, and of an item within a stretch of time.
    """
    recent = log.take(first_interaction_rows(log)[-300_000:])
    shuffled = recent.take(np.random.default_rng(0).permutation(len(recent)))
    real, chance = _repeats(recent), _repeats(shuffled)
    return len(recent) < 1000 or bool((real > chance + 3 * np.sqrt(real + chance)).any())


def _repeats(log: Log) -> Ints:
    interactions = first_interactions(log)
    items, before = interactions["item"].astype(np.int64) << 32, interactions["before"][:, 0]
    keys = (items | before)[before >= 0], items | np.arange(len(items)) // 100
    return np.array([np.count_nonzero(np.diff(np.sort(key)) == 0) for key in keys])


def _nth(users: Ints) -> Ints:
    """For each entry, how many earlier ones are the same user's."""
    counts, nth = np.bincount(users), np.empty(len(users), np.int32)
    nth[rows_by(users)] = np.arange(len(users)) - (counts.cumsum() - counts).repeat(counts)
    return nth
