"""Every form acts once, with no help from JavaScript, and a lost answer locks nobody out."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest

from eigenlink.errors import UnavailableError
from eigenlink.storage.jobs import Jobs
from tests.service.dashboard.owner import Owner, words
from tests.support.clients import api_process

LEAKED = "no longer: it has leaked"


def secret_key_in(response):
    found = re.search(r"sk_[\w-]+", response.text)
    return found and found[0]


@pytest.fixture
def twice(api, owner, redis_url):
    """Sends a form to two API processes at once. The owner's browser gets neither answer."""
    apps = [api_process(api.sites) for _ in range(2)]

    def send(form):
        with ThreadPoolExecutor() as threads:
            answers = list(threads.map(lambda app: owner.copy(app).send(form), apps))
        assert [answer.status_code for answer in answers] == [200, 200]
        return answers

    return send


@pytest.mark.parametrize("overlap", ["for a day", LEAKED])
def test_a_double_click_makes_one_secret_key_and_both_answers_show_it(api, owner, twice, overlap):
    form = owner.fill("keys", "Make a new secret key", overlap=overlap)
    (key,) = {secret_key_in(answer) for answer in (*twice(form), owner.send(form))}
    assert api.with_key(key).request("GET", "/v1/status").status == 200
    assert api.request("GET", "/v1/status").status == (401 if overlap == LEAKED else 200)


def test_a_new_secret_key_whose_answer_is_lost_is_shown_until_it_is_copied(api, owner):
    form = owner.fill("keys", "Make a new secret key", overlap=LEAKED)
    owner.get("keys")  # an impatient reload overtakes the form
    owner.copy(api.app).send(form)
    assert api.request("GET", "/v1/status").status == 401
    assert "You have made a new secret key" in owner.read()
    key = secret_key_in(owner.get("keys"))
    assert Owner(api.app, key).is_signed_in
    assert key not in owner.cookie.value

    assert secret_key_in(owner.send(owner.fill("keys", "I have copied it"))) is None
    assert secret_key_in(owner.send(form)) is None
    assert owner.is_signed_in
    assert api.with_key(key).request("GET", "/v1/status").status == 200


def test_a_cookie_stolen_earlier_does_not_follow_to_the_new_key(api, owner):
    owner.get("keys")
    thief = owner.copy(api.app)
    owner.send(owner.fill("keys", "Make a new secret key", overlap=LEAKED))
    assert (owner.is_signed_in, thief.is_signed_in) == (True, False)


def test_a_second_new_secret_key_can_be_asked_for(api, owner):
    first, second = (
        secret_key_in(owner.send(owner.fill("keys", "Make a new secret key", overlap=LEAKED)))
        for _ in range(2)
    )
    statuses = [api.with_key(key).request("GET", "/v1/status").status for key in (first, second)]
    assert statuses == [401, 200]


@pytest.mark.parametrize("name", ["public key", "signing secret"])
def test_a_double_click_replaces_the_other_keys_once(api, owner, twice, name):
    old = api.get("/v1/settings")[name.replace(" ", "_")]
    answers = twice(owner.fill("keys", f"Make a new {name}"))
    new = api.get("/v1/settings")[name.replace(" ", "_")]
    assert new != old
    assert all(new in answer.text for answer in answers)
    assert owner.read("keys").count(f"An earlier {name} works") == 1


def test_tokens_under_a_replaced_signing_secret_work_only_for_the_overlap(api, owner, public):
    def status(secret):
        token = jwt.encode({"sub": "ann", "exp": time.time() + 600}, jwt.Key.from_secret(secret))
        return public.request("GET", "/v1/recommendations", token=token).status

    secrets = [api.get("/v1/settings")["signing_secret"]]
    for overlap, expected in (("for a day", [200, 200]), (LEAKED, [403, 403, 200])):
        owner.send(owner.fill("keys", "Make a new signing secret", overlap=overlap))
        secrets.append(api.get("/v1/settings")["signing_secret"])
        assert [status(secret) for secret in reversed(secrets)] == expected[::-1]


def test_a_double_click_goes_back_one_model(fitted, owner, twice):
    models = [fitted.status()["model"]]
    for _ in range(2):
        fitted.refit()
        models.append(fitted.status()["model"])
    other_tab = owner.fill("models", "Go back one")
    twice(owner.fill("models", "Go back one"))
    owner.send(other_tab)
    assert fitted.status()["model"] == models[1]


def test_a_stale_tab_does_not_roll_back_a_model_that_it_never_showed(fitted, owner):
    fitted.refit()
    form = owner.fill("models", "Go back one")
    fitted.refit()
    newest = fitted.status()["model"]
    assert "no longer the one in use" in words(owner.send(form))
    assert fitted.status()["model"] == newest


def test_a_double_click_asks_for_one_refit(api, owner, twice):
    twice(owner.fill("models", "Refit now"))
    assert api.site.store.jobs.state().refits.asked == 1


def test_a_form_that_failed_can_be_sent_again(api, owner, monkeypatch):
    def fail(self):
        raise UnavailableError("Redis is away")

    form = owner.fill("models", "Refit now")
    with monkeypatch.context() as patch:
        patch.setattr(Jobs, "ask_refit", fail)
        assert owner.send(form).status_code == 503
    owner.send(form)
    assert api.status()["refitting"]


def test_a_late_repeat_erases_no_newer_events(api, owner, twice):
    api.visit("ann", "a")
    form = owner.fill("visitors", "Erase", {"user": "ann"})
    twice(form)
    api.visit("ann", "b")
    assert "has been erased" in words(owner.send(form))
    assert [event["item"] for event in api.events_of("ann")] == ["b"]


def test_a_late_repeat_undoes_no_newer_change(api, owner):
    api.visit("ann", "a")
    forms = [
        owner.fill("item", "Hide it", {"item": "a"}),
        owner.fill("clicks", "Compare on 10%"),
        owner.fill("setup", "Read my site", address="site.test"),
    ]
    for form in forms:
        owner.send(form)
    api.put({"item": "a", "hidden": False})
    settings = api.configure(control_share=0, allowed_origins=[], sources=[])
    for form in forms:
        assert owner.send(form).status_code == 200
    assert (api.get("/v1/settings"), api.links("popular")) == (settings, ["a"])


def test_signing_out_twice_ends_the_session_for_every_copy_of_its_cookie(api, owner, twice):
    twice(owner.fill("keys", "Sign out"))
    assert not owner.is_signed_in
