"""Which of the site's types each row of a file is, and which of its cells count for that type."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from eigenlink.importers.cells import Cells
from eigenlink.importers.report import FileReport
from eigenlink.importers.runs import NOTHING, plain

_VISITS = ("view", "pageview", "page_view", "click")  # as other tools call them
_OTHER_NAMES = {
    "visit": "page pageview pageviewed viewitem viewproduct productview productviewed "
    "viewedproduct viewcontent detailpageview",
    "cart": "addtocart addedtocart addcart cartadd addtobasket addtobag basket productadded "
    "productaddedtocart",
    "purchase": "order ordered transaction buy bought purchased sale ordercompleted completedorder "
    "orderplaced placedorder orderedproduct checkoutcompleted purchasecomplete ecommercepurchase",
}
USUAL_TYPES = {name: type for type, names in _OTHER_NAMES.items() for name in names.split()}


def with_types(cells: Cells, types: Sequence[str], usual: str | None, report: FileReport) -> Cells:
    """These events with the site's names for their types. `usual` is for rows that name none."""
    columns, blank = dict(cells.columns), [None] * len(cells.lines)
    known = USUAL_TYPES | {plain(name): name for name in types}

    @cache
    def site_type(name: str) -> str:
        if name in types:
            return name
        return "visit" if name.lower() in _VISITS else known.get(plain(name), name.lower())

    if usual or "type" in columns:
        named = (usual if name in ("", None) else name for name in columns.get("type", blank))
        columns["type"] = [site_type(name) if type(name) is str else name for name in named]
    kinds = columns.get("type", blank)

    def only(kind: str, column: Sequence[Any]) -> list[Any]:
        return [cell if each == kind else None for each, cell in zip(kinds, column, strict=True)]

    # A value is a rating, a time on the page or a purchase's worth. On other rows it means nothing.
    values, orders = columns.pop("value", None), columns.pop("order", None)
    for kind, field in (("rating", "rating"), ("dwell", "seconds"), ("purchase", "value")):
        if values and field not in columns and kind in kinds:
            columns[field] = only(kind, values)
    if orders and "purchase" in kinds:
        columns["order"] = only("purchase", orders)
    if "seconds" in columns:
        stays = zip(kinds, columns["seconds"], strict=True)
        columns["type"] = [kind or (None if stay in NOTHING else "dwell") for kind, stay in stays]
    return replace(cells, columns=columns)
