"""Events as analytics tools export them, and what a row's type does to its other cells."""

import json

import pytest

from eigenlink.importers import FileError
from tests.importers.test_websites import NOON, SITE

ISO, PAGE = "2026-01-13T12:00:00Z", f"{SITE}/a"


def lines(*objects):
    return "\n".join(map(json.dumps, objects))


VIEWS = {
    "ga4": "event_timestamp,event_name,user_id,user_pseudo_id,page_location\n"
    f"{NOON}000000,page_view,,u,{PAGE}\n{NOON}000000,click,,u,{PAGE}",
    "ga4 nested": lines(
        {"event_timestamp": NOON * 10**6, "event_name": "page_view", "user_pseudo_id": "u"}
        | {"event_params": [{"key": "page_location", "value": {"string_value": PAGE}}], "items": []}
    ),
    "umami": "session_id,hostname,url_path,url_query,event_type,event_name,created_at\n"
    f"u,example.org,/a,,1,,{ISO}\nu,example.org,/a,,2,signup,{ISO}",
    "plausible": f"timestamp,name,user_id,hostname,pathname\n{ISO},pageview,u,example.org,/a",
    "matomo": "idVisit,visitorId,type (actionDetails 0),url (actionDetails 0),"
    "timestamp (actionDetails 0),type (actionDetails 1),url (actionDetails 1)\n"
    f"1,u,action,{PAGE},{NOON},outlink,https://other.example/",
    "matomo json": lines(
        {"visitorId": "u", "actionDetails": [{"type": "action", "url": PAGE, "timestamp": NOON}]}
    ),
    "segment": lines(
        {"type": "page", "anonymousId": "u", "timestamp": ISO, "properties": {"url": PAGE}},
        {"type": "identify", "anonymousId": "u", "timestamp": ISO},
    ),
    "posthog": lines(
        {"event": "$pageview", "distinct_id": "u", "timestamp": ISO}
        | {"properties": {"$current_url": PAGE}}
    ),
    "snowplow": f"domain_userid,event,page_url,derived_tstamp\nu,page_view,{PAGE},{ISO}",
    "nested": lines({"user": {"id": "u"}, "ts": NOON * 10**9, "properties": {"url": PAGE}}),
}


@pytest.mark.parametrize("tool", VIEWS)
def test_a_page_view(tool, write, read):
    assert read(write(VIEWS[tool])).events == [("u", PAGE, "visit", 0, NOON)]


def test_a_completed_order_is_a_purchase_of_each_product_and_never_of_the_page(write, read):
    order = {"event": "Order Completed", "userId": "u", "context": {"page": {"url": PAGE}}}
    products = [{"sku": "mug", "price": 4, "quantity": 2}, {"product_id": 7, "price": 1}]
    added = order | {"event": "Product Added", "properties": {"sku": "mug", "price": 4}}
    reading = read(
        write(lines(order | {"properties": {"order_id": "o", "products": products}}, order, added))
    )
    assert [event[1:4] for event in reading.events] == [
        ("mug", "purchase", 8),
        ("7", "purchase", 1),
        ("mug", "cart", 0),
    ]
    assert (reading.orders, list(reading.skipped.values())) == (["o", "o", None], [[2]])


@pytest.mark.parametrize(
    ("header", "tool"),
    [
        ("date,name,link_url,path,visitors,events", "Plausible"),
        ("label,nb_visits,url", "Matomo"),
        ("Page path and screen class,Views,Active users", "Google Analytics"),
    ],
)
def test_a_report_of_totals_is_refused_by_name(header, tool, write, read):
    with pytest.raises(FileError, match=f"totals from {tool}.*raw events"):
        read(write(f"{header}\n"))


def test_a_value_means_what_its_rows_type_says(write, read):
    rows = "u,a,RATING,4,\nu,b,Add to cart,9,1\nu,c,transaction,9.5,1\nu,d,view,gold,x\n"
    reading = read(write(f"USER_ID,ITEM_ID,EVENT_TYPE,EVENT_VALUE,order\n{rows}u,e,order,gold,\n"))
    assert [event[2:4] for event in reading.events] == [
        ("rating", 4),
        ("cart", 0),
        ("purchase", 9.5),
        ("visit", 0),
        ("purchase", 0),
    ]
    assert (reading.orders, reading.skipped) == ([None, None, "1", None, None], {})
    assert "line 6: value 'gold' is not a number" in reading.notes


def test_rows_with_no_type_are_purchases_only_when_asked(write, read):
    reading = read(path := write("user,item,value,order\nu,a,3,1\n"))
    assert reading.events == [("u", "a", "visit", 0, None)]
    assert "--type purchase" in reading.notes
    assert read(path, event_type="purchase").events == [("u", "a", "purchase", 3, None)]


def test_a_sites_own_type_outranks_a_usual_name(write, read):
    path = write("user,item,type\nu,a,order\nu,a,Add To Cart\nu,a,buy\n")
    events = read(path, weights={"order": 2, "add_to_cart": 2}).events
    assert [event[2] for event in events] == ["order", "add_to_cart", "purchase"]


def test_each_unknown_type_is_reported_by_its_own_name(write, read):
    skipped = read(write("user,item,type\nu,a,share\nu,a,like\nu,b,share\n")).skipped
    assert {cause.split()[1]: at for cause, at in skipped.items()} == {
        "'share'": [2, 4],
        "'like'": [3],
    }


def test_a_reviews_headline_is_no_title(write, read):
    review = {"user_id": "u", "asin": "B1", "rating": 1.0, "title": "Awful"}
    reading = read(write(lines(review | {"text": "It broke"})))
    assert (reading.events, reading.titles) == ([("u", "B1", "rating", 1, None)], [])
    assert read(write(lines(review))).titles == ["Awful"]


@pytest.mark.parametrize(
    ("name", "field"),
    [("review_score", "rating"), ("value", "rating"), ("viewedAt", "time"), ("behavior", "type")],
)
def test_a_column_that_looks_like_a_field_is_named_with_its_remedy(name, field, write, read):
    others = "".join(f",c{n}" for n in range(60))
    assert f"--column '{field}={name}'" in read(write(f"user,item{others},{name}\nu,a")).notes
