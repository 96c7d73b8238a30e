"""Filters, groups, languages, a page's lists in one call, and what is bought together."""

import pytest

from tests.support import shop
from tests.support.public import anon, public_of
from tests.support.shop import kinds

CAMERA = "camera-Acme-1"


@pytest.fixture
def store(api):
    api.put(*shop.products())
    api.record(shop.traffic(150))
    api.refit()
    return api


ROUTES = {
    "recommendations": {"user": "u1"},
    "similar": {"item": CAMERA},
    "together": {"item": CAMERA},
    "popular": {"by": "purchases"},
    "onboarding": {},
    "search": {"q": "bolt"},
}


def test_every_list_takes_a_filter(store):
    wanted = 'price < 25 and brand in ["Bolt"] and not category == "lens"'
    for route, fields in ROUTES.items():
        links = store.links(route, filter=wanted, n=5, **fields)
        assert len(links) == 5
        assert {link.split("-", 1)[1] for link in links} <= {"Bolt-0", "Bolt-1"}
        assert "lens" not in kinds(links)


def test_a_filter_reads_the_current_item_and_own_fields(store):
    dearer = "category == current.category and price > current.price"
    assert {link[-1] for link in store.links("similar", item=CAMERA, filter=dearer)} == {"2", "3"}
    assert store.links("similar", item="unknown", filter=dearer) == []
    store.put({"item": "wax-Bolt-0", "tags": ["For Beginners"], "published": "2024-05-01"})
    for text in '"for beginners" in tags', 'published > "2024-04-30"', 'url endswith "wax/Bolt/0"':
        assert store.links("popular", filter=text) == ["wax-Bolt-0"]


def test_a_filter_that_few_pass_gives_a_full_personal_list(api):
    rare = {n: "jazz" if n % 400 else "bread" for n in range(0, 4000, 200)}
    api.put(
        *(
            {"item": n, "title": f"{rare.get(n, 'other')} {n}", "attributes": {"rare": n in rare}}
            for n in range(4000)
        )
    )
    api.refit()
    answer = api.get("/v1/recommendations", history=200, filter="rare", details="true", n=15)
    assert answer["source"] == "personal"
    assert [link["title"].split()[0] for link in answer["items"]] == ["jazz"] * 9 + ["bread"] * 6


def test_a_bad_filter_changes_nothing_and_a_cleared_name_is_still_known(store):
    body = {"user": "ann", "events": [{"user": "ann", "item": CAMERA}], "filter": "colour == 1"}
    answer = store.request("POST", "/v1/recommendations", body)
    assert (answer.status, store.events_of("ann")) == (400, [])
    assert "at character 1: no item has an attribute 'colour'" in answer.body["detail"]
    store.put({"item": CAMERA, "attributes": {"colour": 1}}, {"item": "x"})
    store.put({"item": CAMERA, "attributes": {"colour": None}})
    store.sites.close(store.name)
    store.app.extensions["eigenlink.sites"].close(store.name)
    assert store.links("popular", filter="colour == 1") == []


def test_private_attributes_are_closed_to_the_public_key(store):
    public = public_of(store)
    assert store.links("popular", filter="_cost > 2")
    for text in "_cost > 2", "price > current._cost", "attributes.`_cost` > 2", "_nothing":
        assert "is private" in public.request("GET", "/v1/popular", filter=text).body["detail"]
    store.put({"item": CAMERA, "hidden": True})
    assert public.links("similar", item=CAMERA, filter="price == current.price") == []


def test_public_attributes_feed_the_ranker_and_private_ones_never(api):
    def item(n):
        return {"item": n, "attributes": {"brand": f"b{n % 5}", "_supplier": f"secret{n % 4}"}}

    api.put(*map(item, range(40)))
    api.refit()
    assert {int(link) % 5 for link in api.links("similar", item=7, n=7)} == {2}
    assert api.links("search", q="secret1") == []


def test_a_change_of_price_or_stock_shows_at_once_and_voids_no_other_cached_list(store):
    def links(user, **fields):
        found = store.links(user=user, n=3, **fields)
        store.flush()
        return found

    def is_cached(user):
        return store.get("/v1/users", user=user)["cached"]["list"]

    plain, cheap = links("u1"), links("u2", filter="price < 25")
    other = next(
        p["item"] for p in shop.products() if p["item"].endswith("3") and p["item"] not in plain
    )
    store.put({"item": other, "attributes": {"price": 99}, "available": False})
    store.put(*(product for product in shop.products() if product["item"] != other))
    assert (is_cached("u1"), is_cached("u2")) == (True, True)
    store.put(
        {"item": plain[0], "available": False}, {"item": cheap[0], "attributes": {"price": 30}}
    )
    assert plain[0] not in links("u1")
    assert cheap[0] not in links("u2", filter="price < 25")
    store.put(
        {"item": plain[0], "available": True}, {"item": cheap[0], "attributes": {"price": 10}}
    )
    assert (links("u1")[0], links("u2", filter="price < 25")[0]) == (plain[0], cheap[0])


@pytest.fixture
def sized(api):
    """Six sizes of each of eight boots, whose visitors spread over the sizes."""
    api.put(
        *(
            {
                "item": f"{boot}-{size}",
                "title": f"Boot {boot}",
                "url": f"/{boot}",
                "attributes": {"size": size},
            }
            for boot in "abcdefgh"
            for size in range(6)
        )
    )
    for user in range(24):
        api.visit(
            f"u{user}", f"a-{user % 6}", "b-0" if user < 12 else "c-0" if user < 18 else "d-1"
        )
    api.refit()
    return api


def test_a_list_holds_one_of_a_group_and_none_of_the_current_or_a_seen_one(sized):
    for route, fields in (
        ("recommendations", {}),
        ("similar", {}),
        ("popular", {}),
        ("search", {"q": "boot"}),
    ):
        links = sized.links(route, item="/b", user="u12", n=20, **fields)
        assert sorted(link[0] for link in links) == [*"defgh"], route
    first = sized.get("/v1/popular", n=5)
    pages = [link["item"] for link in first["items"]] + sized.links("popular", cursor=first["next"])
    assert sorted(link[0] for link in pages) == [*"abcdefgh"]


def test_variants_traffic_counts_together_and_one_in_stock_stands_in(sized):
    assert [link[0] for link in sized.links("popular", n=2)] == ["a", "b"]
    sized.put({"item": "b-0", "available": False})
    assert sized.links("popular", n=2, filter="size == 4") == ["a-4", "b-4"]
    assert sized.links(history="a-2", n=1, filter="size == 4") == ["b-4"]


def test_a_list_keeps_to_the_current_language_and_borrows_its_translations_traffic(api):
    api.put(
        *(
            {"item": f"{tag}{n}", "language": tag, "group": n}
            for tag in ("en", "fr-CA")
            for n in range(12)
        ),
        {"item": "fr", "language": "fr"},
        {"item": "none"},
    )
    for user in range(60):
        api.visit(f"u{user}", f"en{user % 6}", f"en{user % 6 + 6}")
    api.refit()
    for route in "recommendations", "similar":
        links = api.links(route, item="fr-CA2", n=50)
        assert links[0] == "fr-CA8"
        assert set(links) == {f"fr-CA{n}" for n in range(12) if n != 2} | {"fr", "none"}
    assert api.links(item="fr-CA2", language="EN")[0] == "en8"
    assert {"fr", "en8"} <= set(api.links(item="fr-CA2", language="any", n=50))
    assert api.request("GET", "/v1/popular", language="français").status == 400


def test_a_pages_lists_come_in_one_call_with_no_item_twice(store):
    rows = [
        {"kind": "similar", "n": 4},
        {},
        {"filter": "price < 25"},
        {"kind": "together"},
    ]
    visit = {"user": anon(1), "item": CAMERA}
    answer = public_of(store).call("POST", "/v1/lists", visit | {"events": [visit], "lists": rows})
    lists = [[link["item"] for link in each["items"]] for each in answer["lists"]]
    assert [len(each) for each in lists] == [4, 10, 10, 10]
    assert len({link for each in lists for link in each} - {CAMERA}) == 34
    assert lists[0] == store.links("similar", n=4, **visit)
    assert lists[1] == store.links(exclude=lists[0], **visit)
    assert (len(store.events_of(anon(1))), answer["rejected"]) == (1, [])


@pytest.mark.parametrize(
    ("row", "status", "cause"),
    [
        ({"kind": "search"}, 400, "`q`"),
        ({"kind": "similar", "by": "rating"}, 400, "`by`"),
        ({"user": "ann"}, 400, "`user`"),
        ({"liked_by": ["ann"]}, 403, "secret key"),
    ],
)
def test_a_bad_row_refuses_the_call_and_stores_nothing(api, row, status, cause):
    visit = {"user": anon(1), "item": "a"}
    answer = public_of(api).request(
        "POST", "/v1/lists", visit | {"events": [visit], "lists": [{}, row]}
    )
    assert (answer.status, api.events_of(anon(1))) == (status, [])
    assert cause in answer.body["detail"]


def test_together_gives_complements_where_similar_gives_substitutes(api):
    api.put(*shop.products())
    api.record(shop.traffic(600))
    api.refit()
    answer = api.get("/v1/together", item=f"{shop.SHOP}/camera/Acme/1", n=3)
    assert answer["source"] == "together"
    assert {link["item"][:-2] for link in answer["items"]} == {"lens-Acme"}
    assert "camera" in kinds(api.links("similar", item=CAMERA, n=3))
    assert kinds(api.links("together", history=[CAMERA, "tent-Bolt-0"], n=6)) == {"lens", "peg"}
    api.put(*(row for row in shop.products(5) if row["item"] == "camera-Acme-4"))
    unsold = api.get("/v1/together", item="camera-Acme-4", n=3)
    assert unsold["source"] == "like_orders"
    assert kinds(link["item"] for link in unsold["items"]) == {"lens"}


def test_together_falls_back_under_five_orders(api):
    api.put(*({"item": item, "title": item} for item in "abcde"))
    for order in range(5):
        assert api.get("/v1/together", item="a")["source"] != "together"
        api.record([{"user": order, "item": item, "type": "purchase"} for item in "ad"])
        api.refit()
    answer = api.get("/v1/together", item="a")
    assert (answer["source"], answer["items"][0]["item"]) == ("together", "d")
    assert api.request("GET", "/v1/together").status == 400


def test_best_sellers_count_at_once_and_each_buyer_once(api):
    api.put(*({"item": item} for item in "abcd"))
    assert api.get("/v1/popular", by="purchases")["source"] == "popular"
    old = {"type": "purchase", "item": "c", "time": "2020-01-01"}
    api.record([old | {"user": user} for user in range(9)])
    api.record([{"user": user, "item": "a", "type": "purchase"} for user in range(3)])
    for order in range(3):
        purchase = {"user": anon(1), "item": "b", "type": "purchase"}
        public_of(api).record([purchase | {"order": f"{order}-{n}"} for n in range(10)])
    for _ in range(2):
        answer = api.get("/v1/popular", by="purchases")
        assert answer["source"] == "purchases"
        assert [(link["item"], round(link["score"])) for link in answer["items"]] == [
            ("a", 3),
            ("b", 1),
            ("c", 0),
            ("d", 0),
        ]
        api.refit()
