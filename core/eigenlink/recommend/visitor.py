"""Whom a list or a prediction is for."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from eigenlink.catalogue.eligibility import CountedItems, may_steer
from eigenlink.models.embeddings.users import UserEmbedding
from eigenlink.models.events import Floats, History
from eigenlink.recommend.request import Request


class SimilarUsers(NamedTuple):
    histories: Sequence[History] = ()
    cosines: Floats = np.zeros(0)


class Visitor(NamedTuple):
    history: History  # all that they have done, which decides what counts as seen
    evidence: History  # the part that a model is shown, followed by the context item
    embedding: UserEmbedding | None = None  # their r·V as a worker last cached it
    similar_users: SimilarUsers = SimilarUsers()  # for the method `neighbours`
    members: Sequence["Visitor"] = ()  # if this is a group

    @classmethod
    def of(
        cls, site: CountedItems, history: History, request: Request, is_stored: bool = True
    ) -> Self:
        """A history that is not stored was named by the caller, who may not name every item."""
        evidence = history
        if request.public or not is_stored:
            is_kept = may_steer(site, history.items, request.public)
            evidence = history if is_kept.all() else history.take(is_kept)
        item = context_item(site, request)
        if item is not None and item not in evidence.items[-1:]:
            visit = History.of([item])._replace(times=np.array([evidence.times.max(initial=0)]))
            evidence = History.joined([evidence, visit])
        return cls(history, evidence)


NOBODY = Visitor(History.of([]), History.of([]))


def context_item(site: CountedItems, request: Request) -> int | None:
    """The page that is being read, if the caller may steer a list by it."""
    if request.item is None or not may_steer(site, np.array([request.item]), request.public)[0]:
        return None
    return request.item
