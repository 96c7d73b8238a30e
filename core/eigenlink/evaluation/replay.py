"""Putting a split's questions to one fitted method, through the pipeline that serves lists."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eigenlink.catalogue.index import Catalogue
from eigenlink.evaluation.split import Split
from eigenlink.models.content import Content
from eigenlink.models.interface import ListMethod, RatingMethod
from eigenlink.models.model import Model
from eigenlink.models.popularity.counts import FrozenCounts, LiveCounts
from eigenlink.models.popularity.interactions import first_interaction_rows, first_interactions
from eigenlink.models.ranker import Ranker
from eigenlink.recommend.pipeline import recommend
from eigenlink.recommend.request import Request
from eigenlink.recommend.scorers import Popularity
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.sources import Source
from eigenlink.recommend.visitor import Visitor

LIST_LENGTH = 10


class Replay:
    """The held-out events in order. As in the service, live counts move on and the fit does not."""

    def __init__(self, split: Split, catalogue: Catalogue, content: Content) -> None:
        self._split, self._catalogue, self.content = split, catalogue, content
        self._interactions, rows = first_interactions(split.log), first_interaction_rows(split.log)
        self._known = int(rows.searchsorted(split.cut))
        self._asked = rows.searchsorted(split.lists.rows).tolist()
        self._counts = FrozenCounts.after(self._interactions[: self._known], split.log.n_items)

    def lists(self, method: ListMethod) -> Iterator[list[int]]:
        """Each question's list, filled up with -1 if too few items are eligible."""
        counts, known, request = LiveCounts(self._counts), self._known, Request(n=LIST_LENGTH)
        model = replace(Model.untrained(), ranker=method) if isinstance(method, Ranker) else None
        snapshot, source = Snapshot(self._catalogue, counts, model, self.content), None
        for due, history in zip(self._asked, self._split.lists.histories, strict=True):
            counts.add(self._interactions[known:due])
            known = due
            if model is None:
                source = Source("personal", method.scorer(history, counts), Popularity(snapshot))
            items = recommend(
                snapshot, Visitor.of(snapshot, history, request), request, source
            ).items
            yield items + [-1] * (LIST_LENGTH - len(items))

    def ratings(self, model: RatingMethod) -> Iterator[float]:
        """Each question's predicted rating, kept within the range of the past ones."""
        log, questions, past = self._split.log, self._split.ratings, self._split.past.ratings
        low, high = np.nanmin(past), np.nanmax(past)
        for row, history in zip(questions.rows, questions.histories, strict=True):
            rating = model.predict(history, log.items[row : row + 1]).ratings[0]
            yield float(min(max(rating, low), high))
