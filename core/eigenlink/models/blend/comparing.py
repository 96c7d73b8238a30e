"""Whether a new model is better than the one before it, scored on the same visits.

Neither model may have seen those visits. They are the later half of what has arrived since the old
model was fitted. The new one has seen them all, so its feature space is fitted anew without them.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from eigenlink.models.blend.holdout import Split, later_steps
from eigenlink.models.blend.judging import JUDGED, ndcg_of
from eigenlink.models.blend.model import Blend
from eigenlink.models.blend.space import Space
from eigenlink.models.events import Bools, Floats, Ints, Log

CONFIDENCE = 0.95
LEAST_VISITORS = 20

Verdict = Literal["better", "same", "worse"]


class Scores(NamedTuple):
    """NDCG@10 of both models. `same` means that chance could explain the difference."""

    verdict: Verdict
    events: int = 0  # 0 where too few have arrived to score the models on
    ndcg: float | None = None
    previous: float | None = None


def compare(log: Log, newer: Bools, new: Blend, previous: Blend) -> Scores:
    """`newer` marks the events that arrived after `previous` was fitted."""
    rows = later_steps(log)
    rows = rows[newer[rows]]
    rows = rows[len(rows) // 2 :][-JUDGED:]
    if len(np.unique(log.users[rows])) < LEAST_VISITORS:
        return Scores("same")
    positions = np.arange(len(log))
    shown = ~newer | (positions < rows[0])
    models = replace(new, space=Space.fit(log.take(shown), previous.space)), previous
    gains = np.array(
        [
            [ndcg_of(model.rank(history, live).items, answers.items[0]) for model in models]
            for _, live, history, answers in Split(log, positions, shown, rows, True).replay(rows)
        ]
    )
    verdict = _verdict(gains[:, 0] - gains[:, 1], log.users[rows])
    return Scores(verdict, len(rows), *gains.mean(axis=0).round(4).tolist())


def _verdict(differences: Floats, users: Ints) -> Verdict:
    """A paired t-test, with errors clustered by visitor: one person's visits are much alike."""
    mean, visitors = differences.mean(), np.unique(users, return_inverse=True)[1]
    residuals = np.bincount(visitors, differences - mean)
    error = np.sqrt(len(residuals) * residuals.var(ddof=1)) / len(differences)
    if abs(mean) <= stdtrit(len(residuals) - 1, (1 + CONFIDENCE) / 2) * error:
        return "same"
    return "better" if mean > 0 else "worse"
