"""Fits: their record, refusal and rollback."""

import dataclasses

import numpy as np
import pytest

from eigenlink.models.blend import Blend
from eigenlink_worker import refitting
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
    fit = Blend.fit

    def interrupted(*arguments, **options):
        api.call("POST", "/v1/refit")
        return fit(*arguments, **options)

    monkeypatch.setattr(Blend, "fit", interrupted)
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
        assert serving(fitted) == earlier["model"]
    assert fitted.request("POST", "/v1/models/rollback").status == 409


def not_finite(blend):
    space = dataclasses.replace(blend.space, traits=np.full_like(blend.space.traits, np.nan))
    return dataclasses.replace(blend, space=space)


def out_of_memory(blend):
    raise MemoryError


@pytest.mark.parametrize(
    ("spoil", "status", "cause"),
    [(not_finite, "refused", "not finite"), (out_of_memory, "failed", "out of memory")],
)
def test_the_old_model_serves_on_after_a_bad_fit(fitted, monkeypatch, spoil, status, cause):
    old, fit = serving(fitted), Blend.fit
    monkeypatch.setattr(Blend, "fit", lambda *args, **options: spoil(fit(*args, **options)))
    fitted.call("POST", "/v1/refit")
    with fitted.site.store.work.lease("refit") as lease:
        refitting.refit(fitted.site, lease)
    assert (serving(fitted), fitted.status()["refitting"]) == (old, False)
    assert fits(fitted)[0]["status"] == status
    assert cause in fitted.status()["problem"]
    monkeypatch.undo()
    fitted.refit()
    assert serving(fitted) != old
