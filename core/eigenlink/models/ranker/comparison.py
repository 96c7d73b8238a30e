"""Whether a new model is better than the one before it, scored on the same visits.

Neither model may have seen those visits. They are the later half of what has arrived since the old
model was fitted. The new one has seen them all, so its embeddings are fitted anew without them.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from eigenlink.models.content import NO_CONTENT, Content
from eigenlink.models.embeddings.items import ItemEmbeddings
from eigenlink.models.events import Bools, Floats, Ints, Log
from eigenlink.models.ranker.holdout import HoldoutSplit, predictable_rows
from eigenlink.models.ranker.model import Ranker
from eigenlink.models.ranker.validation import VALIDATION_EVENTS, ndcg_at

CONFIDENCE = 0.95
LEAST_VISITORS = 20

Verdict = Literal["better", "same", "worse"]


class Scores(NamedTuple):
    """NDCG@10 of both models. `same` means that chance could explain the difference."""

    verdict: Verdict
    events: int = 0  # 0 where too few have arrived to score the models on
    ndcg: float | None = None
    previous: float | None = None


def compare(
    log: Log, newer: Bools, new: Ranker, previous: Ranker, content: Content = NO_CONTENT
) -> Scores:
    """`newer` marks the events that arrived after `previous` was fitted."""
    rows = predictable_rows(log)
    rows = rows[newer[rows]]
    rows = rows[len(rows) // 2 :][-VALIDATION_EVENTS:]
    if len(np.unique(log.users[rows])) < LEAST_VISITORS:
        return Scores("same")
    positions = np.arange(len(log), dtype=np.int32)
    shown = ~newer | (positions < rows[0])
    new = replace(new, embeddings=ItemEmbeddings.fit(log.take(shown), previous.embeddings))
    moments = HoldoutSplit(log, positions, shown, rows, True).replay(rows)
    gains = np.array([[ndcg_at(at, each, content) for each in (new, previous)] for at in moments])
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
