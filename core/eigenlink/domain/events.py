"""Events as callers send them, and their checking. Every way in comes through `check_events`."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from eigenlink.domain.ids import checked_text, item_id, shown, user_id
from eigenlink.domain.items import Time, Title
from eigenlink.domain.keys import Token
from eigenlink.domain.rows import RowDecoder, check_count
from eigenlink.domain.settings import BUILT_IN_WEIGHTS, Settings
from eigenlink.domain.times import DAY, now, parse_time
from eigenlink.errors import InvalidError

MAX_DWELL_SECONDS = 86_400
MAX_VALUE = 10**12

VISIT, RATING, BOOKMARK, DISLIKE, DWELL = range(5)  # every site numbers these types alike
UNDATED, PUBLIC, IN_ORDER = 1, 2, 4  # an event's flags
NEGATIVE, KNOWN = 1, 2  # notes for the ingest script: it is no visit; it is stored already

# User and item (as positions in the batch), seconds, milliseconds, value, type, flags, note.
_ROW = struct.Struct("<HIIHfBBB")


class Event(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    user: str | int
    item: str | int
    type: Annotated[
        str | None,
        Meta(description=f"{', '.join(BUILT_IN_WEIGHTS)}, or one in `event_weights`."),
    ] = None
    rating: Annotated[float | None, Meta(description="On the site's `rating_scale`.")] = None
    seconds: Annotated[float | None, Meta(description="Time on the page, for dwell.")] = None
    time: Annotated[
        Time | None, Meta(description="Unix seconds or milliseconds, or ISO 8601. Default now.")
    ] = None
    id: Annotated[
        str | int | None, Meta(description="An id seen in the last 24 hours is skipped.")
    ] = None
    list: Annotated[str | None, Meta(description="The list that led to this event.")] = None
    title: Title | None = None
    published: Time | None = None
    token: Token = None
    value: Annotated[
        float | None, Meta(description="What a purchase came to, in the site's money.")
    ] = None
    order: Annotated[
        str | int | None, Meta(description="A purchase's order. One sent again counts once.")
    ] = None


class Rejection(msgspec.Struct):
    index: int
    error: str


class PageMetadata(NamedTuple):
    """The title and date that an event gives for its page, and the list that led to it."""

    row: int
    user: str
    item: str
    title: str | None
    published: int | None
    list: str | None


@dataclass
class Batch:
    """Checked events, ready to be stored."""

    size: int = 0
    rows: bytes = b""  # see `records.ROW`
    users: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)  # they may repeat
    ids: dict[int, str] = field(default_factory=dict)  # by row
    orders: dict[int, str] = field(default_factory=dict)  # by row
    metadata: list[PageMetadata] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    public: bool = False
    config_tag: str | None = (
        None  # it must be checked again if the settings no longer have this tag
    )
    dislike_types: list[int] = field(default_factory=list)  # the site's types that are no visit
    purchase_type: int = -1

    def index_of(self, row: int) -> int:
        """Where a row stood among the events that were sent, the rejected ones included."""
        for rejection in self.rejected:
            row += rejection.index <= row
        return row


decode_events = RowDecoder(Event, "events").decode


def check_events(
    events: Sequence[Event | InvalidError],
    settings: Settings,
    types: Sequence[str] = tuple(BUILT_IN_WEIGHTS),
    public: bool = False,
) -> Batch:
    """The good events as a batch, with the cause for each of the others.

    `types` is every event type that the site has had, in the order that gives each its number.
    """
    check_count(len(events), "events")
    batch, rows, users = Batch(public=public), list[bytes](), dict[str | int, int]()
    weights = BUILT_IN_WEIGHTS | settings.event_weights
    batch.dislike_types = [kind for kind, name in enumerate(types) if weights.get(name, 1) < 0]
    batch.purchase_type = types.index("purchase") if "purchase" in types else -1
    arrival, flags = now(), PUBLIC if public else 0
    # This loop sets the speed of bulk ingest, so what most rows share is worked out before it.
    visit = _meaning(Event("", ""), settings, types)
    undated = *divmod(arrival, 1000), flags | UNDATED
    items, pack = batch.items, _ROW.pack
    for index, event in enumerate(events):
        try:
            if isinstance(event, InvalidError):
                raise event
            is_bare = event.rating is event.seconds is event.value is event.order is None
            if is_bare and event.type is None:
                kind, value, note = visit
            else:
                kind, value, note = _meaning(event, settings, types)
            if event.time is None:
                seconds, millis, flag = undated
            else:
                seconds, millis = divmod(parse_time(event.time, "time", arrival + DAY), 1000)
                flag = flags
            item, user = item_id(event.item), users.get(event.user)
            if user is None:
                name = user_id(event.user)
                user = users[event.user] = users.setdefault(name, len(batch.users))
                if user == len(batch.users):
                    batch.users.append(name)
            is_named = event.id is not None or event.order is not None
            if is_named or event.title or event.list or event.published is not None:
                _take_metadata(batch, event, batch.users[user], item)
        except InvalidError as error:
            batch.rejected.append(Rejection(index, str(error)))
        else:
            rows.append(pack(user, len(items), seconds, millis, value, kind, flag, note))
            items.append(item)
    batch.size, batch.rows = len(rows), b"".join(rows)
    return batch


def _take_metadata(batch: Batch, event: Event, user: str, item: str) -> None:
    row = len(batch.items)
    date = None if event.published is None else parse_time(event.published, "published")
    order = None if event.order is None else checked_text(event.order, "order", 256)
    if event.id is not None:
        batch.ids[row] = checked_text(event.id, "id", 256)
    if order:
        batch.orders[row] = order
    if event.title or date or event.list:
        batch.metadata.append(PageMetadata(row, user, item, event.title, date, event.list))


def _meaning(event: Event, settings: Settings, types: Sequence[str]) -> tuple[int, float, int]:
    """An event's type as a number, its value, and its note."""
    name = event.type
    if name is None:
        name = "visit" if event.rating is None else "rating"
    weight = settings.event_weights.get(name, BUILT_IN_WEIGHTS.get(name))
    if weight is None or name not in types:
        known = ", ".join(BUILT_IN_WEIGHTS | settings.event_weights)
        raise InvalidError(f"type {shown(name)} is not one of {known}; event_weights adds types")
    for needs, label, given in (
        ("rating", "rating", event.rating),
        ("dwell", "seconds", event.seconds),
        ("purchase", "value", event.value),
        ("purchase", "order", event.order),
    ):
        if name == needs != "purchase" and given is None:
            raise InvalidError(f"{label} is missing, and an event of type {name} needs it")
        if name != needs and given is not None:
            raise InvalidError(f"{label} goes with type {needs}, not with type {name}")
    low, high = settings.rating_scale
    if event.rating is not None and not low <= event.rating <= high:
        raise InvalidError(
            f"rating {event.rating:g} is outside this site's scale, {low:g} to {high:g}"
        )
    if event.seconds is not None and not 0 <= event.seconds <= MAX_DWELL_SECONDS:
        raise InvalidError(f"seconds {event.seconds:g} is outside 0 to {MAX_DWELL_SECONDS:,}")
    if event.value is not None and not 0 <= event.value <= MAX_VALUE:
        raise InvalidError(f"value {event.value:g} is outside 0 to {MAX_VALUE:,}")
    value = event.rating or event.seconds or event.value or 0
    return types.index(name), value, NEGATIVE if weight < 0 else 0
