import re

import jwt
import pytest

from eigenlink.domain import keys
from eigenlink.domain.times import DAY, now
from eigenlink_service.dashboard import sessions
from eigenlink_service.dashboard.wiring import ACTIONS, PAGES
from tests.service.dashboard.owner import Owner, form_in, words


def test_without_a_session_there_is_only_the_sign_in_page(api):
    client = api.app.test_client()
    answers = [client.get(f"/dashboard{path}") for path in PAGES]
    refusals = [client.post(f"/dashboard{path}") for path in ACTIONS if path != "/sign-out"]
    assert {answer.status_code for answer in refusals} == {403}
    assert all('type="password"' in answer.text for answer in answers + refusals)
    assert not any(api.name in answer.text for answer in answers + refusals)


def test_signing_in_leads_to_the_page_that_was_asked_for(api):
    api.visit("ann", "a & b")
    client = api.app.test_client()
    page = client.get("/dashboard/item?item=a+%26+b")
    for key in ("mistyped", f"{api.key}\u200b "):
        form = form_in(page, "Sign in", key=key)
        page = client.post(form.action, data=form.fields, follow_redirects=True)
    assert "a & b" in words(page)
    assert "Items like it" in words(page)


def test_a_form_that_outlived_its_session_leads_back_to_its_page(api):
    headers = {"Referer": "http://localhost/dashboard/models"}
    page = api.app.test_client().post("/dashboard/models/refit", headers=headers)
    assert "was not carried out" in words(page)
    assert form_in(page, "Sign in").fields["next"] == "/dashboard/models"


@pytest.mark.parametrize(
    "wanted", ["https://elsewhere.example", "//elsewhere.example", "/dashboard/..", "/dashboard?\n"]
)
def test_signing_in_leads_nowhere_else(api, wanted):
    answer = api.app.test_client().post("/dashboard/sign-in", data={"key": api.key, "next": wanted})
    assert answer.location == "/dashboard"


def test_only_a_secret_key_signs_in_and_it_names_the_site(api, public, new_site):
    for key in ("", "wrong", "☃", public.key, f"sk_nowhere_{'0' * 40}"):
        stranger = Owner(api.app, key)
        assert (stranger.entry.status_code, stranger.is_signed_in) == (403, False)
    other = new_site()
    assert f"Site {other.name} " in Owner(api.app, other.key).read()


def test_guessing_is_slowed(new_site):
    app = new_site(EIGENLINK_RATE_LIMIT="0.01").app
    assert [Owner(app, "guess").entry.status_code for _ in range(2)] == [403, 429]


def test_the_cookie_is_guarded_and_holds_no_key(api, owner):
    cookie = owner.cookie
    assert (cookie.http_only, cookie.same_site, cookie.secure) == (True, "Lax", False)
    assert set(jwt.decode(cookie.value, options={"verify_signature": False})) == {
        "site",
        "csrf",
        "exp",
        "fingerprint",
        "seeds",
    }
    behind_tls = owner.client.post(
        "/dashboard/sign-in", data={"key": api.key}, headers={"X-Forwarded-Proto": "https"}
    )
    assert "; Secure" in behind_tls.headers["Set-Cookie"]


def test_an_altered_or_expired_cookie_is_no_session(api, owner, new_site, monkeypatch):
    good = owner.cookie.value
    claims = jwt.decode(good, options={"verify_signature": False})
    moved = jwt.encode(
        claims | {"site": new_site().name}, jwt.Key.from_secret("k" * 32)
    ).rpartition(".")[0]
    for value in (
        "nonsense",
        f"{moved}.{good.rpartition('.')[2]}",
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, jwt.Key.from_secret(api.get("/v1/settings")["signing_secret"])),
        jwt.encode({"site": ["?"]}, jwt.Key.from_secret("k" * 32)),
    ):
        owner.client.set_cookie(sessions.COOKIE, value, path="/dashboard")
        assert not owner.is_signed_in
    monkeypatch.setattr(sessions.time, "time", lambda: 1e9)
    assert not Owner(api.app, api.key).is_signed_in


def test_signing_out(owner):
    assert owner.is_signed_in
    owner.post("sign-out")
    assert not owner.is_signed_in


def test_every_form_needs_its_own_sessions_token(api, owner):
    anothers = Owner(api.app, api.key).csrf
    for path in ACTIONS:
        for token in ("", "☃", anothers):
            assert owner.post(path[1:], csrf=token, min_visitors="9").status_code == 403
    assert api.get("/v1/settings")["min_visitors"] == 3


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost"}, 303),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 303),
    ],
)
def test_another_sites_page_cannot_even_sign_in(api, headers, status):
    answer = api.app.test_client().post(
        "/dashboard/sign-in", data={"key": api.key}, headers=headers
    )
    assert answer.status_code == status


def test_a_session_lasts_as_long_as_its_key(api, owner, monkeypatch):
    colleague = Owner(api.app, api.key)
    shown = owner.post("keys", role="secret", overlap="for a day")
    new = api.with_key(re.search(r"sk_[\w-]+", shown.text)[0])
    assert new.status() and api.status()  # noqa: PT018
    assert colleague.is_signed_in
    assert colleague.post("keys", role="secret", overlap="for a day").status_code == 403

    monkeypatch.setattr(sessions, "now", lambda: now() + DAY)
    monkeypatch.setattr(keys, "now", lambda: now() + DAY)
    assert (owner.is_signed_in, colleague.is_signed_in) == (True, False)


def test_a_leaked_key_ends_at_once(api, owner, public):
    thief = Owner(api.app, api.key)
    for role in ("public", "secret"):
        owner.post("keys", role=role, overlap="no longer: it has leaked")
    assert (owner.is_signed_in, thief.is_signed_in) == (True, False)
    assert api.request("GET", "/v1/status").status == 401
    assert public.request("GET", "/v1/popular").status == 401


def test_pages_have_a_strict_policy_and_are_never_cached(owner):
    for answer in (owner.get(), owner.get("item", item="none")):
        policy = answer.headers["Content-Security-Policy"]
        assert set(re.findall("'.*?'", policy)) == {"'none'", "'self'"}
        assert "frame-ancestors 'none'" in policy
        assert "no-store" in answer.headers["Cache-Control"]


def test_bad_input_gets_a_page_that_names_the_cause(api, owner):
    api.visit("ann", "a")
    for answer, status, cause in (
        (owner.get("item", item="b"), 404, "no item 'b'"),
        (owner.get("item"), 400, "Item is empty"),
        (owner.get("visitors", user="x" * 300), 400, "the limit is 256"),
        (owner.post("item/adjust", {"item": "a"}, boost="nan"), 400, "A boost is a number"),
        (owner.post("models/rollback"), 409, "no earlier model"),
        (owner.post("keys", role="secret", overlap="?"), 400, "how long"),
        (owner.post("origins", origin="ftp://example.org"), 400, "not a web address"),
        (owner.post("settings", exclude_patterns="x" * 500_000), 413, "limit"),
    ):
        assert (answer.status_code, answer.mimetype) == (status, "text/html")
        assert cause in words(answer)
