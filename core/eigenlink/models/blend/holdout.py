"""Which events are hidden from a twin of the feature space, to learn from and to judge by."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.events import Bools, History, Ints, Log
from eigenlink.models.live import Counts, Live, step_rows, steps_of

SEED = 0
EXAMPLES = 24_000
TAIL = 0.1  # of the steps, to stand for the time between two fits
LONGEST_TAIL = 30_000
NEWCOMERS = 0.2  # of the users at most, to stand for new visitors
NOVELTIES = 0.01  # of the items, to stand for new pages
FIRST_STEPS = 8  # of a newcomer's are examples
PER_USER = 200  # examples at most, so that no crawler does the teaching
PAST = 2000  # events of a history that are replayed
ANSWERS = 16  # where order means nothing, so many of a user's hidden items are right answers


class Moment(NamedTuple):
    """What was known just before a hidden step, and that step with others that are as right."""

    row: int
    live: Live
    history: History
    answers: History


class Split(NamedTuple):
    log: Log  # in the order of the replay
    origins: Ints  # where each of its events is in the site's log
    shown: Bools  # to the twin
    hidden: Ints  # the rows of the steps to be guessed, rising
    ordered: bool

    @classmethod
    def of(cls, log: Log) -> Self:
        rng, ordered = np.random.default_rng(SEED), order_matters(log)
        lengths = np.bincount(log.users[step_rows(log)], minlength=log.n_users)
        supply = (lengths - 1).clip(0, FIRST_STEPS).sum() + 1
        newcomers = rng.random(log.n_users) < min(NEWCOMERS, EXAMPLES / 2 / supply)
        novelties = rng.random(log.n_items) < NOVELTIES
        if ordered:
            origins, steps = np.arange(len(log)), step_rows(log)
            tail = min(int(len(steps) * TAIL), LONGEST_TAIL)
            cut = steps[-tail] if tail else len(log)
        else:
            held = newcomers[log.users] | (rng.random(len(log)) < TAIL)
            origins, cut = (held + rng.random(len(log))).argsort(), np.count_nonzero(~held)
            log = log.take(origins)
            steps = step_rows(log)
        users = log.users[steps]
        nth = _nth(users)
        early = newcomers[users] & (nth > 0) & (nth <= FIRST_STEPS)
        if ordered:
            late = steps[(steps >= cut) & (nth > 0)][::-1]
            late = late[_nth(log.users[late]) < PER_USER]
            first = steps[early & (steps < cut)][::-1][: EXAMPLES // 3]
        else:
            late = steps[(steps >= cut) & (nth > 0) & ~newcomers[users]]
            late = late[_nth(log.users[late]) == 0]
            first = rng.permutation(steps[early])[: max(EXAMPLES // 2, EXAMPLES - len(late))]
        shown = (np.arange(len(log)) < cut) & ~newcomers[log.users] & ~novelties[log.items]
        return cls(log, origins, shown, np.sort(np.append(first, late)[:EXAMPLES]), ordered)

    def replay(self, rows: Ints) -> Iterator[Moment]:
        """These hidden steps, in order. The live counts are one object, which moves on."""
        log = self.log
        steps, places = steps_of(log), step_rows(log)
        by_user = log.users.argsort(kind="stable")
        starts = np.append(0, np.bincount(log.users).cumsum())
        done = places.searchsorted(rows[0] if self.ordered else np.flatnonzero(self.shown)[-1])
        live = Live(Counts.after(steps[:done], log.n_items))
        for row, due in zip(rows.tolist(), places.searchsorted(rows).tolist(), strict=True):
            if self.ordered:
                live.add(steps[done:due])
                done = due
            user = log.users[row]
            own = by_user[starts[user] : starts[user + 1]]
            now = own.searchsorted(row)
            answers = own[now : now + (1 if self.ordered else ANSWERS)]
            yield Moment(row, live, log.history(own[:now][-PAST:]), log.history(answers))


def later_steps(log: Log) -> Ints:
    """The rows of the steps that follow an earlier one of their user, up to `PER_USER` of each."""
    steps = step_rows(log)
    later = steps[_nth(log.users[steps]) > 0][::-1]
    return later[_nth(log.users[later]) < PER_USER][::-1]


def order_matters(log: Log) -> bool:
    """False if the log is large enough to tell, and its order says no more than a shuffle's would.

    Order shows as repeats: of one item after another, and of an item within a stretch of time.
    """
    steps = log.take(step_rows(log)[-300_000:])
    shuffled = steps.take(np.random.default_rng(0).permutation(len(steps)))
    real, chance = _repeats(steps), _repeats(shuffled)
    return len(steps) < 1000 or bool((real > chance + 3 * np.sqrt(real + chance)).any())


def _repeats(log: Log) -> Ints:
    steps = steps_of(log)
    items, before = steps["item"].astype(np.int64) << 32, steps["before"][:, 0]
    keys = (items | before)[before >= 0], items | np.arange(len(steps)) // 100
    return np.array([np.count_nonzero(np.diff(np.sort(key)) == 0) for key in keys])


def _nth(users: Ints) -> Ints:
    """For each entry, how many earlier ones are the same user's."""
    order = users.argsort(kind="stable")
    nth = np.empty(len(users), np.intp)
    nth[order] = np.arange(len(users)) - users[order].searchsorted(users[order])
    return nth
