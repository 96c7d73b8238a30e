"""What each key may do."""

import time

import jwt
import pytest

from eigenlink.operations.settings import change_settings
from eigenlink.operations.sites import (
    create_site,
    delete_site,
    prepare,
    rotate_key,
    settle_default_key,
)
from eigenlink.replica import Sites
from eigenlink.storage import config
from eigenlink.storage.redis.connection import Database
from eigenlink_service.app import ENDPOINTS
from tests.support.processes import redis_server
from tests.support.public import ORIGIN, anon, public_of
from tests.support.traffic import TOPICS, page

PAGE = f"{ORIGIN}/page"


@pytest.fixture
def public(api):
    return public_of(api)


def token(api, subject="ann", secret=None, algorithm="HS256", **claims):
    claims = {"sub": subject, "exp": time.time() + 600} | claims
    secret = secret or api.get("/v1/settings")["signing_secret"]
    kept = {name: value for name, value in claims.items() if value is not None}
    key = None if algorithm == "none" else jwt.Key.from_secret(secret, algorithm)
    return jwt.encode(kept, key, algorithm)


def visit_from(public, peer, number, item=PAGE, headers=None, **fields):
    event = {"user": anon(number), "item": item} | fields
    return public.request("POST", "/v1/events", event, {"Peer": peer} | (headers or {}))


def test_every_route_needs_a_key_and_the_secret_ones_refuse_the_public_key(api, public):
    for endpoint in ENDPOINTS:
        for method in endpoint.methods:
            for key in (None, "wrong", "sk_nosuch_" + "0" * 40):
                assert api.with_key(key).request(method, endpoint.path).status == 401
            if endpoint.access == "secret":
                assert public.request(method, endpoint.path).status == 403
    for method, path in ("GET", "users"), ("GET", "settings"), ("PUT", "items"), ("POST", "refit"):
        assert public.request(method, f"/v1/{path}").status == 403


def test_only_the_public_key_may_stand_in_a_url(api, public):
    assert api.with_key(None).request("GET", "/v1/popular", key=public.key).status == 200
    assert api.with_key(None).request("GET", "/v1/popular", key=api.key).status == 401


def test_a_rotated_key_works_for_its_overlap_and_no_longer(api):
    api.visit("ann", "a")
    second = api.with_key(rotate_key(api.sites, api.name, "secret", 60_000))
    assert api.links("popular") == second.links("popular") == ["a"]
    for old in (api, second):
        rotate_key(api.sites, api.name, "secret", 0)
        assert old.request("POST", "/v1/events", {"user": "ann", "item": "b"}).status == 401
        assert old.request("GET", "/v1/popular").status == 401
    assert api.site.store.jobs.counters().events == 1


def test_two_sites_on_one_redis_share_nothing(new_site):
    one, two = new_site(), new_site()
    one.record([{"user": "ann", "item": "a", "id": "same"}])
    one.configure(rating_scale=[0, 10])
    one.refit()
    two.record([{"user": "ann", "item": "b", "id": "same"}])
    # Either process serves either site: the key alone says which.
    two = one.with_key(two.key)
    assert (one.links("popular"), two.links("popular")) == (["a"], ["b"])
    assert (two.status()["model"], two.get("/v1/settings")["rating_scale"]) == (None, [1, 5])
    two.call("DELETE", "/v1/users", user="ann")
    assert len(one.events_of("ann")) == 1
    assert public_of(two).request("GET", "/v1/popular", token=token(one)).status == 403


def test_a_deleted_site_leaves_no_key_and_its_name_starts_afresh(api):
    api.visit("ann", "a")
    api.refit()
    prefix = api.site.store.keyspace.prefix
    delete_site(api.sites, api.name)
    assert api.sites.database.call("KEYS", f"{prefix}*") == []
    create_site(api.sites, api.name)
    again = api.with_key(rotate_key(api.sites, api.name, "secret", 0))
    assert api.request("GET", "/v1/popular").status == 401
    assert again.links("popular") == []


def test_the_public_key_acts_for_an_anonymous_visitor(api, public):
    public.record([{"user": anon(1), "item": PAGE, "rating": 4}])
    assert public.links(user=anon(1)) == public.links("predictions", user=anon(1)) == []
    assert public.call("DELETE", "/v1/users", user=anon(1)) == {"removed": 1}


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "events", {"user": "ann", "item": PAGE}),
        ("POST", "events", {"user": "anon-1", "item": PAGE}),
        ("POST", "events", {"user": anon(1), "item": PAGE, "time": 1_767_225_600}),
        ("POST", "events", [{"user": anon(n), "item": PAGE} for n in (1, 2)]),
        ("DELETE", "events", {"user": "ann", "item": PAGE}),
        ("DELETE", "users", {"user": "ann"}),
        ("POST", "recommendations", {"user": "ann"}),
        ("POST", "recommendations", {"users": [anon(1)]}),
        ("POST", "recommendations", {"user": anon(1), "events": {"user": "ann", "item": PAGE}}),
        ("POST", "popular", {"liked_by": ["ann"]}),
        ("POST", "search", {"q": "x", "user": "ann"}),
        ("POST", "predictions", {"user": "ann"}),
        ("POST", "users/merge", {"from": anon(1), "into": "ann"}),
        ("POST", "users/merge", {"from": anon(1), "into": anon(2)}),
        ("POST", "users/merge", {"from": "ann", "into": "bo"}),
    ],
)
def test_the_public_key_may_not(api, public, method, path, body):
    api.visit("ann", PAGE)
    for query in ({}, {"token": token(api, "bo")}):
        assert public.request(method, f"/v1/{path}", body, **query).status == 403
    assert (api.status()["events"], len(api.events_of("ann"))) == (1, 1)


def test_a_token_lets_the_public_key_act_for_its_user(api, public):
    public.visit(anon(1), PAGE)
    signed = token(api, 196)
    assert (
        public.call("POST", "/v1/users/merge", {"from": anon(1), "token": signed})["user"] == "196"
    )
    public.record([{"user": "196", "item": "b", "token": signed}])
    api.put({"item": PAGE}, {"item": "b"}, {"item": "c"})
    assert public.links(token=signed) == ["c"]
    assert public.call("DELETE", "/v1/users", token=signed) == {"removed": 2}


@pytest.mark.parametrize(
    "flaw",
    [{"secret": "x" * 32}, {"exp": 1000}, {"exp": None}, {"subject": None}, {"algorithm": "none"}],
)
def test_a_flawed_token_is_refused(api, public, flaw):
    answer = public.request("GET", "/v1/recommendations", user="ann", token=token(api, **flaw))
    assert (answer.status, answer.body["detail"][:18]) == (403, "token is not valid")


def test_cors_follows_allowed_origins(api, public):
    def allowed(client, method, origin):
        answer = client.request(method, "/v1/popular", headers={"Origin": origin})
        return answer.status, answer.headers.get("Access-Control-Allow-Origin")

    assert allowed(public, "GET", ORIGIN) == (200, ORIGIN)
    assert allowed(public.with_key(None), "OPTIONS", ORIGIN) == (204, ORIGIN)
    assert allowed(public, "GET", f"{ORIGIN}.evil.test") == (403, None)
    assert allowed(public.with_key(None), "OPTIONS", "https://evil.test") == (204, None)
    foreign = visit_from(public, "192.0.2.1", 1, headers={"Origin": "https://evil.test"})
    assert (foreign.status, api.status()["events"]) == (403, 0)
    assert allowed(api, "GET", ORIGIN) == (200, None)
    change_settings(api.site, {"allowed_origins": []})
    assert allowed(public, "GET", ORIGIN) == (403, None)


def test_a_preflight_reads_only_the_sites_that_name_its_origin(new_site, monkeypatch):
    broken, api, moved, _ = (new_site() for _ in range(4))
    for each in (broken, api):
        each.configure(allowed_origins=["https://only.example"])
    for origin in ("https://earlier.example", "https://only.example.org"):
        moved.configure(allowed_origins=[origin])
    broken.site.store.keyspace.destroy()
    read, read_config = set(), config.read_config
    monkeypatch.setattr(config, "read_config", lambda s: read.add(s.name) or read_config(s))
    for host in ("only", "earlier", "none"):
        answer = api.request("OPTIONS", "/v1/events", headers={"Origin": f"https://{host}.example"})
        is_allowed = "Access-Control-Allow-Origin" in answer.headers
        assert (answer.status, is_allowed) == (204, host == "only")
    assert {api.name} <= read <= {api.name, broken.name}
    delete_site(api.sites, broken.name)


def test_a_restart_does_not_bring_a_replaced_key_back(tmp_path):
    with redis_server() as url:
        sites = Sites(Database(url), tmp_path)
        prepare(sites)

        def roles_after_a_start(configured, *keys):
            settle_default_key(sites, configured)
            return [sites.current().config.keys.role_of(key) for key in (configured, *keys)]

        assert roles_after_a_start("leaked") == ["secret"]
        new = rotate_key(sites, "default", "secret", 0)
        assert roles_after_a_start("leaked", new) == [None, "secret"]
        assert roles_after_a_start("another", new) == ["secret", None]


def test_a_stranger_cannot_plant_a_link_or_a_title(api, public):
    api.record([{"user": f"v{n}", "item": f"{ORIGIN}/real", "title": "Real"} for n in range(3)])
    for n in range(30):
        visit_from(public, f"203.0.113.{n}", n, title="Planted")
        visit_from(public, f"203.0.{n}.1", n, "https://evil.test/page", title="Planted")
        visit_from(public, f"203.0.{n}.1", n, "//evil.test/page")
        visit_from(public, f"203.0.{n}.1", n, f"{ORIGIN}/real", title="Planted")
    api.refit()
    shown = api.get("/v1/popular", details="true")["items"]
    assert [(link["item"], link["title"]) for link in shown] == [(f"{ORIGIN}/real", "Real")]
    assert api.links("search", q="planted") == []


def test_a_page_and_its_title_show_once_several_networks_agree(api, public):
    for n, peer in enumerate(["192.0.2.1", "2001:db8:1::1", "2001:db8:1:2::1", "198.51.100.1"]):
        assert api.links("popular") == []
        visit_from(public, peer, n, title="Agreed")
    visit_from(public, "203.0.113.1", 9, title="One voice")
    (link,) = api.get("/v1/popular", details="true")["items"]
    assert (link["item"], link["title"]) == (PAGE, "Agreed")


@pytest.mark.parametrize(("proxies", "shown"), [("", []), ("10.0.0.0/8", [PAGE])])
def test_only_a_trusted_proxy_may_say_who_the_client_is(new_site, proxies, shown):
    api = new_site(EIGENLINK_TRUSTED_PROXIES=proxies)
    public = public_of(api)
    for n in range(3):
        forwarded = {"X-Forwarded-For": f"198.51.{n}.1, 192.0.2.1, 10.0.0.2"}
        visit_from(public, "10.0.0.1", n, f"{ORIGIN}/forged", forwarded)
        visit_from(public, "10.0.0.1", n, headers={"X-Forwarded-For": f"198.51.{n}.1"})
    assert api.links("popular") == shown


def test_crawlers_are_dropped(api, public):
    agent = {"User-Agent": "Mozilla/5.0 (compatible; Googlebot/2.1)"}
    answer = visit_from(public, "192.0.2.1", 1, headers=agent)
    assert (answer.status, answer.body["accepted"], api.status()["events"]) == (202, 0, 0)


def test_the_public_key_is_rate_limited_for_each_client(new_site):
    api = new_site(EIGENLINK_RATE_LIMIT="0.1")
    public = public_of(api)
    answers = [visit_from(public, "192.0.2.1", 1) for _ in range(10)]
    assert (answers[0].status, answers[-1].status) == (202, 429)
    assert "Retry-After" in answers[-1].headers
    assert visit_from(public, "192.0.2.2", 2).status == 202
    assert all(api.request("GET", "/v1/popular").status == 200 for _ in range(10))


def test_a_private_page_gives_away_neither_its_title_nor_its_visitors_history(fitted):
    public, private, hidden = public_of(fitted), f"{ORIGIN}/people/ann", page("jazz", 0)
    fitted.record([{"user": "ann", "item": private, "title": "Ann's page", "rating": 1}])
    fitted.visit("ann", *(page(topic, 7) for topic in TOPICS))
    fitted.put({"item": hidden, "title": "Embargoed", "hidden": True})
    fitted.refit()
    fitted.refit()
    for minted in (1, 2):
        visit_from(public, "192.0.2.1", minted, private)
    for route, query in [
        ("similar", {"item": private}),
        ("recommendations", {"history": private, "method": "neighbours"}),
        ("recommendations", {"user": anon(1)}),
    ]:
        assert public.get(f"/v1/{route}", **query)["source"] == "popular"
    (row,) = public.get("/v1/predictions", item=private)["items"]
    assert row["source"] == "unrated-item"
    assert (
        public.get("/v1/popular", among=private)["note"]
        == public.get("/v1/popular", among="/x")["note"]
    )
    answer = public.get("/v1/recommendations", history=hidden, explain="true", details="true")
    assert (answer["source"], answer["titles"]) == ("popular", {})

    assert fitted.get("/v1/similar", item=private)["source"] != "popular"
    for user in ("ann", anon(1), anon(2)):
        fitted.call("DELETE", "/v1/users", user=user)
    fitted.call("POST", "/v1/models/rollback")
    assert fitted.get("/v1/similar", item=private)["source"] == "popular"


def test_a_history_beside_a_token_leaves_the_users_own_list_alone(fitted):
    public, signed = public_of(fitted), token(fitted, "u0")
    assert "/chess/" in public.links(token=signed, history=page("chess", 1))[0]
    assert "/jazz/" in public.links(token=signed)[0]
    assert "/chess/" in public.links(token=signed, history=page("chess", 1))[0]


def test_minted_visitors_do_not_add_to_those_that_the_back_end_names(api, public):
    api.visit("ann", PAGE)
    for n in range(5):
        visit_from(public, "192.0.2.1", n)
    api.visit("ann", PAGE)
    answer = api.get("/v1/popular")
    assert (answer["items"], answer["note"][:23]) == ([], "1 more page is withheld")
    api.visit("bo", PAGE)
    api.visit("cy", PAGE)
    assert api.links("popular") == [PAGE]
    visit_from(public, "192.0.2.1", 9)
    assert api.links("popular") == [PAGE]


def test_a_strangers_spelling_neither_hides_a_page_nor_stays(api):
    public = api.with_key(api.get("/v1/settings")["public_key"])
    api.record([{"user": f"v{n}", "item": PAGE} for n in range(3)])
    visit_from(public, "192.0.2.1", 1, f"{PAGE}/")
    api.configure(allowed_origins=[ORIGIN])
    assert api.links("popular") == [PAGE]
    for name in ("listed", "agreed"):
        visit_from(public, "192.0.2.1", 1, f"http://www.example.org/{name}/index.html")
    api.put({"item": f"{ORIGIN}/listed"})
    for n in range(3):
        visit_from(public, f"203.0.{n}.1", n + 2, f"{ORIGIN}/agreed")
    assert set(api.links("popular")) == {PAGE, f"{ORIGIN}/listed", f"{ORIGIN}/agreed"}
