"""A process's index of the most recently active users, by their embeddings in the plain SVD."""

import zlib
from collections.abc import Iterator
from itertools import islice

import numpy as np

from eigenlink.models.cosines import closest, unit_rows
from eigenlink.models.events import Floats
from eigenlink.models.model import MODEL_VERSION
from eigenlink.replica.backlog import Backlog
from eigenlink.storage.caches import ACTIVE_USERS, Caches

_ROWS = ACTIVE_USERS * 6 // 5  # when they are used up, the idle users go by reading afresh
_USERS_AT_ONCE = 500

Page = tuple[int, list[str], Floats]  # its last position in the cache, its users and their vectors


class UserIndex:
    """It may still name an erased user, so what it finds is checked against the histories.

    For a moment after a new model on a large site, it holds only some of the users.
    """

    def __init__(self, caches: Caches, blocking: bool) -> None:
        self._caches, self._blocking = caches, blocking
        self._reset("", 0)

    def _reset(self, model: str, rank: int) -> None:
        self._model, self._position = model, 0
        self._users: list[str] = []
        self._rows: dict[str, int] = {}
        self._embeddings = np.zeros((_ROWS, rank), np.float32)  # rows cost nothing until written
        self._backlog = Backlog[Page](self._blocking)

    def nearest(self, model: str, features: Floats, count: int) -> list[tuple[str, float]]:
        self._catch_up(model, len(features))
        rows, cosines = closest(self._embeddings[: len(self._users)] @ unit_rows(features), count)
        found = zip(rows.tolist(), cosines.tolist(), strict=True)
        return [(self._users[row], min(cosine, 1)) for row, cosine in found]

    def _catch_up(self, model: str, rank: int) -> None:
        if model != self._model:
            self._reset(model, rank)
        for position, users, embeddings in self._backlog.results(self._pages):
            new = [user for user in dict.fromkeys(users) if user not in self._rows]
            if len(self._users) + len(new) > _ROWS:
                self._reset(model, rank)
                return self._catch_up(model, rank)
            self._rows.update(zip(new, range(len(self._users), _ROWS), strict=False))
            self._users += new
            self._embeddings[[self._rows[user] for user in users]] = embeddings
            self._position = position
        return None

    def _pages(self) -> Iterator[Page]:
        model, rank = self._model, self._embeddings.shape[1]
        stored = self._caches.embeddings_since(self._position)
        while page := list(islice(stored, _USERS_AT_ONCE)):
            embeddings = {user: _decoded(entry, model) for _, user, entry in page}
            current = {
                user: embedding for user, embedding in embeddings.items() if embedding is not None
            }
            vectors = np.array(list(current.values()), np.float32).reshape(len(current), rank)
            yield page[-1][0], list(current), vectors


def index_entry(embedding: Floats, model: str) -> bytes:
    """Only an embedding's direction matters, so it is stored at length 1, in half precision."""
    return _tag(model) + unit_rows(embedding).astype("<f2").tobytes()


def _decoded(entry: bytes, model: str) -> Floats | None:
    return np.frombuffer(entry, "<f2", offset=4) if entry.startswith(_tag(model)) else None


def _tag(model: str) -> bytes:
    return zlib.crc32(f"{model} {MODEL_VERSION}".encode()).to_bytes(4)
