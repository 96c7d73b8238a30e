"""Saved placements, and the rows of a page: a list's fields, any of which may be left out."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType

from eigenlink.domain.events import Rejection
from eigenlink.domain.filters.parser import parse_filter
from eigenlink.domain.ids import item_id
from eigenlink.domain.items import Time, tag_key
from eigenlink.domain.queries import (
    MAX_DEPTH,
    QUERIES,
    Cursor,
    Filter,
    ForVisitor,
    Id,
    Items,
    Kind,
    Layout,
    Links,
    ListQuery,
    PlacementName,
)
from eigenlink.domain.times import parse_time
from eigenlink.errors import InvalidError

MAX_PLACEMENTS, MAX_PLACEMENT_BYTES = 200, 64_000
MAX_ROWS = 12

Fields = dict[str, Any]

_FIELDS = {kind: set(query.__struct_fields__) for kind, query in QUERIES.items()}
# These say whose list it is and which part of it, so they can't be saved.
_OF_THE_CALL = "user", "users", "token", "events", "history", "cursor", "placement"
_TYPES = {
    field.name: field.type
    for query in reversed(QUERIES.values())
    for field in msgspec.structs.fields(query)
}

if TYPE_CHECKING:

    class ListFields(msgspec.Struct): ...

else:
    ListFields = msgspec.defstruct(
        "ListFields",
        [
            (name, kind | UnsetType, UNSET)
            for name, kind in _TYPES.items()
            if name not in _OF_THE_CALL
        ],
        forbid_unknown_fields=True,
        omit_defaults=True,
    )


class Pin(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    item: Id
    position: Annotated[int, Meta(ge=1, le=MAX_DEPTH, description="Counted from 1.")] = 1
    start: Time | None = msgspec.field(default=None, name="from")
    until: Time | None = None

    def is_on(self, moment: int) -> bool:
        start = 0 if self.start is None else parse_time(self.start, "from")
        end = None if self.until is None else parse_time(self.until, "until")
        if end is not None and end <= start:
            raise InvalidError("a pin's until must be later than its from")
        return start <= moment and (end is None or moment < end)


class Boost(msgspec.Struct, forbid_unknown_fields=True):
    filter: Filter
    factor: Annotated[float, Meta(ge=0, le=1_000_000, description="Multiplies their scores.")]


class Placement(ListFields, kw_only=True):
    """A spot on the site, whose list the owner can change without touching a page."""

    name: PlacementName
    kind: Annotated[Kind | None, Meta(description="For a row of `/v1/lists` that names none.")] = (
        None
    )
    pins: Annotated[list[Pin], Meta(max_length=200)] = []  # noqa: RUF012
    boosts: Annotated[list[Boost], Meta(max_length=20)] = []  # noqa: RUF012
    layout: Annotated[Layout | None, Meta(description="How the script draws it.")] = None
    heading: Annotated[str, Meta(max_length=200)] | None = None

    @property
    def fields(self) -> Fields:
        return given_fields(self)

    @property
    def filters(self) -> list[str]:
        """Its own, and its boosts'."""
        own = self.fields.get("filter")
        return [*([own] if own else []), *(boost.filter for boost in self.boosts)]

    def check(self) -> None:
        """All but the names in its filters, which depend on the site."""
        for text in self.filters:
            parse_filter(text)
        for pin in self.pins:
            item_id(pin.item, "pins")
            pin.is_on(0)
        if len(msgspec.json.encode(self)) > MAX_PLACEMENT_BYTES:
            raise InvalidError(f"a placement takes {MAX_PLACEMENT_BYTES:,} bytes at most")
        if self.kind and (unknown := self.fields.keys() - _FIELDS[self.kind]):
            raise InvalidError(f"a list of kind {self.kind} takes no {min(unknown)}")


class ListRow(ListFields, kw_only=True):
    """One list of a page."""

    kind: Annotated[
        Kind | None, Meta(description="By default, the placement's or recommended.")
    ] = None
    placement: PlacementName = "default"
    history: Annotated[Items | None, Meta(description="For this list alone, such as a cart.")] = (
        None
    )
    cursor: Cursor | None = None


class ListsQuery(ForVisitor, kw_only=True):
    lists: Annotated[list[ListRow], Meta(min_length=1, max_length=MAX_ROWS)]
    item: Annotated[Id | None, Meta(description="The page being read now.")] = None
    events: Annotated[msgspec.Raw, Meta(description="Events to record first.")] = msgspec.field(
        default_factory=msgspec.Raw
    )
    details: Annotated[bool | UnsetType, Meta(description="For every list.")] = UNSET
    defaults: Annotated[
        dict[Kind, ListFields],
        Meta(description="By kind: fields for a list that neither it nor its placement has."),
    ] = {}  # noqa: RUF012


class Lists(msgspec.Struct, omit_defaults=True):
    lists: list[Links]
    rejected: Annotated[
        list[Rejection] | None, Meta(description="With `events`: those that were refused.")
    ] = None


def given_fields(fields: ListFields | ForVisitor) -> Fields:
    """The list's fields that are there, and not null."""
    values = ((name, getattr(fields, name, None)) for name in _TYPES)
    return {name: value for name, value in values if value is not UNSET and value is not None}


def query_of(
    kind: Kind,
    own: Fields,
    placement: Placement | None,
    public: bool,
    defaults: Fields | None = None,
) -> ListQuery:
    """A request's own fields over a saved placement's. Their filters stay apart, as both apply."""
    saved = placement.fields if placement else {}
    saved = {name: value for name, value in saved.items() if name in _FIELDS[kind] - {"filter"}}
    fields = (defaults or {}) | saved | own | (_strictest(saved, own) if public else {})
    if own.get("by", "visits") not in ("visits", "purchases") and "days" not in own:
        fields.pop("days", None)
    try:
        return msgspec.convert(fields, QUERIES[kind])
    except msgspec.ValidationError as error:
        raise InvalidError(str(error)) from None


def _strictest(saved: Mapping[str, Any], own: Mapping[str, Any]) -> Fields:
    """Anyone has the public key, so it can narrow a placement but not widen it."""
    fields: Fields = {}
    for name in saved.keys() & own.keys():
        mine, theirs = saved[name], own[name]
        if name in ("tag", "not_tag", "exclude"):
            fields[name] = list(dict.fromkeys([*mine, *theirs]))
        elif name == "among":
            allowed = {item_id(item, name) for item in mine}
            fields[name] = [item for item in theirs if item_id(item, name) in allowed]
        elif name == "any_tag" and mine:
            fields[name] = [
                tag for tag in theirs if tag_key(tag) in set(map(tag_key, mine))
            ] or mine
        elif name in ("max_age", "include_seen"):
            fields[name] = min(mine, theirs)
        elif name in ("only_seen", "language") and mine != "any":
            fields[name] = mine
    return fields
