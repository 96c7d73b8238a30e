"""A placement as the editor's form, and back. What the form has no field for is kept as it was."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from werkzeug.datastructures import MultiDict

from eigenlink.domain.filters.checks import Kinds
from eigenlink.domain.ids import item_id, shown
from eigenlink.domain.placements import Pin, Placement
from eigenlink.domain.queries import QUERIES
from eigenlink.domain.times import parse_time
from eigenlink.errors import InvalidError
from eigenlink.replica import SiteReplica
from eigenlink_service.dashboard.filter_form import Condition, conditions_of, expression_of
from eigenlink_service.dashboard.wording import trimmed

# What a list shows, in an owner's words, by its kind and its `by`.
CONTENTS = {
    "recommended": "Chosen for each visitor",
    "similar": "Things like this page",
    "together": "What is bought with this page’s product",
    "popular visits": "The most visited",
    "popular purchases": "Best sellers",
    "popular published": "The newest",
    "popular rating": "The best rated",
}
LAYOUTS = {"cards": "A grid of cards", "row": "A scrolling row of cards", "list": "Plain links"}
_EDITED = "name", "kind", "by", "layout", "n", "heading", "filter", "pins"


class PinRow(NamedTuple):
    item: str = ""
    position: str = "1"
    start: str = ""  # these two as <input type="datetime-local"> has them, in UTC
    until: str = ""


@dataclass
class PlacementForm:
    name: str = ""
    content: str = "recommended"
    layout: str = "cards"
    n: str = "4"
    heading: str = ""
    conditions: list[Condition] = field(default_factory=list)
    expression: str = ""
    pins: list[PinRow] = field(default_factory=list)

    @classmethod
    def of(cls, placement: Placement, kinds: Kinds) -> Self:
        fields, kind = placement.fields, placement.kind or "recommended"
        conditions = conditions_of(text := fields.get("filter", ""), kinds)
        return cls(
            placement.name,
            f"popular {fields.get('by', 'visits')}" if kind == "popular" else kind,
            placement.layout or "list",
            str(fields.get("n", "")),
            placement.heading or "",
            conditions or [],
            text if conditions is None else "",
            list(map(_row_of, placement.pins)),
        )

    @classmethod
    def sent(cls, form: MultiDict[str, str]) -> Self:
        def rows(*names: str) -> zip[tuple[str, ...]]:
            return zip(*(map(trimmed, form.getlist(name)) for name in names), strict=False)

        names = "name", "content", "layout", "n", "heading"
        name, content, layout, n, heading = (trimmed(form.get(name, "")) for name in names)
        conditions = [Condition(*row) for row in rows("field", "comparison", "value") if row[0]]
        pins = [PinRow(*row) for row in rows("pin", "position", "from", "until") if row[0]]
        return cls(
            name, content, layout, n, heading, conditions, trimmed(form.get("expression", "")), pins
        )

    def placement(self, site: SiteReplica) -> Placement:
        kind, _, by = self.content.partition(" ")
        if kind not in QUERIES:
            raise InvalidError("choose what the list shows")
        if self.n and not (self.n.isdecimal() and len(self.n) < 4 and 1 <= int(self.n) <= 200):
            raise InvalidError("a list has from 1 to 200 items")
        built = expression_of(self.conditions, site.catalogue.columns.kinds)
        text = (
            f"({self.expression}) and {built}"
            if built and self.expression
            else built or self.expression
        )
        edited = {"kind": kind, "by": by, "layout": self.layout, "n": int(self.n or 0)}
        edited |= {
            "heading": self.heading,
            "filter": text,
            "pins": [_pin_of(site, p) for p in self.pins],
        }
        fields = {"name": self.name or "new"} | self.kept_fields(site)
        try:
            return msgspec.convert(fields | {name: v for name, v in edited.items() if v}, Placement)
        except msgspec.ValidationError as error:
            raise InvalidError(str(error)) from None

    def kept_fields(self, site: SiteReplica) -> dict[str, Any]:
        """Those that were saved through the API, and that a list of this kind can have."""
        saved = site.config.placements.get(self.name)
        kind, _, by = self.content.partition(" ")
        query = next((query for name, query in QUERIES.items() if name == kind), None)
        usable = {"boosts", *(query.__struct_fields__ if query else ())} - set(_EDITED)
        usable -= {"days"} if by in ("published", "rating") else set()
        return {name: v for name, v in msgspec.to_builtins(saved or {}).items() if name in usable}


def find_item(site: SiteReplica, typed: str) -> str:
    """The id that an owner means by an id, an address or a whole title."""
    catalogue = site.catalogue
    if catalogue.number(id := item_id(typed)) is not None:
        return id
    titles = catalogue.columns.get("title")
    for number in np.flatnonzero(titles.is_any_of(np.arange(len(catalogue)), [typed]))[:1]:
        return catalogue.ids[int(number)]
    raise InvalidError(f"no item has the address, id or title {shown(typed)}")


def _pin_of(site: SiteReplica, row: PinRow) -> dict[str, Any]:
    """A pin that was saved for an item that is yet to come stays."""
    saved = {str(pin.item) for each in site.config.placements.values() for pin in each.pins}
    if not (row.position.isdecimal() and len(row.position) < 4 and int(row.position)):
        raise InvalidError("a pin’s place counts from 1")
    item = row.item if row.item in saved else find_item(site, row.item)
    times = {"from": row.start or None, "until": row.until or None}
    return {"item": item, "position": int(row.position)} | times


def _row_of(pin: Pin) -> PinRow:
    times = (
        ""
        if time is None
        else f"{datetime.fromtimestamp(parse_time(time) / 1000, UTC):%Y-%m-%dT%H:%M}"
        for time in (pin.start, pin.until)
    )
    return PinRow(str(pin.item), str(pin.position), *times)
