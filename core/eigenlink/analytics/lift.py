"""How much more recommended lists are clicked, and sell, than the control group's popular ones.

Visitors are what is randomised, and one visitor's lists are far from independent. So visitors are
dealt into groups by their hash, and the interval comes from the jackknife over those groups:

    lift = (treated clicks / treated lists) / (control clicks / control lists) − 1
    var log(1 + lift) = Σ over both arms of (G − 1) · var(log rate, leaving out one group)
"""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from scipy.special import stdtrit

from eigenlink.analytics.counts import GROUPS, Trial

CONFIDENCE = 0.95
LEAST_CLICKERS = 20  # groups with a click, or a purchase, in each arm

Verdict = Literal["better", "worse", "no clear difference", "too little data"]


class Rate(msgspec.Struct):
    shown: int
    clicked: int
    rate: Annotated[float | None, Meta(description="The share of lists that were clicked.")]

    @classmethod
    def of(cls, shown: int, clicked: int) -> Rate:
        return cls(shown, clicked, round(clicked / shown, 6) if shown else None)


class Lift(msgspec.Struct):
    verdict: Verdict
    treated: Rate
    control: Rate
    lift: Annotated[float | None, Meta(description="0.25 is 25% more clicks per list.")] = None
    low: Annotated[float | None, Meta(description="With `high`, its 95% interval.")] = None
    high: float | None = None


class ValueLift(msgspec.Struct):
    verdict: Verdict
    treated: Annotated[float, Meta(description="The value of all that this arm has bought.")]
    control: float
    lift: Annotated[float | None, Meta(description="0.25 is 25% more value per visitor.")] = None
    low: Annotated[float | None, Meta(description="With `high`, its 95% interval.")] = None
    high: float | None = None


class Comparison(Lift, kw_only=True):
    control_share: float
    started: Annotated[int, Meta(description="In Unix seconds.")]
    ended: Annotated[
        int | None, Meta(description="When its last list was served. Null while it runs.")
    ]
    value: Annotated[ValueLift, Meta(description="From its start to its end, by the back end.")]
    public_value: Annotated[ValueLift, Meta(description="The same, by what browsers reported.")]


def lift_of(trial: Trial) -> Lift:
    trial = np.maximum(trial, trial[..., 1:])  # a list was shown if clicked, even if that was lost
    totals = trial.sum(axis=1)
    treated, control = (Rate.of(*arm) for arm in totals.tolist())
    clickers = int(np.count_nonzero(trial[..., 1], axis=1).min())
    if clickers < LEAST_CLICKERS:
        return Lift("too little data", treated, control)
    others = totals[:, None] - trial
    variance = (GROUPS - 1) * np.log(others[..., 1] / others[..., 0]).var(axis=1).sum()
    ratio = (treated.clicked / treated.shown) / (control.clicked / control.shown)
    verdict, lift, low, high = _interval(ratio, variance, clickers - 1)
    return Lift(verdict, treated, control, lift, low, high)


def value_lift_of(values: NDArray[np.float64], control_share: float) -> ValueLift:
    """`values` is what each group has bought, in the treated arm and in the control arm.

    Chance deals visitors to the arms in a known ratio, so nobody need count them. A few large
    orders make the variance itself uncertain, so the degrees of freedom go by its kurtosis.
    """
    totals = (values := values.clip(min=0)).sum(axis=1)
    treated, control = totals.round(2).tolist()
    if np.count_nonzero(values > 1e-6, axis=1).min() < LEAST_CLICKERS or control_share >= 1:
        return ValueLift("too little data", treated, control)
    logarithms = np.log(totals[:, None] - values)
    parts = (GROUPS - 1) / GROUPS * (logarithms - logarithms.mean(axis=1, keepdims=True)) ** 2
    freedom = min(2 * parts.sum() ** 2 / max(GROUPS * parts.var(axis=1).sum(), 1e-30), GROUPS - 1)
    ratio = (totals[0] / (1 - control_share)) / (totals[1] / control_share)
    verdict, lift, low, high = _interval(ratio, parts.sum(), freedom)
    return ValueLift(verdict, treated, control, lift, low, high)


def _interval(ratio: float, variance: float, freedom: float) -> tuple[Verdict, float, float, float]:
    """`variance` is that of the ratio's logarithm."""
    margin = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance)
    lift, low, high = (ratio * np.exp([0, -margin, margin]) - 1).round(4).tolist()
    return "better" if low > 0 else "worse" if high < 0 else "no clear difference", lift, low, high
