"""A process's copy of where the most recently active users are in the thesis's feature space."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from eigenlink.models.cosines import closest, unit_rows
from eigenlink.models.events import Floats
from eigenlink.site.backlog import Backlog
from eigenlink.site.cached import current_place
from eigenlink.store.caches import ACTIVE_USERS, Caches

_ROWS = ACTIVE_USERS * 6 // 5  # when they are used up, the idle users go by reading afresh
_USERS_AT_ONCE = 500

Page = tuple[int, list[str], Floats]  # the last placing that it covers, its users and their places


class NeighbourIndex:
    """It may still name an erased user, so what it finds is checked against the histories.

    For a moment after a new model on a large site, it holds only some of the users.
    """

    def __init__(self, caches: Caches, blocking: bool) -> None:
        self._caches, self._blocking = caches, blocking
        self._reset("", 0)

    def _reset(self, model: str, rank: int) -> None:
        self._model, self._placing = model, 0
        self._users: list[str] = []
        self._rows: dict[str, int] = {}
        self._places = np.zeros((_ROWS, rank), np.float32)  # rows cost nothing until written
        self._backlog = Backlog[Page](self._blocking)

    def nearest(self, model: str, features: Floats, count: int) -> list[tuple[str, float]]:
        self._catch_up(model, len(features))
        rows, cosines = closest(self._places[: len(self._users)] @ unit_rows(features), count)
        found = zip(rows.tolist(), cosines.tolist(), strict=True)
        return [(self._users[row], min(cosine, 1)) for row, cosine in found]

    def _catch_up(self, model: str, rank: int) -> None:
        if model != self._model:
            self._reset(model, rank)
        for placing, users, places in self._backlog.results(self._pages):
            new = [user for user in dict.fromkeys(users) if user not in self._rows]
            if len(self._users) + len(new) > _ROWS:
                self._reset(model, rank)
                return self._catch_up(model, rank)
            self._rows.update(zip(new, range(len(self._users), _ROWS), strict=False))
            self._users += new
            self._places[[self._rows[user] for user in users]] = places
            self._placing = placing
        return None

    def _pages(self) -> Iterator[Page]:
        model, rank = self._model, self._places.shape[1]
        placed = self._caches.places_since(self._placing)
        while page := list(islice(placed, _USERS_AT_ONCE)):
            places = {user: current_place(entry, model) for _, user, entry in page}
            current = {user: place for user, place in places.items() if place is not None}
            vectors = np.array(list(current.values()), np.float32).reshape(len(current), rank)
            yield page[-1][0], list(current), vectors
