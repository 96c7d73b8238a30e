"""Events as callers send them, and their checking. Every way in comes through `check_events`."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from eigenlink.errors import InvalidError
from eigenlink.ids import checked_text, item_id, shown, user_id
from eigenlink.items import Time, Title
from eigenlink.keys import Token
from eigenlink.rows import MAX_ROWS, RowDecoder, check_count
from eigenlink.settings import BUILT_IN_WEIGHTS, Settings
from eigenlink.times import DAY, now, parse_time

MAX_EVENTS_PER_CALL = MAX_ROWS
MAX_DWELL_SECONDS = 86_400

VISIT, RATING, BOOKMARK, DISLIKE, DWELL = range(len(BUILT_IN_WEIGHTS))
UNDATED, PUBLIC = 1, 2  # an event's flags
NEGATIVE, KNOWN = 1, 2  # notes for the ingest script: it is no visit; it is stored already

# User and item (as positions in the batch), seconds, milliseconds, value, type, flags, note.
_ROW = struct.Struct("<HIIHfBBB")


class Event(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    user: str | int
    item: str | int
    type: Annotated[
        str | None,
        Meta(description="visit, rating, bookmark, dislike, dwell, or one in `event_weights`."),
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


class Rejection(msgspec.Struct):
    index: int
    error: str


class Remark(NamedTuple):
    """What an event says beside itself: of its page, and of the list that led to it."""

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
    rows: bytes = b""  # see `store.records.ROW`
    users: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    ids: dict[int, str] = field(default_factory=dict)  # by row
    remarks: list[Remark] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    public: bool = False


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
    batch, rows = Batch(public=public), list[bytes]()
    users, items = _Positions(user_id), _Positions(item_id)
    arrival, flags = now(), PUBLIC if public else 0
    visit = _meaning(Event("", ""), settings, types)
    for index, event in enumerate(events):
        try:
            if isinstance(event, InvalidError):
                raise event
            is_plain = event.type is None and event.rating is None and event.seconds is None
            kind, value, note = visit if is_plain else _meaning(event, settings, types)
            if event.time is None:
                millis, flag = arrival, flags | UNDATED
            else:
                millis, flag = parse_time(event.time, "time", arrival + DAY), flags
            key = None if event.id is None else checked_text(event.id, "id", 256)
            date = None if event.published is None else parse_time(event.published, "published")
            # The item comes last, so that a refused row never creates one.
            user, item = users[event.user], items[event.item]
        except InvalidError as error:
            batch.rejected.append(Rejection(index, str(error)))
            continue
        if key:
            batch.ids[len(rows)] = key
        if event.title or date or event.list:
            names = users.ids[user], items.ids[item]
            batch.remarks.append(Remark(len(rows), *names, event.title, date, event.list))
        rows.append(_ROW.pack(user, item, millis // 1000, millis % 1000, value, kind, flag, note))
    batch.size, batch.rows = len(rows), b"".join(rows)
    batch.users, batch.items = users.ids, items.ids
    return batch


def _meaning(event: Event, settings: Settings, types: Sequence[str]) -> tuple[int, float, int]:
    """An event's type as a number, its value, and its note."""
    name = event.type
    if name is None:
        name = "visit" if event.rating is None else "rating"
    weight = settings.event_weights.get(name, BUILT_IN_WEIGHTS.get(name))
    if weight is None:
        known = ", ".join(BUILT_IN_WEIGHTS | settings.event_weights)
        raise InvalidError(f"type {shown(name)} is not one of {known}; event_weights adds types")
    for needs, label, given in (
        ("rating", "rating", event.rating),
        ("dwell", "seconds", event.seconds),
    ):
        if name == needs and given is None:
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
    return types.index(name), event.rating or event.seconds or 0, NEGATIVE if weight < 0 else 0


class _Positions(dict[str | int, int]):
    """Each spelling of an id to the id's position in `ids`. A spelling is checked once."""

    def __init__(self, check: Callable[[str | int], str]) -> None:
        self.check = check
        self.ids: list[str] = []

    def __missing__(self, spelling: str | int) -> int:
        checked = self.check(spelling)
        position = self[spelling] = self.setdefault(checked, len(self.ids))
        if position == len(self.ids):
            self.ids.append(checked)
        return position
