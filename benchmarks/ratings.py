"""The intervals of predicted ratings, what onboarding gains, and the time of a fit."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import show
from benchmarks.datasets import read
from benchmarks.peers import trainset
from eigenlink.models.events import Ints, Log
from eigenlink.models.linalg import top
from eigenlink.models.onboarding import Onboarding
from eigenlink.models.ratings import RatingModel

RATED_SETS = ("ml-latest-small", "movietweetings", "filmtrust")
ASKED = 10


def fit_speedup(log: Log, repeats: int = 3) -> float:
    """How many times quicker the rating model fits than Surprise's SVD with 60 epochs."""
    from surprise import SVD

    peer, known = SVD(n_epochs=60, lr_all=0.007, reg_all=0.1, random_state=0), trainset(log)
    fits: tuple[Callable[[], object], ...] = (
        lambda: peer.fit(known),
        lambda: RatingModel.fit(log),
    )
    with threadpool_limits(1):
        theirs, ours = np.min([[_seconds(fit) for fit in fits] for _ in range(repeats)], axis=0)
    return float(theirs / ours)


def interval_coverage(log: Log) -> float:
    """The share of a hidden tenth of the ratings that their intervals hold."""
    hidden = np.random.default_rng(0).random(len(log)) < 0.1
    known, asked = log.take(~hidden), log.take(hidden)
    model, found = RatingModel.fit(known), np.empty((3, len(asked)))
    for user in np.unique(asked.users):
        rows = asked.users == user
        found[:, rows] = model.predict(known.history(known.users == user), asked.items[rows])
    _, low, high = found.clip(log.ratings.min(), log.ratings.max())
    return float(np.mean((low <= asked.ratings) & (asked.ratings <= high)))


def onboarding(log: Log) -> dict[str, float]:
    """RMSE for users whom the fit never saw, after each way of asking them about ten items.

    A user can answer only for the items in a random half of their ratings; the rest is predicted.
    """
    rng = np.random.default_rng(0)
    misses: dict[str, list[Any]] = {}
    for known, strangers in _folds(log):
        model = RatingModel.fit(known)
        questions = Onboarding.fit(known, model)
        for user in strangers:
            answers, later = np.array_split(rng.permutation(np.flatnonzero(log.users == user)), 2)
            listed = questions.ask(log.n_items, rng).items
            place = np.full(log.n_items, log.n_items)
            place[listed] = np.arange(len(listed))
            shown_at_random = rng.choice(log.n_items, ASKED, replace=False)
            ways = {
                "nothing asked": answers[:0],
                "shown ten at random": answers[np.isin(log.items[answers], shown_at_random)],
                "shown onboarding's ten": answers[place[log.items[answers]] < ASKED],
                "rated ten at random": answers[:ASKED],
                "rated onboarding's ten": answers[top(-place[log.items[answers]], ASKED)],
            }
            for way, rows in ways.items():
                found = model.predict(log.history(rows), log.items[later]).ratings
                found = found.clip(log.ratings.min(), log.ratings.max())
                misses.setdefault(way, []).append(np.mean((found - log.ratings[later]) ** 2))
    return {way: float(np.mean(squares) ** 0.5) for way, squares in misses.items()}


def _folds(log: Log) -> Iterator[tuple[Log, Ints]]:
    regulars = np.random.default_rng(0).permutation(np.flatnonzero(np.bincount(log.users) >= 30))
    for strangers in np.array_split(regulars, 5):
        yield log.take(~np.isin(log.users, strangers)), strangers


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def report(data: Path) -> None:
    for name in RATED_SETS:
        log = read(data, name).log
        show(name, {"inside the interval": interval_coverage(log)} | onboarding(log))
