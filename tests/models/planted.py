"""Small logs with a known structure."""

import numpy as np

from eigenlink.models.events import History, Log
from eigenlink.models.interface import Ranking
from eigenlink.models.packing import pack, unpack
from eigenlink.models.popularity.counts import FrozenCounts, LiveCounts

TOPIC = 20  # items; item // TOPIC is an item's topic
TOPICS = 6


def log_of(users, items, ratings=None, *, n_items=None, times=None):
    events = History.of(items, ratings)
    if times is not None:
        events = events._replace(times=np.asarray(times, float))
    users = np.asarray(users, np.intp)
    n_items = n_items or int(events.items.max(initial=-1)) + 1
    return Log(users, *events, int(users.max(initial=-1)) + 1, n_items)


def log_of_matrix(matrix):
    """Every cell that is not NaN is a rating."""
    matrix = np.asarray(matrix, float)
    users, items = np.nonzero(~np.isnan(matrix))
    return log_of(users, items, matrix[users, items])


def two_camps(n_users=200, n_items=40, seed=0):
    """Even users mostly visit even items and rate them near 4.5, others near 1.5; odd likewise."""
    rng = np.random.default_rng(seed)
    own = np.add.outer(np.arange(n_users), np.arange(n_items)) % 2 == 0
    cells = rng.permutation(np.argwhere(rng.random(own.shape) < np.where(own, 0.6, 0.1)))
    users, items = cells.T
    return log_of(
        users, items, np.where(own[users, items], 4.5, 1.5) + rng.normal(0, 0.3, len(cells))
    )


def tastes(n_users=300, n_items=80, density=0.3, seed=0):
    """Ratings from three hidden tastes and noise of 0.5: a log, and every cell's true rating."""
    rng = np.random.default_rng(seed)
    truth = 3 + rng.normal(0, 0.6, (n_users, 3)) @ rng.normal(0, 0.8, (3, n_items))
    truth += rng.normal(0, 0.4, (n_users, 1)) + rng.normal(0, 0.4, n_items)
    truth += rng.normal(0, 0.5, truth.shape)
    return log_of_matrix(np.where(rng.random(truth.shape) < density, truth, np.nan)), truth


def counts_of(log):
    return LiveCounts(FrozenCounts.of(log))


def repacked(model):
    return unpack(type(model), b"".join(pack(model)))


def browsing(n_users=800, stride=1, follow=0.6, seed=0):
    """Each user stays in one topic, and often opens the page `stride` after the last."""
    rng = np.random.default_rng(seed)
    moves = np.where(
        rng.random((n_users, 5)) < follow, stride, rng.integers(TOPIC, size=(n_users, 5))
    )
    moves[:, 0] = rng.integers(TOPIC, size=n_users)
    items = moves.cumsum(1) % TOPIC + TOPIC * rng.integers(TOPICS, size=(n_users, 1))
    return log_of(np.arange(n_users).repeat(5), items.ravel(), times=1e9 + np.arange(items.size))


def weighted(items, weights):
    return History.of(items)._replace(weights=np.array(weights, np.float32))


def rank(model, history, counts, also=()):
    """The method's own candidates, and these other items."""
    counts.grow(int(np.append(history.items, also).max(initial=0)) + 1)
    return ranking(model.scorer(history, counts), also)


def ranking(scorer, also=()):
    items = np.union1d(scorer.candidates, np.array(also, np.intp))
    return Ranking.of(items, scorer.scores(items))
