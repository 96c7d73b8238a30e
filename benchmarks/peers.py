"""Other recommenders on the accuracy tasks. They are in the `peers` extra.

Each runs with several settings, and the best on the test answers counts, which flatters it.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_matrix

from benchmarks.library import GRID, als
from benchmarks.tasks import Task
from eigenlink.models.content.terms import words_in
from eigenlink.models.events import Floats, Log
from eigenlink.models.linalg import top, truncated_svd, visit_matrix
from eigenlink.models.ranker.returns import previous_items

MOST_EASE_ITEMS = 27_000  # it inverts a dense matrix of items by items
BLOCK = 500

Lists = Iterator[list[int]]


def list_peers(task: Task) -> Iterator[tuple[str, Lists]]:
    """Each peer's name and lists, once for each of its settings."""
    for half_life in 100, 500, 5000, np.inf:
        yield "popular", _by_counters(task, half_life, follows=False)
        yield "next-page counts", _by_counters(task, half_life, follows=True)
    if task.documents:
        for latest in 1, 3, 1000:
            yield "tf-idf", _by_rows(task, _tf_idf(task), latest)
    if task.fitted:
        for name, score in _matrix_models(
            csr_matrix(visit_matrix(task.log.take(slice(task.fitted))))
        ):
            yield name, _by_rows(task, score)


def rating_peers(task: Task) -> Iterator[tuple[str, list[Floats]]]:
    """Surprise can't fold a user in, so it is fitted on the newcomers' ratings too."""
    from surprise import SVD

    known = trainset(task.log)
    for ridge in 0.05, 0.1, 0.2:
        model = SVD(n_epochs=60, lr_all=0.007, reg_all=ridge, random_state=0).fit(known)
        asked = ((question.user, question.wanted.items.tolist()) for question in task.questions)
        ratings = [[model.predict(user, item).est for item in items] for user, items in asked]
        yield "Surprise SVD", [*map(np.array, ratings)]


def trainset(log: Log) -> Any:
    from surprise import Dataset, Reader

    source = Dataset(Reader(rating_scale=(log.ratings.min(), log.ratings.max())))
    rows = zip(log.users.tolist(), log.items.tolist(), log.ratings.tolist(), log.times, strict=True)
    return source.construct_trainset(list(rows))


def _matrix_models(visits: Any) -> Iterator[tuple[str, Callable[[Any], Floats]]]:
    from implicit.nearest_neighbours import BM25Recommender, CosineRecommender

    basis = truncated_svd(visits, 256)[1]
    for rank in 2, 8, 32, 128, 256:
        yield "PureSVD", partial(lambda v, rows: rows @ v @ v.T, basis[:, :rank])
    for kind, neighbours in product((CosineRecommender, BM25Recommender), (20, 200)):
        (knn := kind(K=neighbours)).fit(visits.astype(float), show_progress=False)
        yield (
            "implicit kNN",
            partial(lambda weights, rows: (rows @ weights).toarray(), knn.similarity),
        )
    for setting in GRID:
        yield "implicit ALS", partial(_als_scores, als(visits, *setting))
    for ridge in (20, 100, 500) if visits.shape[1] <= MOST_EASE_ITEMS else ():
        gram = (visits.T @ visits).toarray(order="F")
        gram[np.diag_indices_from(gram)] += ridge
        inverse = inv(gram, overwrite_a=True).T
        yield "EASE", partial(lambda p, rows: -(rows @ p) / p.diagonal(), inverse)


def _als_scores(model: Any, rows: Any) -> Floats:
    scores: Floats = model.recalculate_user(np.arange(rows.shape[0]), rows) @ model.item_factors.T
    return scores


def _tf_idf(task: Task) -> Callable[[Any], Floats]:
    """The cosine of a page to the sum of the visitor's, with logarithmic term counts."""
    counts = [Counter(words_in(document.words)) for document in task.documents]
    terms = np.unique([hash(word) for each in counts for word in each], return_inverse=True)[1]
    rows = np.arange(len(counts)).repeat([len(each) for each in counts])
    weights = 1 + np.log([count for each in counts for count in each.values()])
    weights *= np.log(1 + len(counts) / np.bincount(terms))[terms]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    vectors = csr_matrix((weights, (rows, terms)), (task.log.n_items, terms.max() + 1))
    return lambda rows: (rows @ vectors @ vectors.T).toarray()


def _by_rows(task: Task, score: Callable[[Any], Floats], latest: int = 1_000_000) -> Lists:
    """From a model that scores all items for rows of each user's latest visits."""
    for first in range(0, len(task.questions), BLOCK):
        seen = [each.history.items for each in task.questions[first : first + BLOCK]]
        used = [np.unique(items[-latest:]) for items in seen]
        starts = np.cumsum([0, *map(len, used)])
        cells = np.ones(starts[-1], np.float32), np.concatenate(used), starts
        rows = csr_matrix(cells, (len(seen), task.log.n_items))
        yield from map(partial(_best, task), score(rows), seen, strict=True)


def _by_counters(task: Task, half_life: float, follows: bool) -> Lists:
    """Live counts of visits that fade, and with `follows`, of what came after the last item."""
    log, counted = task.log, 0
    heat, before = np.zeros(log.n_items), previous_items(log)
    for question in task.questions:
        ages = np.arange(question.arrived - counted)[::-1]
        heat *= 0.5 ** (len(ages) / half_life)
        np.add.at(heat, log.items[counted : question.arrived], 0.5 ** (ages / half_life))
        scores, counted = heat / (heat.sum() or 1), question.arrived
        if follows:
            np.add.at(
                scores, log.items[:counted][before[:counted] == question.history.items[-1]], 1
            )
        yield _best(task, scores, question.history.items)


def _best(task: Task, scores: Floats, seen: Any) -> list[int]:
    if not task.include_seen:
        scores[seen] = -np.inf
    items: list[int] = top(scores, task.n).tolist()
    return items
