"""Saved placements, with their pins and boosts; and rotation."""

import time

import pytest

from tests.support.public import anon, public_of


@pytest.fixture
def site(api):
    """Item n has 20 − n visitors, and costs n."""
    api.put(
        *(
            {
                "item": n,
                "tags": ["odd" if n % 2 else "even"],
                "attributes": {"price": n, "_cost": n},
            }
            for n in range(20)
        )
    )
    api.record([{"user": f"u{user}", "item": n} for n in range(20) for user in range(20 - n)])
    return api


def save(api, **fields):
    return api.call("PUT", "/v1/placements", {"name": "home"} | fields)


def numbers(api, **fields):
    return list(map(int, api.links("popular", placement="home", **fields)))


def test_a_placement_is_saved_read_and_deleted(site):
    fields = {"n": 3, "filter": "_cost > 4", "pins": [{"item": "0", "position": 2}]}
    assert (
        save(site, **fields) == site.get("/v1/placements", name="home") == {"name": "home"} | fields
    )
    assert [each["name"] for each in site.get("/v1/placements")["placements"]] == ["home"]
    assert numbers(site) == numbers(public_of(site)) == [5, 0, 6]
    assert public_of(site).request("GET", "/v1/placements").status == 403
    site.call("DELETE", "/v1/placements", name="home")
    assert numbers(site) == list(range(10))
    assert site.request("GET", "/v1/placements", name="home").status == 404


def test_a_requests_fields_win_but_both_filters_apply(site):
    save(site, n=3, filter="price > 4", tag=["odd"])
    assert numbers(site, n=10, tag="even", filter="price < 9") == [6, 8]
    body = {"placement": "home", "n": 10, "events": [{"user": "u", "item": 0}]}
    assert len(site.call("POST", "/v1/popular", body)["items"]) == 8


@pytest.mark.parametrize(
    ("saved", "asked"),
    [
        ({"tag": ["odd"]}, {"tag": []}),
        ({"any_tag": ["odd"]}, {"any_tag": ["even", "ODD"]}),
        ({"any_tag": ["odd"]}, {"any_tag": []}),
        ({"not_tag": ["even"]}, {"not_tag": None}),
        ({"exclude": [0]}, {"exclude": [19]}),
        ({"among": [1, 3]}, {"among": [0, 1, 3]}),
        ({"filter": "price > 0"}, {"filter": "true or price < 1"}),
        ({"filter": "price > 0"}, {"filter": ""}),
    ],
)
def test_the_public_key_loosens_nothing(site, saved, asked):
    save(site, kind="popular", **saved)
    public, asked = public_of(site), {"placement": "home"} | asked
    for answer in (
        public.call("POST", "/v1/popular", asked),
        *public.call("POST", "/v1/lists", {"lists": [asked]})["lists"],
    ):
        assert answer["items"][0]["item"] == "1"


def test_pins_take_their_places_unless_they_cannot_be_shown(site):
    now = time.time()
    pins = [
        *({"item": item, "position": 1} for item in (15, 16, 17, "unknown")),
        {"item": 18, "position": 3, "from": now - 60, "until": now + 600},
        {"item": 19, "position": 2, "until": now - 60},
        {"item": 14, "position": 2, "from": now + 600},
        {"item": 13, "position": 6},
    ]
    save(site, pins=pins, n=4)
    site.put({"item": 15, "hidden": True}, {"item": 16, "available": False})
    first = site.get("/v1/popular", placement="home")
    assert [link["item"] for link in first["items"]] == ["17", "0", "18", "1"]
    scores = [link["score"] for link in first["items"]]
    assert scores == sorted(scores, reverse=True)
    assert numbers(site, cursor=first["next"]) == [2, 13, 3, 4]
    assert numbers(site, item=17) == [0, 1, 18, 2]
    assert site.links("popular", n=2) == ["0", "1"]
    rows = site.call("POST", "/v1/lists", {"lists": [{"n": 19}, {"placement": "home"}]})["lists"]
    assert [link["item"] for link in rows[1]["items"]] == ["17", "18"]


def test_boosts_hold_for_their_placement_alone(site):
    save(
        site,
        n=3,
        boosts=[{"filter": "_cost >= 18", "factor": 100}, {"filter": "price == 0", "factor": 0}],
    )
    assert numbers(site) == [18, 19, 1]
    assert site.links("popular", n=2) == ["0", "1"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"filter": "prise < 1"}, "did you mean 'price'"),
        ({"boosts": [{"filter": "price <", "factor": 2}]}, "at character 8"),
        ({"pins": [{"item": 1, "position": 0}]}, "position"),
        ({"pins": [{"item": 1, "from": "soon"}]}, "from 'soon'"),
        ({"pins": [{"item": 1, "from": "2030-01-02", "until": "2030-01-01"}]}, "later than"),
        ({"kind": "similar", "q": "a"}, "takes no q"),
        ({"user": "ann"}, "`user`"),
        ({"only_seen": "wish"}, "no event type"),
    ],
)
def test_a_bad_placement_is_refused_and_the_old_one_stands(site, fields, cause):
    old = save(site, n=2)
    answer = site.request("PUT", "/v1/placements", {"name": "home"} | fields)
    assert (answer.status, site.get("/v1/placements", name="home")) == (400, old)
    assert cause in answer.body["detail"]


def test_links_that_are_passed_over_give_way_for_that_visitor(site):
    def shown(user, rotation):
        return [site.links("popular", n=2, user=user, rotation=rotation)[0] for _ in range(7)]

    assert shown(anon(1), 1)[:6] == ["0", "0", "0", "2", "2", "2"]
    assert shown(anon(2), 0.25)[4:] == ["0", "0", "2"]
    assert shown(anon(1), 0) == ["0"] * 7


def test_rotations_state_is_bounded_expires_and_is_erased(site):
    keyspace = site.site.store.keyspace
    site.visit("ann", "0")
    for _ in range(30):
        site.links(user="ann", n=20, rotation=0.5)
        site.flush()
    assert keyspace.read("STRLEN", "shown:ann") == 1600
    assert 0 < keyspace.read("TTL", "shown:ann") <= 7 * 86_400
    site.links(user="ann", rotation=0.5)
    site.call("DELETE", "/v1/users", user="ann")
    site.flush()
    assert not keyspace.read("EXISTS", "shown:ann")
