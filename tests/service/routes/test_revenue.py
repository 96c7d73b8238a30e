"""Purchases by placement, and the lift in value over the control group."""

import time

import numpy as np
import pytest

from eigenlink.analytics.counts import GROUPS
from eigenlink.analytics.lift import value_lift_of
from eigenlink.domain.tokens import Arm
from tests.support.public import anon, public_of

DAY = 86_400
FIGURES = "purchases", "value", "public_purchases", "public_value"


@pytest.fixture
def shop(api):
    api.put({"item": "a-S", "url": "/a"}, {"item": "a-M", "url": "/a"}, {"item": "b"})
    return api


def click(api, user, item, placement, **more):
    token = api.get("/v1/popular", user=user, placement=placement)["list"]
    api.record([{"user": user, "item": item, "list": token} | more])


def buy(api, user, item, value, order, **more):
    api.record(
        [{"user": user, "item": item, "type": "purchase", "value": value, "order": order} | more]
    )


def figures(api):
    stats = api.get("/v1/stats")
    rows = {"all": stats} | {row["placement"]: row for row in stats["placements"]}
    return {name: tuple(row[figure] for figure in FIGURES) for name, row in rows.items()}


def test_a_purchase_counts_for_the_last_click_on_its_item_within_a_week(shop):
    click(shop, "ann", "/a", "home")
    click(shop, "ann", "a-S", "cart")
    click(shop, "ann", "b", "old", time=time.time() - 8 * DAY)
    for _ in range(2):
        buy(shop, "ann", "a-M", 19.99, 1)
        buy(shop, "ann", "b", 5, 1)
    buy(shop, "bo", "a-M", 100, 2)
    nothing = 0, 0, 0, 0
    assert figures(shop) == {
        "all": (3, 124.99, 0, 0),
        "cart": (1, 19.99, 0, 0),
        "home": nothing,
        "old": nothing,
    }
    assert shop.get("/v1/stats")["days"][-1]["value"] == 124.99


def test_a_browsers_report_stands_apart_until_the_back_ends_replaces_it(shop):
    click(public_of(shop), anon(1), "b", "home")
    buy(public_of(shop), anon(1), "b", 999, 1)
    assert figures(shop)["home"] == (0, 0, 1, 999)
    shop.call("POST", "/v1/users/merge", {"from": anon(1), "into": "ann"})
    buy(shop, "ann", "b", 10, 1)
    assert figures(shop) == {"all": (1, 10, 0, 0), "home": (1, 10, 0, 0)}
    shop.call("DELETE", "/v1/users", user="ann")
    keys = [key for page in shop.site.store.keyspace.key_pages() for key in page]
    assert not [key for key in keys if b":clicks:" in key]


def test_the_lift_in_value_compares_the_arms(shop):
    shop.configure(control_share=0.5)
    assert shop.get("/v1/stats")["lift"]["value"]["verdict"] == "too little data"
    arms = {f"u{n}": shop.site.signer.assign(f"u{n}", 0.5)[1] for n in range(2000)}
    purchase = {"item": "b", "type": "purchase"}
    shop.record(
        [
            purchase | {"user": u, "value": 10 if arm == Arm.CONTROL else 20}
            for u, arm in arms.items()
        ]
    )
    lift = shop.get("/v1/stats")["lift"]
    assert (lift["value"]["verdict"], lift["public_value"]["verdict"]) == (
        "better",
        "too little data",
    )
    assert lift["value"]["lift"] == pytest.approx(1, abs=0.45)


@pytest.mark.parametrize(
    ("buyers", "share", "spread"),
    [(400, 0.1, 1.0), (200, 0.5, 0.5), (5000, 0.1, 1.5), (1000, 0.2, 1.0)],
)
def test_the_intervals_of_the_lift_in_value_cover_the_truth(buyers, share, spread):
    """Orders' values are log-normal. The treated arm buys a fifth more often."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        values = []
        for expected in 1.2 * (1 - share) * buyers, share * buyers:
            spent = rng.lognormal(3, spread, rng.poisson(expected))
            values.append(np.bincount(rng.integers(GROUPS, size=len(spent)), spent, GROUPS))
        if (found := value_lift_of(np.array(values), share)).lift is not None:
            covered.append(found.low <= 0.2 <= found.high)
    assert len(covered) > 900
    assert 0.93 <= np.mean(covered) <= 0.985
