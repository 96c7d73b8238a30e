"""Fits: their record, refusal and rollback."""

import dataclasses
import re

import numpy as np
import pytest

from eigenlink.models.ranker import Ranker
from eigenlink.models.ranker.comparison import compare
from eigenlink.operations import refit as refitting
from tests.models.planted import log_of
from tests.service.dashboard.owner import Owner
from tests.support import traffic


def fits(api):
    return api.get("/v1/models")["models"]


def serving(api):
    return api.get("/v1/recommendations", user="u0")["model"]


def test_refitting_lasts_from_the_request_until_a_fit_serves(api):
    api.visit("ann", "a")
    assert api.status().items() >= {"model": None, "refitting": False, "backlog": 0}.items()
    answer = api.request("POST", "/v1/refit")
    assert (answer.status, answer.body["refitting"]) == (202, True)
    api.refit()
    assert api.status()["model"] == serving(api) == fits(api)[0]["model"] is not None
    assert not api.status()["refitting"]


def test_a_refit_asked_for_during_another_still_waits(api, monkeypatch):
    fit = Ranker.fit

    def interrupted(*arguments, **options):
        api.call("POST", "/v1/refit")
        return fit(*arguments, **options)

    monkeypatch.setattr(Ranker, "fit", interrupted)
    api.refit()
    assert api.status()["refitting"]


def test_a_fit_records_its_hold_out_figure_beside_popularitys(api):
    api.record(traffic.visits(users=1500))
    api.refit()
    (fit,) = fits(api)
    assert (fit["status"], fit["events"], fit["users"], fit["items"]) == ("serving", 9000, 1500, 80)
    assert fit["holdout"]["ndcg"] > 2 * fit["holdout"]["popular"] > 0


def test_three_models_are_kept_and_rollback_goes_back_one(fitted):
    for _ in range(3):
        fitted.refit()
    assert [fit["status"] for fit in fits(fitted)] == ["serving", "kept", "kept", "retired"]
    for earlier in fits(fitted)[1:3]:
        assert fitted.call("POST", "/v1/models/rollback")["model"] == earlier["model"]
        fitted.settle()
        assert serving(fitted) == earlier["model"]
    assert fitted.request("POST", "/v1/models/rollback").status == 409


def test_a_rollback_that_names_its_model_can_be_retried(fitted):
    for _ in range(2):
        fitted.refit()
    newest, earlier, oldest = (fit["model"] for fit in fits(fitted))
    for _ in range(2):
        assert fitted.call("POST", "/v1/models/rollback", {"model": newest})["model"] == earlier
    assert fitted.request("POST", "/v1/models/rollback", {"model": oldest}).status == 409


def visits_across_topics(users):
    """New visitors, each of whom keeps to one range of page numbers, and no longer to one topic."""
    rng = np.random.default_rng(0)
    return [
        {"user": f"new{user}", "item": traffic.page(traffic.TOPICS[n % 4], user % 5 * 4 + n // 4)}
        for user in range(users)
        for n in rng.permutation(16)[:6].tolist()
    ]


@pytest.mark.parametrize("is_routine", [False, True])
def test_a_refit_is_compared_with_the_last_model_on_the_same_visits(api, monkeypatch, is_routine):
    api.record(traffic.visits(users=400))
    api.refit()
    monkeypatch.setattr(refitting, "_should_retrain", lambda progress: not is_routine)
    api.refit()
    api.record(visits_across_topics(400))
    api.refit()
    better, same, first = (fit["against_previous"] for fit in fits(api))
    assert (first, same["verdict"], same["events"]) == (None, "same", 0)
    assert (better["verdict"], better["events"]) == ("better", 1000)
    assert better["ndcg"] > better["previous"]
    page = Owner(api.app, api.key).read("models")
    assert re.search(
        "Better It scores .* the same 1,000 visits.* The same .* The first model", page
    )
    assert "–" not in page


def test_a_refit_is_the_same_on_more_of_the_same_visits_and_worse_if_it_is_spoiled():
    rng = np.random.default_rng(0)
    items = [user % 10 * 20 + rng.choice(20, 5, replace=False) for user in range(800)]
    log = log_of(np.arange(800).repeat(5), np.concatenate(items))
    newer = np.arange(len(log)) >= 3000
    previous = Ranker.fit(log.take(~newer))
    new = Ranker.fit(log, previous, retrain=False)
    backwards = dataclasses.replace(new.mlp, linear=-new.mlp.linear, output=-new.mlp.output)
    spoiled = dataclasses.replace(new, mlp=backwards)
    verdicts = [compare(log, newer, each, previous)[:2] for each in (new, spoiled)]
    assert verdicts == [("same", 400), ("worse", 400)]


def not_finite(ranker):
    statistics = np.full_like(ranker.embeddings.statistics, np.nan)
    embeddings = dataclasses.replace(ranker.embeddings, statistics=statistics)
    return dataclasses.replace(ranker, embeddings=embeddings)


def out_of_memory(ranker):
    raise MemoryError


@pytest.mark.parametrize(
    ("spoil", "status", "cause"),
    [(not_finite, "refused", "not finite"), (out_of_memory, "failed", "out of memory")],
)
def test_the_old_model_serves_on_after_a_bad_fit(fitted, monkeypatch, spoil, status, cause):
    old, fit = serving(fitted), Ranker.fit
    monkeypatch.setattr(Ranker, "fit", lambda *args, **options: spoil(fit(*args, **options)))
    fitted.call("POST", "/v1/refit")
    with fitted.site.store.jobs.lease("refit") as lease:
        refitting.refit(fitted.site, lease.hold)
    assert (serving(fitted), fitted.status()["refitting"]) == (old, False)
    assert fits(fitted)[0]["status"] == status
    assert cause in fitted.status()["problem"]
    monkeypatch.undo()
    fitted.refit()
    assert serving(fitted) != old
