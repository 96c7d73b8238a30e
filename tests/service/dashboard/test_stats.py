import time

import pytest

from eigenlink.analytics.report import daily_growth
from eigenlink.domain import tokens
from eigenlink.operations.back_fill_stats import write_day
from eigenlink.operations.read_stats import report
from eigenlink.operations.sites import rotate_key
from eigenlink.storage.stats import CAUSES_KEPT, PLACEMENTS, Sighting, today

VISITOR = "anon-" + "a" * 32


def counts(api):
    rows = api.get("/v1/stats")["placements"]
    return {row["placement"]: (row["shown"], row["clicked"]) for row in rows}


def causes(api):
    api.get("/v1/stats")
    return {each.cause: each.times for each in api.site.store.stats.rejections()}


def token_of(client, route="recommendations", **query):
    return client.get(f"/v1/{route}", **query)["list"]


def report_shown(client, *lists):
    return client.call("POST", "/v1/impressions", {"lists": lists})["accepted"]


def test_a_back_ends_list_is_shown_once_even_if_a_page_reports_it(api, public):
    token = token_of(api, user="ann", placement="side")
    token_of(api, user="ann", placement="side")
    assert report_shown(public, token) == 1
    assert counts(api) == {"side": (2, 0)}


def test_a_pages_list_is_shown_when_it_is_first_reported(api, public):
    token = token_of(public, user=VISITOR)
    assert counts(api) == {}
    for _ in range(2):
        assert report_shown(public, token, token, "forged", "é") == 2
        assert counts(api) == {"default": (1, 0)}


@pytest.mark.parametrize("asker", ["api", "public"])
def test_a_list_is_clicked_at_most_once_and_a_click_shows_it(api, asker, request):
    token = token_of(request.getfixturevalue(asker), user=VISITOR)
    for item in ("a", "b"):
        api.record([{"user": VISITOR, "item": item, "list": token}])
        assert counts(api) == {"default": (1, 1)}


def test_a_page_cannot_pass_its_list_off_as_counted(api, public):
    token = token_of(public, user=VISITOR)
    public.record([{"user": VISITOR, "item": "a", "list": token + end} for end in (".", ".00")])
    assert counts(api) == {"default": (1, 1)}


def test_a_bad_old_or_foreign_token_keeps_its_event(api, new_site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda then=time.time() - 90_000: then)  # noqa: B008
        old = api.site.signer.list_token(0, tokens.Arm.OUTSIDE, "old")
    bad = [old, token_of(new_site()), "nonsense", "☃" * 5000]
    api.record([{"user": "ann", "item": n, "list": token} for n, token in enumerate(bad)])
    assert len(api.events_of("ann")) == 4
    assert counts(api) == {}


def test_a_crawlers_report_is_dropped(api, public):
    body, headers = {"lists": [token_of(public)]}, {"User-Agent": "Googlebot/2.1"}
    assert public.request("POST", "/v1/impressions", body, headers).body == {"accepted": 0}
    assert counts(api) == {}
    assert public.request("GET", "/v1/stats").status == 403


def test_strangers_cannot_mint_placements_without_end_or_crowd_out_the_back_end(api, public):
    site = api.site
    for batch in range(3):
        names = (f"p{batch}-{n}" for n in range(100))
        report_shown(public, *(site.signer.list_token(0, tokens.Arm.OUTSIDE, n) for n in names))
    counts(api)
    token_of(api, placement="real")
    found = counts(api)
    assert len(found) == PLACEMENTS // 2 + 2
    assert (found["(other)"], found["real"]) == ((200, 0), (1, 0))


def test_statistics_expire_and_name_no_erased_user(api):
    api.configure(control_share=0.5)
    user = "someone-in-particular"
    token = token_of(api, user=user)
    api.record([{"user": user, "item": "a", "list": token}])
    for mistaken in ({"time": user}, {"type": user}, {"item": f"http://[{user}"}, {user: 1}):
        api.request("POST", "/v1/events", {"user": user, "item": "a"} | mistaken)
    assert len(causes(api)) == 4
    api.call("DELETE", "/v1/users", user=user)
    space, families = api.site.store.keyspace, set()
    for key in space.database.call("KEYS", f"{space.prefix}*"):
        family = key.decode().removeprefix(space.prefix).partition(":")[0]
        assert user.encode() not in key
        if family in ("day", "trial", "comparisons", "marks", "rejected", "rejected_at"):
            families.add(family)
            assert space.database.call("TTL", key) > 0
    assert len(families) == 6
    assert user not in str(causes(api))


def test_only_lists_that_differ_between_the_arms_are_in_the_trial(fitted):
    assert fitted.get("/v1/stats")["lift"] is None
    fitted.configure(control_share=0.5)
    sources = [fitted.get("/v1/recommendations", user=f"u{n}")["source"] for n in range(30)]
    token_of(fitted, "popular", user="u1")
    token_of(fitted)
    lift = fitted.get("/v1/stats")["lift"]
    assert (lift["verdict"], lift["lift"]) == ("too little data", None)
    assert lift["control"]["shown"] == sources.count("popular") > 0
    assert lift["treated"]["shown"] == sources.count("personal") > 0

    fitted.configure(control_share=0)
    assert fitted.get("/v1/stats")["lift"] | {"ended": None} == lift
    fitted.configure(control_share=0.1)
    assert fitted.get("/v1/stats")["lift"]["control"]["shown"] == 0


def test_rejections_are_counted_by_cause_and_capped(api, public):
    event = {"user": VISITOR, "item": "a"}
    api.call("POST", "/v1/events", [event, *[event | {"rating": 9}] * 2])
    public.request("POST", "/v1/events", event, {"Origin": "https://elsewhere.example"})
    public.request("POST", "/v1/events", event, {"User-Agent": "Googlebot/2.1"})
    assert causes(api) == {
        "rating 9 is outside this site's scale, 1 to 5": 2,
        "the origin 'https://elsewhere.example' is not in this site's allowed_origins": 1,
        "the User-Agent is a crawler's, and crawlers' events are dropped": 1,
    }
    api.request("POST", "/v1/events", [event | {"rating": n} for n in range(10, 200)])
    assert len(causes(api)) == api.site.store.keyspace.read("HLEN", "rejected") == CAUSES_KEPT


def test_events_count_on_the_day_that_they_arrive_and_retries_do_not(api):
    for _ in range(2):
        api.record([{"user": "ann", "item": n, "id": n, "time": 1e9} for n in range(1, 4)])
    days = api.get("/v1/stats", days=7)["days"]
    assert (len(days), sum(day["events"] for day in days)) == (7, 3)
    assert any(day["redis_bytes"] for day in days)


def test_written_days_are_reported_and_one_import_is_no_trend(api):
    api.configure(control_share=0.5)
    lists = [(f"u{n}", "side", n % 4 == 0) for n in range(400)]
    for days_ago, memory in zip(range(6, 0, -1), (100, 110, 120, 9000, 9010, 9020), strict=True):
        write_day(api.site, days_ago, 50, lists, memory)
    found = report(api.site, 30)
    assert (found.shown, found.clicked, found.rate) == (2400, 600, 0.25)
    assert found.lift.treated.shown + found.lift.control.shown == 2400
    assert daily_growth(found.days) == 10
    assert daily_growth(found.days[-2:]) is None


def test_pages_and_back_ends_with_a_dead_key_are_shown_as_rejected(api, public, owner, new_site):
    api.configure(allowed_origins=["https://example.org"])
    neighbour, event = new_site(), {"user": VISITOR, "item": "a"}
    rotate_key(api.sites, api.name, "public", 0)
    for origin in ("https://example.org", "https://example.org", "https://elsewhere.example"):
        assert public.request("POST", "/v1/events", event, {"Origin": origin}).status == 401
    assert public.request("GET", "/v1/popular").status == 401
    assert api.with_key(f"sk_{api.name}_{'0' * 40}").request("POST", "/v1/events", event)[0] == 401
    assert api.with_key(f"pk_nowhere_{'0' * 40}").request("GET", "/v1/popular").status == 401
    assert {cause.partition(" with ")[0]: n for cause, n in causes(api).items()} == {
        "a page on https://example.org called": 2,
        "a page called": 2,
        "a back end sent events": 1,
    }
    assert "https://example.org called with a public key that was replaced" in owner.read(
        "rejected"
    )
    assert "Some requests were turned away" in owner.read("setup")
    assert causes(neighbour) == {}


def test_a_very_busy_minute_is_counted_in_full_and_once(api):
    minute = int(time.time()) // 60
    # These lists' marks all fall into the same one of the minute's 64 sets.
    rows = [
        Sighting(today(), "side", "", -1, 0, False, 0, minute, 64 * n, n % 4 == 0)
        for n in range(1200)
    ]
    api.site.store.stats.count_lists(rows * 2)
    assert counts(api) == {"side": (1200, 300)}
