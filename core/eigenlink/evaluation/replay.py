"""Put a split's questions to one fitted method."""

from collections.abc import Iterator

import numpy as np

from eigenlink.evaluation.split import Split
from eigenlink.models.events import Ints
from eigenlink.models.interface import Ranker, Rater
from eigenlink.models.live import Counts, Live, step_rows, steps_of
from eigenlink.models.methods.popular import most_visited

LIST_LENGTH = 10


class Replay:
    """The held-out events in order. As in the service, live counts move on and the fit does not."""

    def __init__(self, split: Split) -> None:
        self._split = split
        self._steps, rows = steps_of(split.log), step_rows(split.log)
        self._known = int(rows.searchsorted(split.cut))
        self._asked = rows.searchsorted(split.lists.rows).tolist()
        self._counts = Counts.after(self._steps[: self._known], split.log.n_items)

    def lists(self, model: Ranker) -> Iterator[Ints]:
        """Each question's list, filled up with popular items, or with -1 once those run out."""
        live, known = Live(self._counts), self._known
        for step, history in zip(self._asked, self._split.lists.histories, strict=True):
            live.add(self._steps[known:step])
            known = step
            items = model.rank(history, live).items[:LIST_LENGTH]
            if len(items) < LIST_LENGTH:
                popular = most_visited(history, live).items
                filling = popular[~np.isin(popular, items)]
                items = np.concatenate([items, filling, np.full(LIST_LENGTH, -1)])
            yield items[:LIST_LENGTH].copy()

    def ratings(self, model: Rater) -> Iterator[float]:
        """Each question's predicted rating, kept within the range of the past ones."""
        log, questions, past = self._split.log, self._split.ratings, self._split.past.ratings
        low, high = np.nanmin(past), np.nanmax(past)
        for row, history in zip(questions.rows, questions.histories, strict=True):
            rating = model.predict(history, log.items[row : row + 1]).ratings[0]
            yield float(min(max(rating, low), high))
