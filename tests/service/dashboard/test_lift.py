"""The lift's interval, against simulated visitors whose true lift is known."""

import numpy as np
import pytest

from eigenlink.analytics.counts import GROUPS
from eigenlink.analytics.lift import lift_of


def simulated(rng, visitors, share, lift):
    """A few visitors see most lists, and a few click far more than the rest."""
    is_control = rng.random(visitors) < share
    shown = np.ceil(rng.lognormal(0.7, 1.2, visitors)).astype(int)
    keenness = rng.beta(0.5, 4, visitors) * 0.6
    clicked = rng.binomial(shown, keenness * np.where(is_control, 1, 1 + lift))
    groups = is_control * GROUPS + rng.integers(GROUPS, size=visitors)
    sums = [np.bincount(groups, each, 2 * GROUPS) for each in (shown, clicked)]
    return np.stack(sums, axis=1).astype(np.int64).reshape(2, GROUPS, 2)


@pytest.mark.parametrize(
    ("visitors", "share", "lift"), [(400, 0.5, 0), (1500, 0.1, 0.3), (5000, 0.2, -0.2)]
)
def test_the_interval_holds_the_true_lift_95_times_in_100(visitors, share, lift):
    rng = np.random.default_rng(0)
    found = [lift_of(simulated(rng, visitors, share, lift)) for _ in range(600)]
    held = [each.low <= lift <= each.high for each in found if each.lift is not None]
    assert len(held) > 500
    assert 0.92 < np.mean(held) < 0.98


@pytest.mark.parametrize(
    ("visitors", "lift", "verdict"),
    [
        (0, 0, "too little data"),
        (60, 0.5, "too little data"),
        (20_000, 0.5, "better"),
        (20_000, -0.5, "worse"),
    ],
)
def test_verdicts(visitors, lift, verdict):
    assert lift_of(simulated(np.random.default_rng(0), visitors, 0.5, lift)).verdict == verdict


def test_one_busy_visitor_in_each_arm_proves_nothing():
    trial = np.zeros((2, GROUPS, 2), np.int64)
    trial[:, 0] = (10_000, 5000), (10_000, 100)
    assert lift_of(trial).verdict == "too little data"
