"""Validation: whether a new fit is good enough to serve."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from eigenlink.models.content import Content
from eigenlink.models.events import Bools, Floats, Ints
from eigenlink.models.interface import ranked_candidates
from eigenlink.models.linalg import top
from eigenlink.models.ranker.holdout import HoldoutSplit, Moment

if TYPE_CHECKING:
    from eigenlink.models.ranker.model import Ranker

LIST_LENGTH = 10
VALIDATION_EVENTS = 1000  # this many hidden events at most are kept from training
LEAST_NEWER = 500  # with fewer that are new to the serving model, the two are not compared
CLEARLY_WORSE = 0.8
OUTDATED = 0.25  # a serving model that has missed this share of the log can block no successor


@dataclass(frozen=True)
class Holdout:
    """NDCG@10 on events that the fit was not shown."""

    ndcg: float
    popular: float  # of the popular items, on the same events
    events: int
    serving: float | None = None  # of the previous model, if enough of the events are new to it
    missed: float = 0.0  # the share of the log that is new to that model

    def rejection_reason(self) -> str | None:
        if self.serving is None or self.missed >= OUTDATED:
            return None
        noise = math.sqrt((self.ndcg + self.serving) / self.events)
        if self.ndcg >= min(CLEARLY_WORSE * self.serving, self.serving - 2 * noise):
            return None
        return (
            f"The new model scores {self.ndcg:.3f} on {self.events} recent events, clearly below"
            f" the serving model's {self.serving:.3f} (NDCG@{LIST_LENGTH})."
        )


def validation_rows(split: HoldoutSplit, newer: Bools | None) -> Ints:
    """The hidden events to validate on: those new to the serving model, if there are enough."""
    rows = split.hidden[:0] if newer is None else split.hidden[newer[split.origins[split.hidden]]]
    stride = max(1, min(8, len(rows) // LEAST_NEWER))
    if len(rows) < LEAST_NEWER:
        rows, stride = split.hidden, 8
    return rows[::stride][-VALIDATION_EVENTS:]


def validate(
    split: HoldoutSplit,
    rows: Ints,
    model: Ranker,
    serving: Ranker | None,
    content: Content,
    newer: Bools | None,
) -> Holdout:
    """How well the validation model, popularity and the serving model predict these events."""
    is_fair = newer is not None and len(rows) >= LEAST_NEWER and newer[split.origins[rows]].all()
    models = [model, serving] if serving and is_fair else [model]
    gains = [
        [_ndcg_of_popular(moment, model.pace), *(ndcg_at(moment, each, content) for each in models)]
        for moment in split.replay(rows)
    ]
    popular, ndcg, *old = np.mean(gains, axis=0).tolist()
    missed = 0.0 if newer is None else float(newer.mean())
    return Holdout(ndcg, popular, len(rows), old[0] if old else None, missed)


def ndcg_at(moment: Moment, model: Ranker, content: Content) -> float:
    return _ndcg(
        ranked_candidates(model.scorer(moment.history, moment.counts, content)).items, moment
    )


def _ndcg_of_popular(moment: Moment, pace: Floats | None) -> float:
    popularity = moment.counts.recent_popularity(np.arange(len(moment.counts.visitors)), pace)
    popularity[moment.history.items] = -1
    return _ndcg(top(popularity, LIST_LENGTH), moment)


def _ndcg(items: Ints, moment: Moment) -> float:
    """NDCG@10 of a list, where the one item that was opened next is right."""
    positions = np.flatnonzero(items[:LIST_LENGTH] == moment.answers.items[0])
    return float((1 / np.log2(positions + 2)).sum())
