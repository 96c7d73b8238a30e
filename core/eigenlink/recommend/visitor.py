"""Whom a list or a prediction is for."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from eigenlink.catalogue.eligibility import CountedItems, may_steer
from eigenlink.models.embeddings.users import UserEmbedding
from eigenlink.models.events import NO_ITEMS, Floats, History, Ints
from eigenlink.recommend.request import Request


class SimilarUsers(NamedTuple):
    histories: Sequence[History] = ()
    cosines: Floats = np.zeros(0)


class Visitor(NamedTuple):
    history: History  # all that they have done, which decides what counts as seen
    evidence: History  # the part that a model is shown, followed by the context item
    embedding: UserEmbedding | None = None  # their r·V as a worker last cached it
    similar_users: SimilarUsers = SimilarUsers()  # for the method `neighbours`
    members: Sequence[Visitor] = ()  # if this is a group
    shown: Ints = NO_ITEMS  # the links of their latest lists, each as often as it was shown

    @classmethod
    def of(cls, site: CountedItems, stored: History, request: Request) -> Self:
        """A stored history, followed by the items that the request names."""
        history, evidence = stored, _steering(site, stored, True) if request.public else stored
        if request.history:
            named = _visits_after(stored, request.history)
            history = History.joined([history, named])
            evidence = History.joined([evidence, _steering(site, named, request.public)])
        item = context_item(site, request)
        if item is not None and item not in evidence.items[-1:]:
            evidence = History.joined([evidence, _visits_after(evidence, [item])])
        return cls(history, evidence)


NOBODY = Visitor(History.of([]), History.of([]))


def context_item(site: CountedItems, request: Request) -> int | None:
    """The page that is being read, if the caller may steer a list by it."""
    if request.item is None or not may_steer(site, np.array([request.item]), request.public)[0]:
        return None
    return request.item


def _steering(site: CountedItems, history: History, public: bool) -> History:
    is_kept = may_steer(site, history.items, public)
    return history if is_kept.all() else history.take(is_kept)


def _visits_after(history: History, items: Sequence[int]) -> History:
    return History.of(items)._replace(times=np.full(len(items), history.times.max(initial=0)))
