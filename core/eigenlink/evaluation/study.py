"""The thesis's four experiments: find neighbours on half of the visits, and predict the rest."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from eigenlink.errors import InvalidError
from eigenlink.evaluation.likelihood import log_probability
from eigenlink.models.cosines import unit_rows
from eigenlink.models.events import Bools, Floats, Ints, Log
from eigenlink.models.linalg import top, truncated_svd, visit_matrix
from eigenlink.models.ratings.table import rating_matrix

ITEMS = 1000  # the most visited
LEAST_VISITS = 4
LEAST_USERS = 10
NEIGHBOURS = (3, 5, 10, 20, 35, 50, 75, 100, 150, 250, 500)
FEATURES = (5, 10, 25, 50, 100)
# Popularity's share of every chance, so that none is 0 or 1. A share that shrank with the number of
# neighbours would bend the curves that the study is about.
SMOOTHING = 0.1
LIKED, DISLIKED = 2, -2


class Experiment(NamedTuple):
    name: str
    title: str
    by_rating: bool  # visits are weighted by rating
    by_cosine: bool  # neighbours are weighted by cosine


EXPERIMENTS = (
    Experiment("1-plain", "Plain", False, False),
    Experiment("2-weighted-neighbours", "Neighbours weighted by cosine", False, True),
    Experiment("3-weighted-visits", "Visits weighted by rating", True, False),
    Experiment("4-both", "Neighbours and visits weighted", True, True),
)


class Study(NamedTuple):
    users: int
    items: int
    has_opinions: bool  # if not, the last two experiments repeat the first two
    neighbours: Ints
    lines: list[str]  # how users are compared: by so many features, and last by raw cosine
    scores: Floats  # experiments by lines by neighbours: the mean log probability


def run_study(log: Log, users: int, progress: Callable[[float], None] = lambda done: None) -> Study:
    """Run the experiments on a random sample of the users who have enough visits."""
    rng = np.random.default_rng(0)
    visited, opinions = _sample(log, users, rng)
    users = len(visited)
    turns = np.where(visited, rng.random(visited.shape), np.inf).argsort(axis=1).argsort(axis=1)
    shown = turns < (visited.sum(axis=1, keepdims=True) + 1) // 2
    counts = np.array([*(count for count in NEIGHBOURS if count < users - 1), users - 1])
    ranks = [rank for rank in FEATURES if rank < min(visited.shape)]
    has_opinions = bool((opinions[shown] != 1).any())
    spaces = [_spaces(shown * each, ranks) for each in (1.0, opinions)[: 1 + has_opinions]]

    scores = np.zeros((len(spaces), len(ranks) + 1, 2, len(counts)))
    for user in range(users):
        others, unseen = np.arange(users) != user, ~shown[user]
        votes = visited[others][:, unseen].astype(np.float64)
        for kind, line in np.ndindex(scores.shape[:2]):
            space = spaces[kind][line]
            chances = _chances((space @ space[user])[others], votes, counts)
            scores[kind, line] += log_probability(chances, visited[user, unseen]).reshape(2, -1)
        progress((user + 1) / users)

    results = [
        scores[int(each.by_rating and has_opinions), :, int(each.by_cosine)] for each in EXPERIMENTS
    ]
    lines = [*(f"{rank} features" for rank in ranks), "raw cosine"]
    return Study(users, visited.shape[1], has_opinions, counts, lines, np.array(results) / users)


def _sample(log: Log, size: int, rng: np.random.Generator) -> tuple[Bools, Floats]:
    """Users by items: who visited what, and the thesis's weight for each visit."""
    visits = visit_matrix(log)
    items = top(visits.sum(axis=0), ITEMS)
    eligible = np.flatnonzero(visits[:, items].sum(axis=1) >= LEAST_VISITS)
    if len(eligible) < LEAST_USERS:
        raise InvalidError(
            f"the study needs {LEAST_USERS} users who each visited {LEAST_VISITS} items, "
            f"and found {len(eligible)}"
        )
    users = rng.permutation(eligible)[:size]
    items = items[visits[users][:, items].sum(axis=0) > 0]

    def cells(matrix: csr_array) -> Floats:
        dense: Floats = matrix[users][:, items].toarray()
        return dense

    opinions = np.ones((len(users), len(items)))
    opinions[cells(visit_matrix(log.take(log.weights > 1))) > 0] = LIKED
    opinions[cells(visit_matrix(log.take(log.weights < 0))) > 0] = DISLIKED
    ratings = rating_matrix(log)
    if ratings.nnz and np.ptp(ratings.data):
        # 1, 2 and 3 are the thirds of the scale, which leaves 0 for no rating.
        ratings.data = 1 + np.minimum(
            3 * (ratings.data - ratings.data.min()) // np.ptp(ratings.data), 2
        )
        opinions[cells(ratings) == 3], opinions[cells(ratings) == 1] = LIKED, DISLIKED
    return cells(visits) > 0, opinions


def _spaces(rows: Floats, ranks: list[int]) -> list[Floats]:
    """The users as unit vectors: on each number of features, and then as they are."""
    features = rows @ truncated_svd(csr_array(rows), max(ranks, default=0))[1]
    return [unit_rows(space) for space in (*(features[:, :rank] for rank in ranks), rows)]


def _chances(cosines: Floats, votes: Floats, counts: Ints) -> Floats:
    """Items by predictions: from each count of neighbours alike, then from each by cosine."""
    # Rounding lets equal cosines tie in every space alike.
    places = top(cosines.round(9), len(cosines)).argsort()
    alike = (places[:, None] < counts).astype(np.float64)
    weighted = alike * np.maximum(cosines, 1e-9)[:, None]
    weights = np.hstack([alike, weighted])
    shares = votes.T @ (weights / weights.sum(axis=0))
    popularity = (votes.sum(axis=0) + 0.5) / (len(votes) + 1)
    chances: Floats = (1 - SMOOTHING) * shares + SMOOTHING * popularity[:, None]
    return chances
