"""Each comparison with popular links stands alone, with its dates."""

import time

import numpy as np
import pytest
from msgspec.structs import replace

from eigenlink.analytics.counts import GROUPS, today
from eigenlink.storage.config import change_config


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on by some seconds."""
    real_ns, ahead = time.time_ns, [0]
    monkeypatch.setattr(time, "time_ns", lambda: real_ns() + sum(ahead) * 10**9)
    monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9)
    return ahead.append


def browse(api, visitors, treated_rate, control_rate):
    """Each visitor gets a list, and of every ten in an arm, so many click."""
    clicks, seen = [], {"popular": 0, "personal": 0}
    for n in range(visitors):
        answer = api.get("/v1/recommendations", user=f"u{n}", n=1)
        source = answer["source"]
        seen[source] += 1
        if seen[source] % 10 < (control_rate if source == "popular" else treated_rate):
            clicks.append({"user": f"u{n}", "item": "clicked", "list": answer["list"]})
    api.record(clicks)


def totals(comparison):
    return [sum(comparison[arm][n] for arm in ("treated", "control")) for n in ("shown", "clicked")]


def test_a_new_comparison_at_the_same_share_starts_from_nothing(fitted, owner, wait):
    start = int(time.time())
    fitted.configure(control_share=0.5)
    browse(fitted, 200, 10, 5)
    wait(60)
    fitted.configure(control_share=0)
    (first,) = fitted.get("/v1/stats")["comparisons"]
    wait(600)
    owner.send(owner.fill("settings", "Save settings", control_share="50"))
    assert totals(fitted.get("/v1/stats")["lift"]) == [0, 0]
    browse(fitted, 200, 5, 10)

    stats = fitted.get("/v1/stats")
    second = stats["lift"]
    assert stats["comparisons"] == [second, first]
    assert (first["verdict"], second["verdict"]) == ("better", "worse")
    assert second["lift"] == pytest.approx(-0.5, abs=0.05)
    assert start <= first["started"] <= first["ended"] < start + 660 <= second["started"]
    assert (second["ended"], second["control_share"]) == (None, 0.5)
    latest, earlier = owner.read("clicks").split("Earlier comparisons")
    assert time.strftime("%b %Y, %H:%M UTC", time.gmtime(second["started"])) in latest
    assert "less often" in latest
    assert "better" in earlier


def test_a_late_click_counts_in_the_comparison_that_served_its_list(fitted):
    fitted.configure(control_share=0.5)
    token = fitted.get("/v1/recommendations", user="u0")["list"]
    fitted.get("/v1/stats")
    time.sleep(0.002)
    for share in (0.2, 0.5):
        fitted.configure(control_share=share)
    fitted.record([{"user": "u0", "item": "a", "list": token}])
    assert [*map(totals, fitted.get("/v1/stats")["comparisons"])] == [[0, 0], [1, 1]]


def test_other_changes_do_not_restart_a_comparison(fitted, owner):
    fitted.configure(control_share=0.07)
    browse(fitted, 3, 10, 10)
    fitted.configure(control_share=0.07, min_visitors=2)
    owner.send(owner.fill("settings", "Save settings", max_age="30"))
    assert [*map(totals, fitted.get("/v1/stats")["comparisons"])] == [[3, 3]]


def test_counts_from_before_comparisons_were_dated_still_show(fitted, wait):
    space, day = fitted.site.store.keyspace, today() - 10
    fitted.configure(control_share=0.5)
    change_config(space, lambda config: replace(config, comparison=0))
    space.write(("SET", f"trial:{day}:0.5", np.tile([4, 1], 2 * GROUPS).astype(">u4").tobytes()))
    space.set(trial_share="0.5")
    assert totals(fitted.get("/v1/stats", days=7)["lift"]) == [0, 0]
    browse(fitted, 2, 10, 10)
    assert totals(fitted.get("/v1/stats")["lift"]) == [1026, 258]
    wait(5)
    for share in (0, 0.5):
        fitted.configure(control_share=share)
    new, old = fitted.get("/v1/stats")["comparisons"]
    assert (totals(new), totals(old), old["started"]) == ([0, 0], [1026, 258], day * 86_400)
