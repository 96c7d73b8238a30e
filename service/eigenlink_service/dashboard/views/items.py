"""Finding an item, and one item: its neighbours, why it is withheld, hiding and boosting."""

from contextlib import suppress
from urllib.parse import quote

import msgspec
from flask import redirect, request
from werkzeug import Response

from eigenlink.catalogue.eligibility import reasons
from eigenlink.domain.ids import item_id
from eigenlink.domain.items import ItemChange
from eigenlink.domain.queries import SimilarQuery
from eigenlink.errors import InvalidError, NotFoundError
from eigenlink.operations import edit_items
from eigenlink.operations.read_items import Item, find_items, read_item
from eigenlink.operations.recommend import answer_query
from eigenlink_service.dashboard.pages import Visit, done, url
from eigenlink_service.dashboard.wording import trimmed

ROWS = 50
_ADJUSTED = "hidden", "boost"


def items(visit: Visit) -> Response:
    site, words, withheld = (
        visit.site,
        trimmed(request.args.get("q", "")),
        "withheld" in request.args,
    )
    if "://" in words:
        with suppress(InvalidError, NotFoundError):  # then it may be part of an address
            return redirect(url("item", item=read_item(site, item_id(words)).item))
    found = find_items(site, ROWS, words, withheld)
    if not (found or words.isascii()):  # an address holds such letters percent-encoded
        found = find_items(site, ROWS, quote(words, safe=" /:?=&"), withheld)
    return visit.page("items", found=found, words=words, withheld=withheld, most=ROWS)


def item(visit: Visit) -> Response:
    site, found = visit.site, _asked(visit)
    return visit.page(
        "item",
        item=found,
        reasons=list(reasons(site, int(site.catalogue.numbers([found.item])[0]))),
        pattern=site.catalogue.rules.patterns.first_match(found.item),
        links=answer_query(site, SimilarQuery(item=found.item)),
    )


def adjust(visit: Visit) -> Response:
    id = _asked(visit).item
    fields = {name: trimmed(text) for name, text in request.form.items() if name in _ADJUSTED}
    try:
        change = msgspec.convert({"item": id} | fields, ItemChange, strict=False)
    except msgspec.ValidationError:
        raise InvalidError("a boost is a number from 0 to 1,000,000, such as 2 or 0.5") from None
    visit.once(lambda: edit_items.adjust_item(visit.site, change))
    return done("item", "saved", item=id)


def list_item(visit: Visit) -> Response:
    id = _asked(visit).item
    visit.once(lambda: edit_items.put_items(visit.site, [ItemChange(id)]))
    return done("item", "saved", item=id)


def unlist_item(visit: Visit) -> Response:
    id = item_id(request.args.get("item", ""))
    visit.once(lambda: edit_items.unlist_item(visit.site, id))
    return done("items", "unlisted")


def _asked(visit: Visit) -> Item:
    """The id is in the query even of a form, whose fields would not keep its line breaks."""
    typed = request.args.get("item", "")
    with suppress(InvalidError, NotFoundError):
        return read_item(visit.site, item_id(typed))
    return read_item(visit.site, item_id(trimmed(typed)))
