"""What a user's two cache entries hold, and when each can be used."""

import zlib
from contextlib import suppress
from typing import Self

import msgspec
import numpy as np

from eigenlink.models.embeddings.users import UserEmbedding
from eigenlink.models.events import Floats, Ints
from eigenlink.models.model import MODEL_VERSION
from eigenlink.recommend.filter import eligible
from eigenlink.recommend.page import RankedList
from eigenlink.recommend.request import Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.replica import SiteReplica

# Trends move with every interaction. A list outlives a few of them, and on a small site none.
INTERACTIONS_A_LIST_LASTS = 32
SHARE_A_LIST_LASTS = 1000


encode = msgspec.msgpack.Encoder().encode


class CachedList(msgspec.Struct, array_like=True):
    """The answer to the last request that was worth keeping. The whole request is its key."""

    request: Request
    ranked: RankedList
    revision: int  # of the user's history
    version: int  # see `SiteReplica.cache_version`
    interactions: int
    catalogue: int  # its revision

    @classmethod
    def of(cls, site: SiteReplica, request: Request, ranked: RankedList, revision: int) -> Self:
        versions = site.cache_version, site.stream.interactions, site.catalogue.revision
        return cls(request, ranked, revision, *versions)

    def is_of(self, site: SiteReplica, revision: int) -> bool:
        """Whether it was ranked for this history, under the site's present settings and model."""
        return (self.revision, self.version) == (revision, site.cache_version)

    def is_current(self, site: SiteReplica, revision: int) -> bool:
        interactions = site.stream.interactions
        lasts = min(INTERACTIONS_A_LIST_LASTS, interactions // SHARE_A_LIST_LASTS)
        is_recent = self.is_of(site, revision) and interactions - self.interactions <= lasts
        return is_recent and self._is_whole(site.snapshot())

    def _is_whole(self, snapshot: Snapshot) -> bool:
        """Whether its items may still be shown, and no change of price or stock could add one."""
        request, catalogue = self.request, snapshot.catalogue
        pinned = [item for _, item in request.pins]
        items = np.array([item for item in self.ranked.items if item not in pinned], np.intp)
        if len(eligible(snapshot, request.conditions, items)) < len(items):
            return False
        if self.catalogue == catalogue.revision:
            return True
        changed: Ints = np.flatnonzero(catalogue.changed_at[: len(catalogue)] > self.catalogue)
        changed = eligible(snapshot, request.conditions, changed)
        if request.boosts:
            return not len(changed)
        changed = changed[~np.isin(changed, items)]
        if request.conditions.filters or len(self.ranked.items) < request.n:
            return not len(changed)
        sold_out = np.array(self.ranked.sold_out, np.intp)
        return not np.isin(catalogue.groups.of(changed), catalogue.groups.of(sold_out)).any()


class CachedUser(msgspec.Struct, array_like=True):
    """What the fold-in job has computed of a user, with its arrays as bytes."""

    revision: int  # of the user's history
    model: int  # a hash of the model's name
    items: bytes
    weights: bytes
    vector: bytes
    factors: bytes

    @classmethod
    def of(
        cls, site: SiteReplica, embedding: UserEmbedding, factors: Floats, revision: int
    ) -> Self:
        numbers = (each.astype("<f4").tobytes() for each in (*embedding[1:], factors))
        return cls(revision, _model_hash(site), embedding.items.astype("<i4").tobytes(), *numbers)

    @property
    def embedding(self) -> UserEmbedding:
        """r·V. A ranking can start from it even if the user has had events since."""
        weights, vector = np.frombuffer(self.weights, "<f4"), np.frombuffer(self.vector, "<f4")
        return UserEmbedding(np.frombuffer(self.items, "<i4"), weights, vector)

    @property
    def rating_factors(self) -> Floats:
        return np.frombuffer(self.factors, "<f4")


def cached_list(entry: bytes | None) -> CachedList | None:
    return _decoded(_LISTS, entry)


def cached_user(site: SiteReplica, entry: bytes | None) -> CachedUser | None:
    """The entry, if it was made with the model that serves now."""
    user = _decoded(_USERS, entry)
    return user if user and user.model == _model_hash(site) else None


_LISTS, _USERS = msgspec.msgpack.Decoder(CachedList), msgspec.msgpack.Decoder(CachedUser)


def _decoded[Entry](decoder: msgspec.msgpack.Decoder[Entry], entry: bytes | None) -> Entry | None:
    with suppress(msgspec.DecodeError):  # another release wrote it
        return decoder.decode(entry) if entry else None
    return None


def _model_hash(site: SiteReplica) -> int:
    return zlib.crc32(f"{site.model_name} {MODEL_VERSION}".encode())
