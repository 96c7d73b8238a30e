"""Which of a file's columns are which fields, and whether its rows are events or a catalogue."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from eigenlink.domain.ids import shown
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError

# The usual names, best first. Letter case, spaces and punctuation don't count.
_ITEM = (
    "item itemid movieid productid articleid contentid postid bookid pageid linkid url pageurl "
    "pagelocation pagepath path uri link permalink page movie product article sku isbn asin"
)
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
    "value": "value",
    "order": "order orderid",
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
}


@dataclass(frozen=True)
class Layout:
    catalogue: bool
    names: dict[str, str]  # field -> its name in the file
    date: str | None = None  # a column of days, where `time` may hold just the time of day

    def unused(self, names: Iterable[str]) -> list[str]:
        used = (*self.names.values(), self.date, "", "-")
        return [name for name in names if name not in used]


def find_layout(names: Sequence[str], options: ReadOptions) -> Layout:
    """What a file with these columns holds."""
    if unknown := set(options.columns) - set(fields := EVENT_NAMES | ITEM_NAMES):
        raise FileError(f"--column {min(unknown)}=: the fields are {', '.join(fields)}")
    events, items = _match(names, EVENT_NAMES, options), _match(names, ITEM_NAMES, options)
    # Taking events for a catalogue would list private pages, so any sign of events rules it out.
    signs = {events.get(field) for field in ("user", "rating", "seconds", "time")}
    describes = len(items) > 1 + ("published" in items) or len(list(filter(None, names))) == 1
    catalogue = options.catalogue or (
        describes and "user" not in events and signs <= {None, items.get("published")}
    )
    found = items if catalogue else events
    needed = ["item"] if catalogue else ["user", "item"]
    listed = ", ".join(map(shown, names[:20]))
    for field, name in options.columns.items():
        if name and field in (ITEM_NAMES if catalogue else EVENT_NAMES) and field not in found:
            raise FileError(f"--column {field}={name}: no such column among: {listed}")
    if missing := [field for field in needed if field not in found]:
        other = "; for a list of items, pass --catalogue" if "item" in items else ""
        raise FileError(
            f"no {' or '.join(missing)} column among: {listed}. Name it with --column "
            f"{missing[0]}=NAME; for a file with no header, pass --header user,item,...{other}"
        )
    date = _match(names, {"date": "date day"}, options).get("date") if "time" in found else None
    return Layout(catalogue, found, None if date in found.values() else date)


def _match(names: Sequence[str], usual: Mapping[str, str], options: ReadOptions) -> dict[str, str]:
    present = {_plain(name): name for name in reversed(names)}
    claimed = {_plain(name) for name in options.columns.values()}
    found = {}
    for field, aliases in usual.items():
        if field in options.columns:
            wanted = [_plain(options.columns[field])]
        else:
            wanted = [alias for alias in aliases.split() if alias not in claimed]
        if name := next((present[each] for each in wanted if each and each in present), None):
            found[field] = name
    return found


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
