"""Shops' orders, as purchases: one for each line of an order."""

import re
from dataclasses import replace

from eigenlink.importers.columns import EVENT_NAMES
from eigenlink.importers.formats.format import Format, Rows, Setting, code_of, text_of
from eigenlink.importers.runs import Record, plain

_ORDER = "ordernumber orderid orderno order incrementid"
_EMAIL = "email customeremail billingemail emailbilling billingemailaddress buyeremail"
_SKU = "lineitemsku lineitemssku productitemsku itemsku variantsku productsku sku"
_PRODUCT = (
    "variationid lineitemsvariationid itemproductid lineitemsproductid productitemid productid"
)
_FIELDS = {
    "order": f"{_ORDER} number id",
    "user": "customerid customeruser customeruserid userid",
    "email": _EMAIL,
    "time": "createdat orderdate datecreatedgmt datecreated date paidat paiddate saledate",
    "status": "financialstatus orderstatus status",
    "cancelled": "cancelledat",
    "item": _SKU,
    "variation": "variationid lineitemsvariationid",
    "product": "itemproductid lineitemsproductid productitemid productid itemid",
    "packed": "lineitem lineitems",
    "value": "lineitemtotal lineitemstotal productitemtotal itemtotal linetotal orderlinetotal",
    "unit_price": "lineitemprice lineitemsprice itemcost itemprice unitprice productprice price",
    "quantity": "lineitemquantity lineitemsquantity productitemquantity itemquantity "
    "quantityrefund quantity qty",
    "discount": "lineitemdiscount",
}
_OF_THE_ORDER = ("user", "email", "time", "status", "cancelled")
_NO_SALE = re.compile(r"(wc)?(cancell?ed|refunded|voided|failed|expired|trash|(checkout)?draft)")
_PACKED = {"sku": "item", "variation_id": "variation", "product_id": "product", "total": "value"}


def _purchases(rows: Rows, setting: Setting) -> Rows:
    first: Record = {}
    for line, row in rows:
        # Only the first line of an order need say who placed it, and how it ended.
        if row.get("order") != first.get("order") or row.get("order") is None:
            first = row
        row |= {field: first.get(field) for field in _OF_THE_ORDER if row.get(field) is None}
        if row["cancelled"] or _NO_SALE.fullmatch(plain(text_of(row, "status"))):
            setting.report.skip(line, "an order that was cancelled, refunded or never paid")
            continue
        order = code_of(row, "order")
        buyer = _first_id(row, "user", "email") or (order and f"guest-{order}")
        shared = {"user": setting.pseudonyms.of_user(buyer), "type": "purchase", "order": order}
        for entry in _unpacked(row):
            if item := text_of(entry, "item") or _first_id(entry, "variation", "product"):
                kept = ("time", "value", "unit_price", "quantity", "discount")
                yield line, {**shared, "item": item, **{f: entry[f] for f in kept if f in entry}}
            else:
                setting.report.skip(line, "a line with no SKU: give its product one in the shop")


def _first_id(row: Record, *fields: str) -> str:
    """WooCommerce writes 0 for a guest, and for a product that is no variation."""
    return next((id for field in fields if (id := code_of(row, field)) not in ("", "0")), "")


def _unpacked(row: Record) -> list[Record]:
    """The lines that WooCommerce's plugins write in one cell, as in name:Mug|sku:m;name:Cup|…"""
    if row.get("item") or not (packed := text_of(row, "packed")):
        return [row]
    lines = (re.findall(r"(?:^|\|)(\w+):([^|]*)", x) for x in re.split(";(?=id:|name:)", packed))
    return [
        row | {_PACKED[key]: cell.strip() for key, cell in pairs if key in _PACKED}
        for pairs in lines
    ]


def _either(*names: str) -> str:
    return "|".join(" ".join(names).split())


_ANY_ITEM = _either(_SKU, _PRODUCT, _FIELDS["packed"])
ANY_SHOP = Format(
    "orders",
    f"{_either(_ORDER)} {_ANY_ITEM}",
    _FIELDS,
    _purchases,
    lists="lineitems lineitem productitem",
    unless=f"{EVENT_NAMES['type']} eventname {EVENT_NAMES['rating']}",
)
FORMATS = (
    replace(
        ANY_SHOP,
        name="Shopify orders",
        marks="name lineitemsku|lineitemname",
        fields=_FIELDS | {"order": "name"},
    ),
    replace(
        ANY_SHOP,
        name="WooCommerce orders",
        marks=f"{_either(_ORDER, 'id')} billingemail|emailbilling|billingemailaddress {_ANY_ITEM}",
    ),
    replace(ANY_SHOP, marks=f"{ANY_SHOP.marks} orderdate"),
)
