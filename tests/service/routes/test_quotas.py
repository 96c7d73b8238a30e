"""What the public key may add to a site, and what it costs."""

import pytest

from tests.support.traffic import page

ORIGIN, VISITOR = "https://example.org", f"anon-{1:032x}"


def send(public, *items):
    rows = [{"user": VISITOR, "item": item} for item in items]
    return public.request("POST", "/v1/events", rows)


@pytest.fixture
def api(new_site):
    return new_site(EIGENLINK_RATE_LIMIT="0")


@pytest.fixture
def public(api):
    return api.with_key(api.configure(allowed_origins=[ORIGIN])["public_key"])


def model_bytes(api):
    return len(api.site.store.models.open(api.status()["model"]))


def test_pages_that_can_never_be_shown_use_no_quota_and_no_room_in_a_model(fitted, public):
    before = model_bytes(fitted)
    for start in range(0, 20_000, 100):
        searches = (f"{ORIGIN}/search?q={n}" for n in range(start, start + 99))
        assert send(public, *searches, f"https://other.org/{start}").body["accepted"] == 100
    answer = send(public, page("jazz", 0), f"{ORIGIN}/new-article")
    assert answer.body == {"accepted": 2, "rejected": []}
    fitted.refit()
    assert len(fitted.events_of(VISITOR)) == 20_002
    assert model_bytes(fitted) - before < 20 * 20_000  # a few numbers each, where a row is 1.6 kB


def test_past_the_days_quota_only_the_rows_with_new_items_are_refused(api, public):
    api.visit("ann", f"{ORIGIN}/known")
    api.site.store.keyspace.write(("SET", "quota:items", 19_999))
    names = "last", "known", "over", "search?q=a", "last"
    answer = send(public, "", *(f"{ORIGIN}/{name}" for name in names))
    assert (answer.status, answer.body["accepted"]) == (202, 4)
    assert [row["index"] for row in answer.body["rejected"]] == [0, 3]
    assert "20,000 new items" in answer.body["rejected"][1]["error"]
    assert (len(api.events_of(VISITOR)), api.status()["items"]) == (4, 3)
    assert send(public, f"{ORIGIN}/over").status == 409
    assert 0 < api.site.store.keyspace.read("TTL", "quota:items") <= 86_400
