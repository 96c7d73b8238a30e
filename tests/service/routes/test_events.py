"""Recording events, and taking them back."""

import time

import pytest

from eigenlink.operations.settings import change_settings

T = 1_767_225_600


def post(api, events):
    return api.request("POST", "/v1/events", events)


def test_one_event_or_an_array_is_accepted(api):
    assert post(api, {"user": "ann", "item": "a"})[:2] == (202, {"accepted": 1, "rejected": []})
    assert post(api, [{"user": "ann", "item": "b", "rating": 4.3, "time": T}]).status == 202
    held = api.events_of("ann")
    assert held[0] == {"item": "b", "type": "rating", "time": T, "rating": 4.3}
    assert (held[1]["item"], held[1]["type"], held[1]["rating"]) == ("a", "visit", None)
    assert held[1]["time"] == pytest.approx(time.time(), abs=600)


def test_a_number_is_the_same_id_as_its_text(api):
    api.record([{"user": 196, "item": 2**70}, {"user": "196", "item": str(2**70)}])
    status = api.status()
    assert (status["users"], status["items"], status["events"]) == (1, 1, 2)


def test_ids_keep_their_case_and_users_share_nothing_with_items(api):
    api.record([{"user": user, "item": item} for user, item in ["ax", "AX", "1y", "b1"]])
    assert (api.status()["users"], api.status()["items"]) == (4, 4)
    assert [event["item"] for event in api.events_of("1")] == ["y"]


@pytest.mark.parametrize(
    "id", ["007", " padded ", "a b\r\nSET x", "{tag}*", "日本語", "\0", "%41+"]
)
def test_any_text_is_an_id(api, id):
    api.visit(id, id)
    assert [event["item"] for event in api.events_of(id)] == [id]


def test_a_dated_event_counts_once_however_often_it_comes(api):
    event = {"user": "ann", "item": "a", "time": T}
    for _ in range(2):
        assert post(api, [event, event]).body["accepted"] == 2
    assert api.status()["events"] == 1
    api.record([event | {"time": T + 0.001}, event | {"type": "bookmark"}, event | {"user": "bo"}])
    assert api.status()["events"] == 4


def test_a_long_history_knows_its_old_events(api):
    events = [{"user": "ann", "item": f"i{n % 700}", "time": T + n} for n in range(3000)]
    api.record(events[::2])
    api.record(events[::-1])
    api.record(events)
    assert [event["time"] for event in api.events_of("ann")] == [T + n for n in range(3000)]
    assert api.get("/v1/items", item="i0")["visitors"] == 1


def test_a_retry_with_the_same_id_is_skipped(api):
    event = {"user": "ann", "item": "a", "id": "first"}
    api.record([event, event])
    api.record([event, event | {"id": "second"}])
    assert api.status()["events"] == 2


@pytest.mark.parametrize(
    "spelling",
    [T, T * 1000, float(T), str(T), "2026-01-01", "2026-01-01T00:00:00Z", "2026-01-01 02:00+02:00"],
)
def test_times_may_be_spelled_in_several_ways(api, spelling):
    api.record([{"user": "ann", "item": "a", "time": spelling}])
    assert api.events_of("ann")[0]["time"] == T


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"time": 81}, "time 81 is before 1980"),
        ({"time": "01:21.7"}, "time '01:21.7' is not"),
        ({"time": "2099-01-01"}, "more than a day ahead"),
        ({"time": 10**400}, "time"),
        ({"rating": 9}, "rating 9 is outside this site's scale, 1 to 5"),
        ({"rating": "4"}, "rating"),
        ({"type": "rating"}, "rating is missing"),
        ({"type": "visit", "rating": 3}, "rating goes with type rating"),
        ({"type": "dwell"}, "seconds is missing"),
        ({"type": "dwell", "seconds": -1}, "seconds -1 is outside"),
        ({"type": "print"}, "type 'print' is not one of"),
        ({"user": ""}, "user is empty"),
        ({"user": None}, "user"),
        ({"user": True}, "user"),
        ({"user": "é" * 129}, "user is 258 bytes long; the limit is 256"),
        ({"item": "x" * 2049}, "item is 2,049 bytes long"),
        ({"item": "http://"}, "is not a valid URL"),
        ({"ratting": 3}, "ratting"),
    ],
)
def test_a_bad_row_is_refused_with_its_cause_and_the_others_are_kept(api, fields, cause):
    good = {"user": "ann", "item": "a"}
    answer = post(api, [good, {"user": "bo", "item": "b"} | fields, good])
    assert (answer.status, answer.body["accepted"]) == (202, 2)
    ((index, error),) = (row.values() for row in answer.body["rejected"])
    assert index == 1
    assert cause in error
    status = api.status()
    assert (status["events"], status["users"], status["items"]) == (2, 1, 1)


def test_with_no_good_row_the_status_is_400(api):
    answer = post(api, [{"user": "ann"}])
    assert answer.status == 400
    assert "item" in answer.body["detail"]
    assert [row["index"] for row in answer.body["rejected"]] == [0]


def test_a_change_of_scale_holds_at_once_in_every_process(api):
    api.visit("ann", "a")
    change_settings(api.site, {"rating_scale": [0, 10]})
    assert post(api, {"user": "ann", "item": "a", "rating": 9}).status == 202
    change_settings(api.site, {"rating_scale": [0, 5]})
    assert post(api, {"user": "ann", "item": "a", "rating": 8}).status == 400


def test_a_site_names_its_own_event_types(api):
    api.configure(event_weights={"print": 5})
    api.record([{"user": "ann", "item": "a", "type": "print"}])
    api.configure(event_weights={"share": 2})
    assert api.events_of("ann")[0]["type"] == "print"
    assert post(api, {"user": "ann", "item": "a", "type": "print"}).status == 400


def test_an_event_can_be_taken_back(api):
    api.record([{"user": "ann", "item": "a"}, {"user": "ann", "item": "a", "rating": 2}])
    api.visit("ann", "b")
    assert api.call("DELETE", "/v1/events", user="ann", item="a", type="rating") == {"removed": 1}
    assert [event["type"] for event in api.events_of("ann")] == ["visit", "visit"]
    assert api.call("DELETE", "/v1/events", user="ann", item="a") == {"removed": 1}
    assert api.call("DELETE", "/v1/events", user="ann", item="never seen") == {"removed": 0}
    assert api.status()["events"] == 1
    assert api.links("popular") == ["b"]


def test_events_can_come_with_the_call_for_a_list(fitted):
    first = fitted.links(user="new")[0]
    body = {"user": "new", "events": [{"user": "new", "item": first}, {"user": "new"}]}
    answer = fitted.call("POST", "/v1/recommendations", body)
    assert answer["source"] == "personal"
    assert first not in [link["item"] for link in answer["items"]]
    assert [row["index"] for row in answer["rejected"]] == [1]


def test_a_refused_call_for_a_list_stores_none_of_its_events(api):
    body = {"user": "ann", "cursor": "wrong", "events": {"user": "ann", "item": "a"}}
    assert api.request("POST", "/v1/recommendations", body).status == 400
    assert api.status()["events"] == 0
