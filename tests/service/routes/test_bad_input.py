"""Bad input gets a problem document that names its cause."""

import pytest

EVENT = b'{"user":"a","item":"b"}'


@pytest.fixture(scope="module")
def api(new_site):
    return new_site()


@pytest.mark.parametrize(
    ("method", "target", "body", "status", "cause"),
    [
        ("GET", "/v1/recommendations?usr=ann", None, 400, "unknown parameter 'usr'"),
        ("GET", "/v1/recommendations?n=0", None, 400, "$.n"),
        ("GET", "/v1/recommendations?n=201", None, 400, "$.n"),
        ("GET", "/v1/recommendations?n=ten", None, 400, "$.n"),
        ("GET", "/v1/recommendations?diversity=nan", None, 400, "$.diversity"),
        ("GET", "/v1/recommendations?user=", None, 400, "user is empty"),
        ("GET", "/v1/recommendations?user=a&user=b", None, 400, "'user' is given 2 times"),
        ("GET", "/v1/recommendations?users=a&history=b", None, 400, "history"),
        ("GET", "/v1/recommendations?user=%ff", None, 400, "not UTF-8"),
        ("GET", "/v1/recommendations?method=best", None, 400, "$.method"),
        ("GET", "/v1/recommendations?events=x", None, 400, "events"),
        ("GET", "/v1/similar", None, 400, "item"),
        ("GET", "/v1/status?verbose=1", None, 400, "verbose"),
        ("GET", "/v1/nothing", None, 404, "there is no route /v1/nothing"),
        ("PUT", "/v1/events", EVENT, 405, "not allowed"),
        ("POST", "/v1/recommendations", {"usr": "ann"}, 400, "usr"),
        ("POST", "/v1/recommendations?n=3", {"user": "ann"}, 400, "'n'"),
        ("POST", "/v1/recommendations", {"exclude": ["a"] * 1001}, 400, "$.exclude"),
        ("POST", "/v1/predictions", {"items": ["a"] * 1001}, 400, "$.items"),
        ("POST", "/v1/events", None, 400, "the body is empty"),
        ("POST", "/v1/events", [], 400, "holds no event"),
        ("POST", "/v1/events", b"user=ann", 400, "not JSON"),
        ("POST", "/v1/events", EVENT[:-3], 400, "not JSON"),
        ("POST", "/v1/events", b'{"user":"\xff","item":"b"}', 400, "UTF-8"),
        ("POST", "/v1/events", b'{"user":"\\ud800","item":"b"}', 400, "not JSON"),
        ("POST", "/v1/events", b'{"user":"a","item":"b","rating":NaN}', 400, "not JSON"),
        ("POST", "/v1/events", b"[" * 2_000_000, 400, "nested too deeply"),
        ("POST", "/v1/events", b"[" + b",".join([EVENT] * 10_001) + b"]", 413, "limit is 10,000"),
        ("POST", "/v1/events", b"[" + b"0," * 1_100_000 + b"0]", 413, "1,000,000 values"),
        ("POST", "/v1/events", b" " * (33 << 20), 413, "the body is over the limit"),
        ("PATCH", "/v1/settings", {"rating_scale": [5, 1]}, 400, "rating_scale"),
        ("PATCH", "/v1/settings", {"min_vistors": 1}, 400, "min_vistors"),
        ("PATCH", "/v1/settings", {"public_key": "mine"}, 400, "public_key is read-only"),
        ("PATCH", "/v1/settings", {"allowed_origins": ["example.org"]}, 400, "no origin"),
        ("PATCH", "/v1/settings", {"allowed_origins": ["https://a.org/b"]}, 400, "no origin"),
        ("PATCH", "/v1/settings", [], 400, "object"),
        ("POST", "/v1/models/rollback", None, 409, "no earlier model"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_the_cause_is_named(api, method, target, body, status, cause):
    answer = api.request(method, target, body)
    assert (answer.status, answer.body["status"]) == (status, status)
    assert answer.headers["Content-Type"] == "application/problem+json"
    assert cause in answer.body["detail"]
    assert api.status()["events"] == 0


def test_settings_that_were_read_can_be_sent_back(api):
    settings = api.configure(allowed_origins=["HTTPS://Example.org:443/"])
    assert settings["allowed_origins"] == ["https://example.org"]
    assert api.configure(**settings) == settings == api.get("/v1/settings")


def test_a_body_may_start_with_a_byte_order_mark(new_site):
    assert new_site().request("POST", "/v1/events", b"\xef\xbb\xbf" + EVENT).status == 202
