"""Products and orders, as shops export them."""

import json

import pytest

from eigenlink.importers import FileError
from eigenlink.importers.formats.merchant_xml import is_merchant_feed
from tests.importers.test_websites import NOON, SITE

SHOPIFY = f"""\
Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Option1 Name,Option1 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Image Src,\
Variant Image,Cost per item,Status
tee,Tee,<p>Soft &amp; light</p><p>Cotton</p>,Acme,Shirts,"men, new",TRUE,Size,S,tee-s,shopify,3,\
deny,19.50,{SITE}/1.jpg,,7.25,active
tee,,,,,,,,L,tee-l,shopify,0,deny,21,,{SITE}/l.jpg,,
tee,,,,,,,,,,,,,,{SITE}/2.jpg,,,
jug,Jug,,,,,TRUE,Title,Default Title,,,0,deny,5,,,,draft
"""
WOO = f"""\
ID,Type,SKU,Name,Published,Description,In stock?,Sale price,Date sale price ends,Regular price,\
Categories,Images,Parent,Attribute 1 name,Attribute 1 value(s),Attribute 1 visible
2,variation,cap-red,,1,,0,8,,10,,,id:1,Colour,Red,
1,variable,cap,Cap,1,<b>Wool</b>\\n,1,,,,"Hats > Caps, Sale","{SITE}/1.jpg, {SITE}/2.jpg",,Colour,\
"Red, Blue",1
3,simple,,Jug,-1,,1,4,2020-01-31 23:59:59,"5,50",,,,Supplier,Bolt,0
"""
MERCHANT = {
    "id": "A1",
    "title": "Mug",
    "description": "Blue",
    "link": f"{SITE}/mug",
    "image_link": f"{SITE}/mug.jpg",
    "availability": "out of stock",
    "price": "1,299.00 USD",
    "sale_price": "999.00 USD",
    "sale_price_effective_date": "2020-01-01T13:00-0800/2099-01-01T13:00-0800",
    "product_type": "Home, Garden > Mugs",
    "item_group_id": "mugs",
    "size": "10",
    "cost_of_goods_sold": "3.00 USD",
    "expiration_date": "2099-01-01",
}
GOOGLE = 'xmlns:g="http://base.google.com/ns/1.0"'
ELEMENTS = "".join(f"<g:{k}>{v}</g:{k}>\n" for k, v in MERCHANT.items() if k != "link")
FEEDS = {
    "tsv": "\t".join(MERCHANT) + "\n" + "\t".join(MERCHANT.values()),
    "rss": f'<?xml version="1.0"?>\n<rss {GOOGLE}><channel><title>Shop</title><item>{ELEMENTS}'
    f"<link>{SITE}/mug</link><g:shipping><g:price>4 USD</g:price></g:shipping>"
    "</item></channel></rss>",
    "atom": f'<feed xmlns="http://www.w3.org/2005/Atom" {GOOGLE}><entry><id>tag:1</id>{ELEMENTS}'
    f'<link rel="edit" href="/x"/><link href="{SITE}/mug"/></entry></feed>',
}


def test_shopify_variants_inherit_from_their_product(write, read):
    items = read(write(SHOPIFY), base_url=SITE).by_id
    shared = {"title": "Tee", "text": "Soft & light Cotton", "tags": ["men", "new", "Shirts"]}
    shared |= {"url": f"{SITE}/products/tee", "group": "tee", "hidden": False}
    about = {"brand": "Acme", "category": "Shirts"}
    assert items.pop("tee-s") == shared | {
        "item": "tee-s",
        "image": f"{SITE}/1.jpg",
        "available": True,
        "attributes": about | {"price": 19.5, "size": "S", "_stock": 3, "_cost": 7.25},
    }
    assert items.pop("tee-l") == shared | {
        "item": "tee-l",
        "image": f"{SITE}/l.jpg",
        "available": False,
        "attributes": about | {"price": 21, "size": "L", "_stock": 0},
    }
    assert [(id, row["hidden"], row["available"]) for id, row in items.items()] == [
        ("jug", True, True)
    ]


@pytest.mark.parametrize(
    ("published", "hidden"), [("1.0", False), ("WAHR", False), ("-1.0", True), ("(1)", True)]
)
def test_only_a_plain_yes_is_published(published, hidden, write, read):
    assert read(write(WOO.replace("Jug,-1", f"Jug,{published}"))).by_id["3"]["hidden"] == hidden


def test_a_variant_that_sorting_has_parted_from_its_product_is_reported(write, read):
    reading = read(write(SHOPIFY + "tee,,,,,,,,XL,tee-xl,,,,21,,,,\n"))
    assert ("tee-xl" in reading.by_id, list(reading.skipped.values())) == (False, [[6]])


def test_woocommerce_variations_find_their_parent_anywhere(write, read):
    items = read(write(WOO), base_url=SITE).by_id
    assert items["cap-red"] == {
        "item": "cap-red",
        "title": "Cap",
        "text": "Wool",
        "image": f"{SITE}/1.jpg",
        "tags": ["Hats", "Caps", "Sale"],
        "hidden": False,
        "url": f"{SITE}/?p=1",
        "group": "cap",
        "available": False,
        "attributes": {"price": 8, "category": "Hats > Caps", "colour": "Red"},
    }
    assert (items["cap"]["group"], items["cap"]["attributes"]["price"]) == ("cap", 8)
    assert items["3"]["hidden"]
    assert items["3"]["attributes"] == {"price": 5.5, "_supplier": "Bolt"}


@pytest.mark.parametrize("form", FEEDS)
def test_a_merchant_feed(form, write, read):
    assert read(write(FEEDS[form], "download"), catalogue=True).items == [
        {
            "item": "A1",
            "title": "Mug",
            "text": "Blue",
            "image": f"{SITE}/mug.jpg",
            "tags": ["Home, Garden", "Mugs"],
            "expires": "2099-01-01",
            "url": f"{SITE}/mug",
            "group": "mugs",
            "available": False,
            "attributes": {
                "price": 999,
                "currency": "USD",
                "category": "Home, Garden > Mugs",
                "size": "10",
                "_cost": 3,
            },
        }
    ]


def test_only_a_feed_with_googles_elements_is_a_merchants(write, read):
    assert is_merchant_feed(FEEDS["rss"])
    assert not is_merchant_feed(f"<rss {GOOGLE}><channel><item><title>A post</title></item>")
    with pytest.raises(FileError, match="not well-formed"):
        read(write(FEEDS["rss"][:-20]))


def test_a_plain_catalogue_is_keyed_by_sku_and_keeps_unknown_columns_to_itself(write, read):
    path = write(
        "url;sku;name;description;price;stock;cost;colour;margin;code\n"
        "/mug;m;Mug;<p>Blue</p>;12,50 €;0;3;blue;0,4;007\n/cup;;Cup;a < b;ask;;;;;\n"
    )
    mug, cup = (reading := read(path, base_url=SITE)).items
    assert mug == {
        "item": "m",
        "title": "Mug",
        "text": "Blue",
        "url": f"{SITE}/mug",
        "available": False,
        "attributes": {"price": 12.5, "_stock": 0, "_cost": 3},
    }
    assert cup == {"item": f"{SITE}/cup", "title": "Cup", "text": "a < b", "url": f"{SITE}/cup"}
    assert "line 3: price 'ask' is not a number" in reading.notes
    named = {"colour": "Colour", "_margin": "margin", "code": "code"}
    assert read(path, attributes=named).items[0]["attributes"] == mug["attributes"] | {
        "colour": "blue",
        "_margin": 0.4,
        "code": "007",
    }
    with pytest.raises(FileError, match="--attribute size: no such column"):
        read(path, attributes={"size": "size"})


def test_json_rows_bring_what_the_api_takes(write, read):
    row = {"item": "m", "url": "/mug", "links": ["/cup"], "group": 7, "language": "de"}
    row |= {"available": False, "attributes": {"price": 3, "sizes": ["S"], "_cost": 1, "old": None}}
    reading = read(write(json.dumps(row) + '\n{"item": "x", "attributes": {"a": {"b": 1}}}'))
    assert (reading.items, list(reading.skipped.values())) == ([row], [[2]])


WHEN = "2026-01-13 12:00:00"
ORDERS = {
    "shopify": "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem price,"
    "Lineitem sku,Lineitem discount\n"
    "1,Ann@example.org,paid,2026-01-13 08:00:00 -0400,2,5.00,mug,1\n"
    "1,,,,1,4.50,cup,0\n2,bo@example.org,refunded,2026-01-13,1,1,mug,0\n2,,,,1,1,cup,0\n",
    "a row for each line": "Order Number,Order Status,Order Date,Email (Billing),SKU,Item Name,"
    f"Quantity,Item Cost\n1,Completed,{WHEN},ann@example.org,mug,Mug,2,4.5\n"
    f"1,Completed,{WHEN},ann@example.org,cup,Cup,1,4.5\n2,wc-failed,{WHEN},b@example.org,x,X,1,1\n",
    "numbered columns": "order_id,order_date,customer_id,billing_email,Product Item 1 SKU,"
    "Product Item 1 Total,Product Item 2 SKU,Product Item 2 Total,Product Item 3 SKU\n"
    f"1,{WHEN},0,ann@example.org,mug,9,cup,4.5,\n",
    "packed cells": "order_id,order_date,customer_email,line_item_1,line_item_2\n"
    f"1,{WHEN},ann@example.org,name:Mug|product_id:7|sku:mug|total:9,name:Cup|sku:cup|total:4.5\n",
    "one packed cell": "order_id,date,billing_email,line_items\n"
    f"1,{WHEN},ann@example.org,id:1|name:A &amp; B|sku:mug|total:9;id:2|sku:cup|total:4.5\n",
    "json": json.dumps(
        {"id": 1, "date_created_gmt": WHEN, "billing": {"email": "ann@example.org"}}
        | {"line_items": [{"sku": "mug", "total": "9"}, {"sku": "cup", "total": "4.5"}]}
    ),
    "any shop": f"order,email,sku,price,date\n1,ann@example.org,mug,$9,{WHEN}\n"
    f"1,ann@example.org,cup,$4.50,{WHEN}\n",
}


@pytest.mark.parametrize("shape", ORDERS)
def test_orders_are_purchases_by_a_hash_of_the_address(shape, write, read):
    (buyer, *_), *_ = read(write("email,item\nann@example.org,x")).events
    reading = read(path := write(ORDERS[shape]))
    assert reading.events == [
        (buyer, "mug", "purchase", 9, NOON),
        (buyer, "cup", "purchase", 4.5, NOON),
    ]
    assert (reading.orders, reading.items) == (["1", "1"], [])
    assert "@" not in buyer
    assert read(path, secret=b"another").events[0][0] != buyer
