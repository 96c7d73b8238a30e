"""Whether a new fit is good enough to serve."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eigenlink.models.blend.holdout import Split
from eigenlink.models.events import Bools, History, Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top
from eigenlink.models.live import Live

LISTED = 10
JUDGED = 1000  # hidden steps at most are kept from training, to judge by
LEAST_NEWER = 500  # with fewer that are new to the serving model, the two are not compared
CLEARLY_WORSE = 0.8
OUTDATED = 0.25  # a serving model that has missed this share of the log can block no successor


class Lister(Protocol):
    def rank(self, history: History, live: Live) -> Ranking: ...


@dataclass(frozen=True)
class Holdout:
    """NDCG@10 on events that the fit was not shown."""

    ndcg: float
    popular: float  # of the items most visited lately, on the same events
    events: int
    serving: float | None = None  # of the previous model, if enough of the events are new to it
    missed: float = 0.0  # the share of the log that is new to that model

    def refusal(self) -> str | None:
        if self.serving is None or self.missed >= OUTDATED:
            return None
        noise = math.sqrt((self.ndcg + self.serving) / self.events)
        if self.ndcg >= min(CLEARLY_WORSE * self.serving, self.serving - 2 * noise):
            return None
        return (
            f"The new model scores {self.ndcg:.3f} on {self.events} recent events, clearly below"
            f" the serving model's {self.serving:.3f} (NDCG@{LISTED})."
        )


def judged_rows(split: Split, newer: Bools | None) -> Ints:
    """The hidden steps to judge by: those new to the serving model if there are enough."""
    rows = split.hidden[:0] if newer is None else split.hidden[newer[split.origins[split.hidden]]]
    stride = max(1, min(8, len(rows) // LEAST_NEWER))
    if len(rows) < LEAST_NEWER:
        rows, stride = split.hidden, 8
    return rows[::stride][-JUDGED:]


def ndcg_of(items: Ints, opened: int) -> float:
    """NDCG@10 of a list, where one item is right."""
    return float((1 / np.log2(np.flatnonzero(items[:LISTED] == opened) + 2)).sum())


def judge(
    split: Split, rows: Ints, twin: Lister, serving: Lister | None, newer: Bools | None
) -> Holdout:
    """How well the twin, popularity and the serving model find these hidden steps."""
    fair = newer is not None and len(rows) >= LEAST_NEWER and newer[split.origins[rows]].all()
    models = [twin, serving] if serving and fair else [twin]
    gains, everything = np.zeros(1 + len(models)), np.arange(split.log.n_items)
    for _, live, history, answers in split.replay(rows):
        lately = live.lately(everything)
        lately[history.items] = -1
        lists = top(lately, LISTED), *(model.rank(history, live).items for model in models)
        for at, items in enumerate(lists):
            gains[at] += ndcg_of(items, answers.items[0])
    popular, ndcg, *old = (gains / len(rows)).tolist()
    missed = 0.0 if newer is None else float(newer.mean())
    return Holdout(ndcg, popular, len(rows), old[0] if old else None, missed)
