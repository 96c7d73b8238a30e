"""Which of a plain table's columns are which fields, and whether it holds events or a catalogue."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from eigenlink.domain.ids import shown
from eigenlink.importers.cells import Cells
from eigenlink.importers.commerce import ATTRIBUTE, currency_of
from eigenlink.importers.dates import with_day
from eigenlink.importers.html.text import without_markup
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.runs import NOTHING, Run, plain

# The usual names, best first. Letter case, spaces and punctuation don't count.
IDS = "item itemid movieid productid articleid contentid postid bookid pageid linkid"
URLS = "url pageurl pagelocation pagepath path uri link permalink"
_ITEM = f"{IDS} {URLS} page movie product article sku isbn asin"
_PUBLISHED = "published publishedat publishdate publicationdate datepublished pubdate"
EVENT_NAMES = {
    "user": "user userid visitor visitorid customer customerid personid memberid reviewerid uid "
    "username clientid userpseudoid sessionid session",
    "item": _ITEM,
    "type": "type eventtype event action",
    "rating": "rating stars score",
    "seconds": "seconds dwell dwelltime timeonpage",
    "time": "time timestamp datetime eventtime eventtimestamp unixtime ts createdat ratedat "
    "visitedat date",
    "undated": "undated",
    "title": "title pagetitle",
    "published": _PUBLISHED,
    "value": "value eventvalue revenue",
    "order": "order orderid ordernumber transactionid",
}
ITEM_NAMES = {
    "item": f"{_ITEM} id",
    "title": "title pagetitle name headline",
    "text": "text description summary body content",
    "image": "image imageurl thumbnail",
    "tags": "tags genres categories category keywords",
    "published": f"{_PUBLISHED} releasedate createdat date",
    "hidden": "hidden",
    "expires": "expires expiresat",
    "boost": "boost",
    "url": f"{URLS} producturl",
    "links": "links",
    "attributes": "attributes",
    "group": "group groupid itemgroupid",
    "language": "language lang locale",
    "available": "available instock availability",
    "price": "price regularprice",
    "sale_price": "saleprice",
    "currency": "currency",
    "brand": "brand",
    "category": "category",
    "cost": "cost",
    "stock": "stock stockquantity inventory",
}
_DESCRIBING = {"title", "text", "image", "tags", "hidden", "expires", "boost", "attributes"}
_STOCKTAKING = {"available", "price", "sale_price", "stock", "brand", "group", "links"}
_REVIEW = {"text", "body", "review", "reviewtext", "reviewbody", "content", "comment"}
# Where tracking tools nest an event's details.
_ENVELOPE = re.compile(r"((event_?)?(properties|props|params|data)|payload|context(\.page)?)\.")
_LOOKS_LIKE = {
    "rating": re.compile(
        "rating|stars|score|^overall$|^grade$|^vote$|^(event.?)?value$", re.IGNORECASE
    ),
    "time": re.compile(r"(?i:time|(?<!vali)(?<!up)date|^when$|[_ .](at|ts|on)$)|[a-z]At$"),
    "type": re.compile(
        r"(event|action|activity|interaction|behaviou?r).?(name|type|kind)?$|^(kind|verb)$",
        re.IGNORECASE,
    ),
}
_NAMES_SHOWN = 50


@dataclass(frozen=True)
class Layout:
    catalogue: bool
    names: dict[str, str]  # field -> its name in the file

    def cells(self, run: Run) -> Cells:
        columns: dict[str, Sequence[Any]] = {f: run.column(name) for f, name in self.names.items()}
        if days := columns.pop("date", None):
            columns["time"] = list(map(with_day, days, columns["time"], strict=False))
        if "url" in columns:  # a product with no SKU is known by its page
            pairs = zip(columns["item"], columns["url"], strict=True)
            columns["item"] = [url if item in NOTHING else item for item, url in pairs]
        if "text" in columns:
            columns["text"] = list(map(without_markup, columns["text"]))
        if "price" in columns and "currency" not in columns:
            columns["currency"] = list(map(currency_of, columns["price"]))
        return Cells(self.catalogue, columns, run.lines)


def find_layout(names: Sequence[str], options: ReadOptions) -> Layout:
    """What a file with these columns holds."""
    present = {plain(name): name for name in reversed(names)}
    events, items = _event_columns(present, options), _item_columns(present, options)
    # Taking events for a catalogue would list private pages, so any sign of events rules it out.
    signs = {events.get(field) for field in ("user", "rating", "seconds", "time", "order")}
    catalogue = options.catalogue or (
        _describes(items, names, options)
        and signs <= {None, items.get("published"), present.get("order")}
    )
    if "type" not in events and not options.event_type:  # these go with certain types only
        events = {field: name for field, name in events.items() if field not in ("value", "order")}
    found = items | attribute_columns(names, options) if catalogue else events
    needed = ["item"] if catalogue else ["user", "item"]
    check_columns(names, options, ITEM_NAMES if catalogue else EVENT_NAMES)
    if missing := [field for field in needed if field not in found]:
        other = "; for a list of items, pass --catalogue" if "item" in items else ""
        raise FileError(
            f"no {' or '.join(missing)} column among: {_listed(names)}. Name it with --column "
            f"{missing[0]}=NAME; for a file with no header, pass --header user,item,...{other}"
        )
    date = _match(present, {"date": "date day"}, options) if "time" in found else {}
    return Layout(catalogue, found if date.get("date") in found.values() else found | date)


def check_columns(names: Sequence[str], options: ReadOptions, fields: Collection[str]) -> None:
    """Refuse a file that lacks a column which the owner has named for one of these fields."""
    for field, name in options.columns.items():
        if name and field in fields and plain(name) not in map(plain, names):
            raise FileError(f"--column {field}={name}: no such column among: {_listed(names)}")


def attribute_columns(names: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """The columns that the owner has named as attributes, by field."""
    present = {plain(name): name for name in reversed(names)}
    for column in options.attributes.values():
        if plain(column) not in present:
            raise FileError(f"--attribute {column}: no such column among: {_listed(names)}")
    return {ATTRIBUTE + name: present[plain(each)] for name, each in options.attributes.items()}


def note_unused(
    report: FileReport, unused: Sequence[str], noun: str, lacks: Collection[str]
) -> None:
    """Name the columns that are left out, and above all one that may hold a missing field."""
    if unused := [name for name in unused if name not in ("", "-")]:
        report.note(f"{noun} not used: {', '.join(unused[:_NAMES_SHOWN])}")
    for field in sorted(_LOOKS_LIKE.keys() & lacks):
        if name := next(filter(_LOOKS_LIKE[field].search, unused), None):
            report.note(
                f"{shown(name)} looks like the events' {field}, and is left out: "
                f"to read it, pass --column {shown(f'{field}={name}')}"
            )
    if "type" in lacks and not set(EVENT_NAMES["order"].split()).isdisjoint(map(plain, unused)):
        report.note("these rows name an order and no type: for purchases, pass --type purchase")


def _describes(items: Mapping[str, str], names: Sequence[str], options: ReadOptions) -> bool:
    named = set(filter(None, names))
    if items.keys() & _DESCRIBING or options.attributes or len(named) == 1:
        return True
    # Sales have prices too, beside a date or a buyer.
    is_stocktaking = named <= set(items.values()) and "published" not in items
    is_linked = "url" in items and plain(items["item"]) == "sku"
    return is_linked or (is_stocktaking and bool(items.keys() & _STOCKTAKING))


def _event_columns(present: Mapping[str, str], options: ReadOptions) -> dict[str, str]:
    found = _match(present, EVENT_NAMES, options)
    if not found.keys() >= {"user", "item"}:
        nested = {
            plain(name[envelope.end() :]): name
            for name in present.values()
            if (envelope := _ENVELOPE.match(name))
        }
        found = _match(nested, EVENT_NAMES, options) | found
    # Beside a review's text, a title is its headline and says nothing of the item.
    if "rating" in found and _REVIEW & present.keys() and "title" not in options.columns:
        found.pop("title", None)
    return found


def _item_columns(present: Mapping[str, str], options: ReadOptions) -> dict[str, str]:
    found = _match(present, ITEM_NAMES, options)
    if "url" in found and found["url"] == found.setdefault("item", found["url"]):
        # Orders name a product by its SKU, and visits find it by its link.
        if "sku" in present and "item" not in options.columns:
            found["item"] = present["sku"]
        else:
            del found["url"]
    if "price" not in found and "sku" not in present:  # only a product has a category of its own
        found.pop("category", None)
    return found


def _match(
    present: Mapping[str, str], usual: Mapping[str, str], options: ReadOptions
) -> dict[str, str]:
    claimed = {plain(name) for name in options.columns.values()}
    found = {}
    for field, aliases in usual.items():
        if field in options.columns:
            wanted = [plain(options.columns[field])]
        else:
            wanted = [alias for alias in aliases.split() if alias not in claimed]
        if name := next((present[each] for each in wanted if each and each in present), None):
            found[field] = name
    return found


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:20]))
