"""A process's copy of where the most recently active users are in the thesis's feature space."""

import numpy as np

from eigenlink.models.cosines import closest, unit_rows
from eigenlink.models.events import Floats
from eigenlink.site.cached import current_place
from eigenlink.store.caches import ACTIVE_USERS, Caches

_ROWS = ACTIVE_USERS * 6 // 5  # when they are used up, the idle users go by reading afresh


class NeighbourIndex:
    """It may still name an erased user, so what it finds is checked against the histories."""

    def __init__(self, caches: Caches) -> None:
        self._caches = caches
        self._reset("", 0)

    def _reset(self, model: str, rank: int) -> None:
        self._model, self._placing = model, 0
        self._users: list[str] = []
        self._rows: dict[str, int] = {}
        self._places = np.zeros((_ROWS, rank), np.float32)  # rows cost nothing until written

    def nearest(self, model: str, features: Floats, count: int) -> list[tuple[str, float]]:
        self._catch_up(model, len(features))
        rows, cosines = closest(self._places[: len(self._users)] @ unit_rows(features), count)
        found = zip(rows.tolist(), cosines.tolist(), strict=True)
        return [(self._users[row], min(cosine, 1)) for row, cosine in found]

    def _catch_up(self, model: str, rank: int) -> None:
        if model != self._model:
            self._reset(model, rank)
        for placing, user, entry in self._caches.places_since(self._placing):
            if len(self._users) == _ROWS:
                self._reset(model, rank)
                return self._catch_up(model, rank)
            if (place := current_place(entry, model)) is not None:
                if user not in self._rows:
                    self._rows[user] = len(self._users)
                    self._users.append(user)
                self._places[self._rows[user]] = place
            self._placing = placing
        return None
