"""Accuracy of ratings, onboarding and text, and the rating model's fit time beside Surprise's.

    python benchmarks/ratings.py [FOLDER]

FOLDER holds the data sets as `NAME.csv.gz`. Surprise is in the `peers` extra.
"""

import csv
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from eigenlink.importers import read_log
from eigenlink.models.content import TextIndex
from eigenlink.models.events import History, Ints, Log
from eigenlink.models.linalg import top
from eigenlink.models.onboarding import Onboarding
from eigenlink.models.ratings import RatingModel

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
RATED_SETS = ("ml-latest-small", "movietweetings", "filmtrust")
ASKED = 10


def fit_speedup(log: Log, repeats: int = 3) -> float:
    """How many times quicker the rating model fits than Surprise's SVD with 60 epochs."""
    peer, trainset = _surprise(log)
    fits: tuple[Callable[[], object], ...] = (
        lambda: peer.fit(trainset),
        lambda: RatingModel.fit(log),
    )
    with threadpool_limits(1):
        theirs, ours = np.min([[_seconds(fit) for fit in fits] for _ in range(repeats)], axis=0)
    return float(theirs / ours)


def accuracy(log: Log) -> dict[str, float]:
    """RMSE on a random tenth of the ratings, and how many of them their intervals hold."""
    hidden = np.random.default_rng(0).random(len(log)) < 0.1
    known, asked = log.take(~hidden), log.take(hidden)
    model, found = RatingModel.fit(known), np.empty((3, len(asked)))
    for user in np.unique(asked.users):
        rows = asked.users == user
        found[:, rows] = model.predict(known.history(known.users == user), asked.items[rows])
    ratings, low, high = found.clip(log.ratings.min(), log.ratings.max())
    peer, trainset = _surprise(known)
    peer.fit(trainset)
    theirs = [peer.predict(*pair).est for pair in zip(asked.users, asked.items, strict=True)]
    return {
        "RMSE": _rms(ratings - asked.ratings),
        "Surprise's RMSE": _rms(theirs - asked.ratings),
        "inside the interval": np.mean((low <= asked.ratings) & (asked.ratings <= high)),
    }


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


def unvisited_items(log: Log, titles: list[str]) -> dict[str, float]:
    """Hide all visits to a fifth of the items, and order those by title alone for each visitor."""
    index, rng = TextIndex.fit(titles), np.random.default_rng(0)
    by_user = np.split(log.items[log.users.argsort(kind="stable")], np.bincount(log.users).cumsum())
    places: dict[str, list[Ints]] = {"text": [], "random order": []}
    for hidden in np.array_split(rng.permutation(log.n_items), 5):
        for items in by_user:
            wanted, shown = np.isin(hidden, items), items[~np.isin(items, hidden)]
            if wanted.any() and len(shown):
                chance = rng.random(len(hidden))
                by_text = index.suits(History.of(shown), hidden) + 1e-6 * chance
                for name, scores in zip(places, (by_text, chance), strict=True):
                    places[name].append(top(scores, len(hidden)).argsort()[wanted])
    return {
        f"{name}, in the first {n}": float(np.mean(np.concatenate(found) < n))
        for name, found in places.items()
        for n in (1, 5, 10)
    }


def _folds(log: Log) -> Iterator[tuple[Log, Ints]]:
    regulars = np.random.default_rng(0).permutation(np.flatnonzero(np.bincount(log.users) >= 30))
    for strangers in np.array_split(regulars, 5):
        yield log.take(~np.isin(log.users, strangers)), strangers


def _surprise(log: Log) -> tuple[Any, Any]:
    """Surprise's SVD at its most accurate on ml-latest-small, and the log as it wants it."""
    from surprise import SVD, Dataset, Reader

    source = Dataset(Reader(rating_scale=(log.ratings.min(), log.ratings.max())))
    rows = zip(log.users.tolist(), log.items.tolist(), log.ratings.tolist(), log.times, strict=True)
    peer = SVD(n_epochs=60, lr_all=0.007, reg_all=0.1, random_state=0)
    return peer, source.construct_trainset(list(rows))


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _rms(errors: Any) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def main(folder: Path) -> None:
    def show(title: str, figures: dict[str, float]) -> None:
        print(title, *(f"  {name:<32}{value:.3f}" for name, value in figures.items()), sep="\n")

    for name in RATED_SETS:
        log = read_log([folder / f"{name}.csv.gz"]).log
        show(name, accuracy(log) | onboarding(log))
        if name == RATED_SETS[0]:
            show(f"{name}, fit", {"times as fast as Surprise": fit_speedup(log)})
    log, _, item_ids = read_log([folder / "msweb-train.csv.gz"])
    with (folder / "msweb-items.csv").open(encoding="utf-8", newline="") as file:
        titles = {row["item"]: row["title"] for row in csv.DictReader(file)}
    show("msweb, unvisited items", unvisited_items(log, [titles[item] for item in item_ids]))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA)
