"""All that is held of one user."""

import msgspec

from eigenlink.events import DWELL, RATING
from eigenlink.site.cached import current_folded, current_list
from eigenlink.site.site import Site
from eigenlink.store.records import Records, millis_of, replay_order
from eigenlink.times import as_seconds


class HeldEvent(msgspec.Struct, omit_defaults=True, gc=False):
    item: str
    type: str
    time: float
    rating: float | None
    seconds: float | None = None


class Cached(msgspec.Struct):
    """Which of the user's caches are current."""

    features: bool
    list: bool


class User(msgspec.Struct):
    user: str
    events: list[HeldEvent]
    features: list[float] | None  # r·V; null before the first model
    cached: Cached


def read_user(site: Site, user: str) -> User:
    records = site.store.histories.read(user).records
    records = records[replay_order(records)]
    look = site.look(user, "folded")
    events = held_events(site, records)
    folded = current_folded(look.cached, look.head.revision, site.model_name or "")
    features = folded.features if folded else None
    if features is None and site.model and events:
        features = site.model.blend.features(site.reader.history(records))
    (entry,) = site.store.caches.lists([user])
    has_list = current_list(entry, look.head.revision, site.stamp, look.steps_end) is not None
    listed = None if features is None else features.tolist()
    return User(user, events, listed, Cached(folded is not None, has_list))


def held_events(site: Site, records: Records) -> list[HeldEvent]:
    ids, types = site.catalogue.ids, site.config.types
    return [
        HeldEvent(
            ids[item],
            types[type],
            as_seconds(millis),
            value if type == RATING else None,
            value if type == DWELL else None,
        )
        for item, type, millis, value in zip(
            site.catalogue.merged(records["item"]).tolist(),
            records["type"].tolist(),
            millis_of(records).tolist(),
            # By way of text, a stored 4.3 comes back as 4.3 and not as 4.300000190734863.
            records["value"].astype(str).astype(float).tolist(),
            strict=True,
        )
    ]
