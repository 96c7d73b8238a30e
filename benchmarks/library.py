"""The library's speed beside implicit's ALS, on one thread each."""

import importlib
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from eigenlink import Recommender
from eigenlink.models.events import Log
from eigenlink.models.linalg import visit_matrix

# Factors, alpha and regularisation: the grid that tunes ALS. The last is its best on Gowalla.
GRID = [(f, a, r) for f in (16, 64, 256) for a, r in ((2, 10), (10, 10), (10, 100), (40, 30))]
NEWCOMERS = 1000
ADDED = 0.02


class Timing(NamedTuple):
    """Seconds for the same work."""

    ours: float
    theirs: float

    @property
    def speedup(self) -> float:
        return self.theirs / self.ours


def timings(log: Log) -> dict[str, Timing]:
    """A first fit, a routine refit, and the top 10 of a user whom neither fit has seen."""
    importlib.import_module("implicit.als")  # first, or the limit on threads misses its BLAS
    rng = np.random.default_rng(0)
    newcomers = rng.choice(log.n_users, min(NEWCOMERS, log.n_users // 10), replace=False)
    known = log.take(~np.isin(log.users, newcomers))
    added = rng.random(len(known)) < ADDED
    first, matrix = known.take(~added), csr_matrix(visit_matrix(known.take(~added)))
    with threadpool_limits(1):
        model, fit = _timed(lambda: Recommender.fit(_columns(first)))
        model, refit = _timed(lambda: model.refit(_columns(known.take(added))))
        _, tuning = _timed(lambda: [als(matrix, *setting) and None for setting in GRID])
        peer, peer_refit = _timed(lambda: als(csr_matrix(visit_matrix(known)), *GRID[-1]))
        return {
            "A new user's top 10": new_user(model, peer, csr_matrix(visit_matrix(log))[newcomers]),
            "First fit": Timing(fit, tuning),
            "Routine refit": Timing(refit, peer_refit),
        }


def new_user(model: Recommender, peer: Any, visits: csr_matrix) -> Timing:
    """The mean time for one list, from each of these rows."""
    rows = list(visits)
    histories = [row.indices.tolist() for row in rows]
    _, ours = _timed(lambda: [model.recommend(history=history) for history in histories])
    _, theirs = _timed(lambda: [peer.recommend(0, row, recalculate_user=True) for row in rows])
    return Timing(ours / len(rows), theirs / len(rows))


def als(matrix: csr_matrix, factors: int, alpha: float, regularisation: float) -> Any:
    from implicit.als import AlternatingLeastSquares

    als = AlternatingLeastSquares(
        factors, regularisation, alpha, iterations=12, random_state=0, num_threads=1
    )
    als.fit(matrix, show_progress=False)
    return als


def _columns(log: Log) -> dict[str, Any]:
    return {"user": log.users, "item": log.items}


def _timed[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    began = time.process_time()
    return work(), time.process_time() - began
