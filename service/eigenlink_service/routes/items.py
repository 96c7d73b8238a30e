"""The catalogue."""

from typing import Annotated

import msgspec
from msgspec import Meta

from eigenlink.domain.ids import item_id
from eigenlink.domain.items import ItemChange
from eigenlink.domain.queries import Id
from eigenlink.domain.rows import MAX_ROWS, RowDecoder
from eigenlink.operations import edit_items
from eigenlink.operations.read_items import Item, page_of_items, read_item
from eigenlink_service.http.call import Call
from eigenlink_service.http.endpoint import Routes
from eigenlink_service.http.inputs import parsed
from eigenlink_service.http.problems import NoGoodRowError
from eigenlink_service.routes.events import Accepted

api = Routes()
ItemChanges = ItemChange | Annotated[list[ItemChange], Meta(min_length=1, max_length=MAX_ROWS)]
_decode = RowDecoder(ItemChange, "items").decode


class ItemsQuery(msgspec.Struct, forbid_unknown_fields=True):
    item: Annotated[Id | None, Meta(description="One item. Without it, a page of all.")] = None
    n: Annotated[int, Meta(ge=1, le=1000)] = 100
    cursor: Annotated[
        Annotated[str, Meta(pattern="^[0-9]{1,10}$")] | None,
        Meta(description="An earlier answer's `next`."),
    ] = None


class ItemsPage(msgspec.Struct):
    items: list[Item]
    next: str | None


class OneItem(msgspec.Struct, forbid_unknown_fields=True):
    item: Id


@api.route("PUT", "/v1/items", body=ItemChanges)
def put_items(call: Call, body: bytes) -> Accepted:
    """List items, or change them.

    Fields left out stay, and null clears one. A listed item is shown from the next read on,
    whatever `min_visitors` and `exclude_patterns` say. A row with only `hidden` doesn't list an
    item that the site already knows.
    """
    changes = parsed(_decode, body)
    rejected = edit_items.put_items(call.site, changes)
    if len(rejected) == len(changes):
        raise NoGoodRowError("item", rejected)
    return Accepted(len(changes) - len(rejected), rejected)


@api.route("GET POST", "/v1/items")
def get_items(call: Call, query: ItemsQuery) -> Item | ItemsPage:
    """Read one item, with why it is withheld if it is, or page through all."""
    call.site.refresh()
    if query.item is not None:
        return read_item(call.site, item_id(query.item))
    items, rest = page_of_items(call.site, int(query.cursor or 0), query.n)
    return ItemsPage(items, None if rest is None else str(rest))


@api.route("DELETE", "/v1/items")
def delete_item(call: Call, query: OneItem) -> OneItem:
    """Delete an item. It stays gone, whatever events come, until it is listed again."""
    edit_items.delete_item(call.site, item_id(query.item))
    return query
