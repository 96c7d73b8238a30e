"""Finding an item, and one item: its neighbours, why it is withheld, hiding and boosting."""

from contextlib import suppress

import msgspec
from flask import redirect, request
from werkzeug import Response

from eigenlink.errors import InvalidError, NotFoundError
from eigenlink.ids import item_id
from eigenlink.items import ItemChange
from eigenlink.lists import kinds
from eigenlink.lists.queries import SimilarQuery
from eigenlink.site import listing
from eigenlink.site.inspecting import adjust_item, find_items
from eigenlink_service.dashboard.pages import Visit, done, url

ROWS = 50


def items(visit: Visit) -> Response:
    words, withheld = request.args.get("q", "").strip(), "withheld" in request.args
    if "://" in words:
        with suppress(InvalidError, NotFoundError):  # then it may be part of an address
            return redirect(url("item", item=listing.read_item(visit.site, item_id(words)).item))
    found = find_items(visit.site, ROWS, words, withheld)
    return visit.page("items", found=found, words=words, withheld=withheld, most=ROWS)


def item(visit: Visit) -> Response:
    found = _asked(visit)
    return visit.page(
        "item", item=found, links=kinds.similar(visit.site, SimilarQuery(item=found.item))
    )


def adjust(visit: Visit) -> Response:
    id = _asked(visit).item
    fields = {name: request.form[name] for name in ("hidden", "boost") if name in request.form}
    try:
        change = msgspec.convert({"item": id} | fields, ItemChange, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidError(str(error)) from None
    adjust_item(visit.site, change)
    return done("item", "saved", item=id)


def list_item(visit: Visit) -> Response:
    id = _asked(visit).item
    listing.put_items(visit.site, [ItemChange(id)])
    return done("item", "saved", item=id)


def _asked(visit: Visit) -> listing.Item:
    """The id is in the query even of a form, whose fields would not keep its line breaks."""
    return listing.read_item(visit.site, item_id(request.args.get("item", "")))
