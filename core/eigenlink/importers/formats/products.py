"""Shops' products. Each variant is an item, in a group with the others."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

from eigenlink.importers.cells import FLAGS
from eigenlink.importers.columns import EVENT_NAMES
from eigenlink.importers.commerce import ATTRIBUTE, currency_of
from eigenlink.importers.formats.format import Format, Rows, Setting, code_of, text_of
from eigenlink.importers.html.text import plain_text
from eigenlink.importers.runs import Record, plain

_PRICES = ("price", "sale_price", "sale_starts", "sale_ends")
_AS_THEY_ARE = ("url", "group", "available", "expires", "language", "brand", "cost", "stock")
_INHERITED = ("title", "summary", "text", "image", "tags", "category", "brand", "url")
_FEED_ATTRIBUTES = ("color", "size", "material", "pattern", "gender", "age_group", "condition")
_SHOPIFY_OPTIONS, _WOO_OPTIONS = range(1, 4), range(1, 21)
_COMMA = re.compile(r"(?<!\\),")  # WooCommerce writes a comma within a value as \,


def _item(row: Record, attributes: Record) -> Record:
    """What all shops share."""
    categories = _listed(row, "category")
    levels = [level.strip() for category in categories for level in category.split(">")]
    html = f"{text_of(row, 'summary')} {text_of(row, 'text')}"
    kept = (*_PRICES, *_AS_THEY_ARE, "hidden")
    return {
        "item": row.get("item"),
        "title": row.get("title") and text_of(row, "title"),
        "text": plain_text(html),
        "image": re.split(r",\s*(?=https?://)", text_of(row, "image"))[0],
        "tags": list(dict.fromkeys(filter(None, _listed(row, "tags") + levels))) or None,
        "category": categories[0] if categories else None,
        "currency": currency_of(row.get("price")),
        "attributes": attributes or None,
        **{field: row[field] for field in row if field in kept or field.startswith(ATTRIBUTE)},
    }


def _listed(row: Record, field: str) -> list[str]:
    parts = (part.strip().replace("\\,", ",") for part in _COMMA.split(text_of(row, field)))
    return list(filter(None, parts))


def _inheriting(row: Record, parent: Record, fields: Iterable[str]) -> Record:
    return row | {field: parent.get(field) for field in fields if row.get(field) is None}


def _options(row: Record, numbers: range) -> Record:
    """What tells variants apart, such as their size. What the shop doesn't show stays private."""
    options: Record = {}
    for number in numbers:
        label = unicodedata.normalize("NFKC", _word(row, f"option{number}"))
        name = re.sub(r"[\W_]+", "_", label).strip("_")
        if name and name != "price" and (values := _listed(row, f"choice{number}")):
            prefix = "" if _is_shown(row, f"shown{number}") else "_"
            options[prefix + name] = values if len(values) > 1 else values[0]
    return options


def _word(row: Record, field: str) -> str:
    return code_of(row, field).lower()


def _is_shown(row: Record, field: str) -> bool:
    """Shops have many codes for what is withheld, so only a plain yes, or no word, counts."""
    return FLAGS.get(_word(row, field) or "yes", False)


def _shopify(rows: Rows, setting: Setting) -> Rows:
    """A product's first row describes it. The others add a variant, or only an image."""
    if not setting.options.base_url:
        setting.report.note("the links are paths: to join visits to products, pass --base-url")
    names = [f"option{number}" for number in _SHOPIFY_OPTIONS]
    for handle, group in groupby(rows, lambda numbered: text_of(numbered[1], "handle")):
        (line, parent), *others = group
        if parent.get("title") is None:  # nothing would say whether it is a draft
            for number in (line, *(number for number, _ in others)):
                setting.report.skip(number, "not below its product's first row: export it again")
            continue
        variants = [(line, parent)]
        variants += [(n, r) for n, r in others if any(map(r.get, ("item", "price", "choice1")))]
        is_draft = _word(parent, "status") in ("draft", "archived", "unlisted")
        hidden = is_draft or not _is_shown(parent, "published")
        for line, own in variants:
            row = _inheriting(own, parent, [*_INHERITED, *names, *filter(_is_named, parent)])
            options = _options(row, _SHOPIFY_OPTIONS)
            if options.get("title") == "Default Title":
                del options["title"]
            choices = (text_of(row, f"choice{number}") for number in _SHOPIFY_OPTIONS)
            id = "/".join([handle, *filter(None, choices)]) if len(variants) > 1 else handle
            is_counted = row.get("tracker", True) and _word(row, "policy") != "continue"
            row |= {
                "item": row.get("item") or id,
                "url": handle and f"/products/{handle}",
                "image": row.get("own_image") or parent.get("image"),
                "group": handle if len(variants) > 1 else None,
                "hidden": hidden,
                "available": None if is_counted else True,  # or else the stock says
            }
            yield line, _item(row, options)


def _is_named(field: str) -> bool:
    return field.startswith(ATTRIBUTE)


def _woocommerce(rows: Rows, setting: Setting) -> Rows:
    """Variations may stand anywhere, so they and their parents wait for the end of the file."""
    parents: dict[str, Record] = {}  # by the names that variations know them by
    waiting = []
    for line, row in rows:
        id, kind = code_of(row, "id"), _word(row, "kind")
        row["hidden"] = not _is_shown(row, "published") or _word(row, "visibility") == "hidden"
        row["item"] = text_of(row, "item") or id
        for field in ("summary", "text"):
            row[field] = text_of(row, field).replace("\\n", " ") or None
        if not row.get("url") and not row.get("parent") and id:
            row["url"] = f"/?p={id}"
            setting.report.note(
                "this export has no permalinks, so each link is /?p=ID, which WordPress redirects. "
                "To join visits to products, add a column of them called url"
            )
        if "variable" in kind:
            row["group"] = row["item"]
            parents[row["item"]] = parents[f"id:{id}"] = row
        if "variable" in kind or row.get("parent"):
            waiting.append((line, row))
        else:
            yield line, _item(row, _options(row, _WOO_OPTIONS))
    for _, row in waiting:
        if parent := parents.get(name := text_of(row, "parent")):
            shown = (f"shown{number}" for number in _WOO_OPTIONS)
            row |= _inheriting(row, parent, [*_INHERITED, *shown, *filter(_is_named, parent)])
            row |= {"group": parent["item"], "hidden": row["hidden"] or parent["hidden"]}
            if parent.get("price") is None and not row["hidden"]:  # a parent has none of its own
                parent |= {field: row.get(field) for field in _PRICES}
        elif name:
            row["group"] = name.removeprefix("id:")
    yield from ((line, _item(row, _options(row, _WOO_OPTIONS))) for line, row in waiting)


def _merchant(rows: Rows, setting: Setting) -> Rows:
    for line, row in rows:
        row["sale_starts"], _, row["sale_ends"] = map(
            str.strip, text_of(row, "sale_dates").partition("/")
        )
        row["category"] = text_of(row, "category").replace(",", "\\,")  # as in Food, Beverages
        yield line, _item(row, {name: row[name] for name in _FEED_ATTRIBUTES if row.get(name)})


SHOPIFY = Format(
    "Shopify products",
    "handle|urlhandle title bodyhtml|variantsku|variantprice|imagesrc|option1value|productimageurl",
    {
        "handle": "handle urlhandle",
        "item": "variantsku sku",
        "title": "title",
        "text": "bodyhtml description",
        "image": "imagesrc productimageurl",
        "own_image": "variantimage variantimageurl",
        "tags": "tags",
        "category": "type customproducttype productcategory",
        "brand": "vendor",
        "published": "published publishedononlinestore",
        "status": "status",
        "price": "variantprice price",
        "cost": "costperitem",
        "stock": "variantinventoryqty inventoryquantity",
        "tracker": "variantinventorytracker inventorytracker",
        "policy": "variantinventorypolicy continuesellingwhenoutofstock",
        **{f"option{n}": f"option{n}name" for n in _SHOPIFY_OPTIONS},
        **{f"choice{n}": f"option{n}value" for n in _SHOPIFY_OPTIONS},
    },
    _shopify,
    catalogue=True,
)
WOOCOMMERCE = Format(
    "WooCommerce products",
    "type sku name published|visibilityincatalog|visibilityincatalogue "
    "images|regularprice|shortdescription|instock",
    {
        "id": "id",
        "item": "sku",
        "kind": "type",
        "parent": "parent",
        "title": "name",
        "summary": "shortdescription",
        "text": "description",
        "image": "images",
        "url": "url permalink producturl",
        "tags": "tags",
        "category": "categories",
        "brand": "brands brand",
        "published": "published",
        "visibility": "visibilityincatalog visibilityincatalogue",
        "price": "regularprice price",
        "sale_price": "saleprice",
        "sale_starts": "datesalepricestarts",
        "sale_ends": "datesalepriceends",
        "cost": "costofgoods metawccogcost",
        "stock": "stock",
        "available": "instock",
        **{f"option{n}": f"attribute{n}name" for n in _WOO_OPTIONS},
        **{f"choice{n}": f"attribute{n}values" for n in _WOO_OPTIONS},
        **{f"shown{n}": f"attribute{n}visible" for n in _WOO_OPTIONS},
    },
    _woocommerce,
    catalogue=True,
)
MERCHANT = Format(
    "Google Merchant feed",
    "id link imagelink|availability|itemgroupid|googleproductcategory",
    {
        "item": "id",
        "title": "title",
        "text": "description summary content",
        "url": "link",
        "image": "imagelink",
        "category": "producttype googleproductcategory",
        "brand": "brand",
        "group": "itemgroupid",
        "language": "contentlanguage",
        "available": "availability",
        "expires": "expirationdate",
        "price": "price",
        "sale_price": "saleprice",
        "sale_dates": "salepriceeffectivedate",
        "cost": "costofgoodssold",
        "stock": "quantity",
        **{name: plain(name) for name in _FEED_ATTRIBUTES},
    },
    _merchant,
    catalogue=True,
    unless=EVENT_NAMES["user"],
)
FORMATS = (SHOPIFY, WOOCOMMERCE, MERCHANT)
