"""Reading what is held of users, for the site's owner."""

from typing import NamedTuple

import msgspec
import numpy as np

from eigenlink.domain.events import DWELL, RATING
from eigenlink.domain.records import Records, millis_of, replay_order
from eigenlink.domain.times import as_seconds
from eigenlink.errors import InvalidError
from eigenlink.operations.cache_entries import cached_list, cached_user
from eigenlink.operations.visitors import nearest_users
from eigenlink.replica.histories import read_history
from eigenlink.replica.site import SiteReplica


class HeldEvent(msgspec.Struct, omit_defaults=True, gc=False):
    item: str
    type: str
    time: float
    rating: float | None
    seconds: float | None = None
    value: float | None = None
    order: str | None = None


class Cached(msgspec.Struct):
    """Which of the user's caches are current."""

    features: bool
    list: bool


class User(msgspec.Struct):
    user: str
    events: list[HeldEvent]
    features: list[float] | None  # r·V; null before the first model
    cached: Cached


class UserSummary(msgspec.Struct, gc=False):
    user: str
    events: int
    last_seen: float


class UsersPage(msgspec.Struct):
    users: list[UserSummary]
    next: str | None


def page_of_users(site: SiteReplica, cursor: str | None, count: int) -> UsersPage:
    """Every user who is there throughout comes once or, if very many arrive or leave, twice."""
    step, _, name = (cursor or "0.").partition(".")
    try:
        place = int(np.uint64(step)), bytes.fromhex(name).decode()
    except ValueError, OverflowError:
        raise InvalidError("cursor is not the `next` of a page of users") from None
    heads, rest = site.store.histories.page(*place, count)
    users = [UserSummary(user, head.size, as_seconds(head.last_seen)) for user, head in heads]
    return UsersPage(users, rest and f"{rest[0]}.{rest[1].encode().hex()}")


def read_user(site: SiteReplica, user: str) -> User:
    records = site.store.histories.read(user).records
    records = records[replay_order(records)]
    read = site.refresh(user)
    revision, features = read.head.revision, None
    folded, ranked = cached_user(site, read.cached_user), cached_list(read.cached_list)
    if has_features := folded is not None and folded.revision == revision:
        assert folded
        features = folded.embedding.vector.tolist()
    elif site.model and len(records):
        features = site.model.ranker.fold_in(site.decoder.history(records)).vector.tolist()
    has_list = ranked is not None and ranked.is_current(site, revision)
    return User(user, held_events(site, records), features, Cached(has_features, has_list))


def some_users(site: SiteReplica, count: int) -> list[str]:
    return site.store.histories.some_users(count)


def similar_users(site: SiteReplica, user: str, count: int) -> dict[str, float]:
    """The nearest users, with their cosines."""
    history = read_history(site, user, site.refresh(user).head)
    users, found = nearest_users(site, history, user, count)
    return dict(zip(users, found.cosines.astype(float).round(4).tolist(), strict=True))


class Latest(NamedTuple):
    events: list[HeldEvent]  # newest first
    total: int


def latest_events(site: SiteReplica, user: str, count: int) -> Latest:
    """The last of a user's events to arrive. The sealed part of the history is not read."""
    head = site.refresh(user).head
    records = head.records[-count:]
    events = held_events(site, records[replay_order(records)[::-1]])
    return Latest(events, head.size)


def held_events(site: SiteReplica, records: Records) -> list[HeldEvent]:
    ids, types = site.catalogue.ids, site.config.types
    return [
        HeldEvent(
            ids[item],
            types[type],
            as_seconds(millis),
            value if type == RATING else None,
            value if type == DWELL else None,
            value if types[type] == "purchase" and value else None,
            order,
        )
        for item, type, millis, value, order in zip(
            site.catalogue.merged(records["item"]).tolist(),
            records["type"].tolist(),
            millis_of(records).tolist(),
            # By way of text, a stored 4.3 comes back as 4.3 and not as 4.300000190734863.
            records["value"].astype(str).astype(float).tolist(),
            site.store.orders.of(records),
            strict=True,
        )
    ]
