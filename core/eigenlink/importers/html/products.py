"""The product that a page sells, with its variants, from its structured data."""

import re
from typing import Any, NamedTuple

from eigenlink.importers.html.structured import Thing, parts, text, types_of

MOST_VARIANTS = 250
_SOLD_OUT = {"outofstock", "soldout", "discontinued", "oos"}
_PRICE = re.compile(r"(\d[\d.,'\s]*?)(?:[.,](\d{1,2}))?(?![\d.,])")
_DESCRIPTIVE = "brand", "category", "color", "size", "material"


class Variant(NamedTuple):
    sku: str  # empty if the page gives none
    attributes: dict[str, Any]
    available: bool


class Product(NamedTuple):
    thing: Thing
    group: str  # the id that the page gives to all of its variants, if any
    variants: list[Variant]


def product_in(things: list[Thing], title: str) -> Product | None:
    """A page that describes several products, as a category does, sells only one that it names."""
    products = [each for each in things if types_of(each) & {"Product", "ProductGroup"}]
    products = [each for each in products if each.keys() & {"offers", "sku", "hasVariant"}]
    if len({text(each, "name") for each in products}) > 1:
        named = (each for each in products if text(each, "name").casefold() in title.casefold())
        products = sorted(named, key=lambda each: -len(text(each, "name")))
    if not products:
        return None
    product = max(products[:2], key=lambda each: "hasVariant" in each)
    variants = [
        variant
        for member in parts(product, "hasVariant") or [product]
        for variant in _variants(product | {"sku": None} | member)
    ]
    distinct = list({variant.sku: variant for variant in variants}.values())[:MOST_VARIANTS]
    group = text(product, "productGroupID") or text(product, "inProductGroupWithID")
    return Product(product, group, distinct)


def _variants(product: Thing) -> list[Variant]:
    """One for each SKU that is offered. Of several offers for one, the cheapest in stock stands."""
    outer = parts(product, "offers")
    offers = [inner for offer in outer for inner in parts(offer, "offers") or [offer]] or [{}]
    described = {name: text(product, name)[:200] for name in _DESCRIPTIVE if text(product, name)}
    variants = [
        Variant(
            text(offer, "sku") or text(product, "sku"),
            described | _price_of(offer),
            re.sub(r".*/|[\W_]", "", text(offer, "availability", "@id").lower()) not in _SOLD_OUT,
        )
        for offer in offers
    ]
    if len({variant.sku for variant in variants}) > 1:
        return variants
    return [min(variants, key=lambda v: (not v.available, v.attributes.get("price", 0)))]


def _price_of(offer: Thing) -> dict[str, Any]:
    # A specification with a `priceType` gives an earlier or a recommended price.
    current = (each for each in parts(offer, "priceSpecification") if "priceType" not in each)
    for terms in (offer, *current):
        if (price := _number(text(terms, "price") or text(terms, "lowPrice"))) is not None:
            currency = text(terms, "priceCurrency") or text(offer, "priceCurrency")
            return {"price": price} | ({"currency": currency[:10]} if currency else {})
    return {}


def _number(price: str) -> float | None:
    """schema.org asks for 1299.50, but pages also write 1,299.50 and 1.299,50 €."""
    if re.fullmatch(r"\d{1,15}(\.\d+)?", price):
        return float(price)
    if not (found := _PRICE.search(price[:18])):
        return None
    return float(f"{''.join(filter(str.isdecimal, found[1]))[:15]}.{found[2] or 0}")
