"""Carts, purchases and their orders."""

import msgspec
import pytest

from eigenlink.domain.config import Config
from eigenlink.domain.keys import Keys
from tests.support.public import anon, public_of

ANN = anon(1)


def bought(user, item, value, order):
    return {"user": user, "item": item, "type": "purchase", "value": value, "order": order}


def purchases_of(api, user):
    return [(e["item"], e.get("value"), e.get("order")) for e in api.events_of(user)]


def stored_orders(api):
    return [api.site.store.keyspace.read("HLEN", key) for key in ("orders", "order_lines")]


def test_a_retried_order_counts_once_and_the_next_one_counts_again(api):
    order = [bought("ann", "a", 19.99, 1001), bought("ann", "b", 5, 1001)]
    api.record(order[:1])
    api.record(order + order)
    api.record([bought("ann", "a", 19.99, 1002), {"user": "ann", "item": "c", "type": "cart"}])
    assert purchases_of(api, "ann") == [
        ("a", 19.99, "1001"),
        ("b", 5, "1001"),
        ("a", 19.99, "1002"),
        ("c", None, None),
    ]


@pytest.mark.parametrize("browser_first", [True, False])
def test_the_secret_keys_report_of_an_order_stands(api, browser_first):
    reports = [
        (public_of(api), [bought(ANN, "a", 999, "7"), bought(ANN, "z", 1, "7")]),
        (api, [bought("ann", "a", 10, "7")]),
    ]
    for client, events in reports if browser_first else reports[::-1]:
        client.record(events)
    assert purchases_of(api, ANN) == []
    assert purchases_of(api, "ann") == [("a", 10, "7")]
    assert stored_orders(api) == [1, 1]


def test_orders_follow_a_merge_and_go_with_an_erasure(api):
    api.visit(ANN, *(f"page-{n}" for n in range(300)))
    public_of(api).record([bought(ANN, "a", 999, "7"), bought(ANN, "b", 1, "8")])
    api.visit(ANN, *(f"page-{n}" for n in range(300)))  # the purchases are now in the archive
    api.call("POST", "/v1/users/merge", {"from": ANN, "into": "ann"})
    api.record([bought("ann", "a", 10, "7")])
    assert [each for each in purchases_of(api, "ann") if each[2]] == [("b", 1, "8"), ("a", 10, "7")]
    api.call("DELETE", "/v1/users", user="ann")
    assert stored_orders(api) == [0, 0]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"value": 3}, "value goes with type purchase"),
        ({"type": "cart", "order": "1"}, "order goes with type purchase"),
        ({"type": "purchase", "value": -1}, "value -1 is outside"),
        ({"type": "purchase", "order": ""}, "order is empty"),
    ],
)
def test_a_bad_purchase_is_refused_with_its_cause(api, fields, cause):
    answer = api.request("POST", "/v1/events", {"user": "ann", "item": "a"} | fields)
    assert (answer.status, api.events_of("ann")) == (400, [])
    assert cause in answer.body["detail"]


def test_a_site_from_before_these_types_keeps_the_numbers_of_its_own():
    stored = msgspec.to_builtins(Config(Keys("", "")))
    stored["types"] = [*stored["types"][:5], "share", "purchase"]
    assert msgspec.convert(stored, Config).types[5:] == ("share", "purchase", "cart")
