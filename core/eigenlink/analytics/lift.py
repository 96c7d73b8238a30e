"""How much more often recommended lists are clicked than the control group's popular ones.

Visitors are what is randomised, and one visitor's lists are far from independent. So visitors are
dealt into groups by their hash, and the interval comes from the jackknife over those groups:

    lift = (treated clicks / treated lists) / (control clicks / control lists) − 1
    var log(1 + lift) = Σ over both arms of (G − 1) · var(log rate, leaving out one group)
"""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta
from scipy.special import stdtrit

from eigenlink.analytics.counts import GROUPS, Trial

CONFIDENCE = 0.95
LEAST_CLICKERS = 20  # groups with a click, in each arm


class Rate(msgspec.Struct):
    shown: int
    clicked: int
    rate: Annotated[float | None, Meta(description="The share of lists that were clicked.")]

    @classmethod
    def of(cls, shown: int, clicked: int) -> "Rate":
        return cls(shown, clicked, round(clicked / shown, 6) if shown else None)


class Lift(msgspec.Struct):
    verdict: Literal["better", "worse", "no clear difference", "too little data"]
    treated: Rate
    control: Rate
    lift: Annotated[float | None, Meta(description="0.25 is 25% more clicks per list.")] = None
    low: Annotated[float | None, Meta(description="With `high`, its 95% interval.")] = None
    high: float | None = None


class Comparison(Lift, kw_only=True):
    control_share: float
    started: Annotated[int, Meta(description="In Unix seconds.")]
    ended: Annotated[
        int | None, Meta(description="When its last list was served. Null while it runs.")
    ]


def lift_of(trial: Trial) -> Lift:
    trial = np.maximum(trial, trial[..., 1:])  # a list was shown if clicked, even if that was lost
    totals = trial.sum(axis=1)
    treated, control = (Rate.of(*arm) for arm in totals.tolist())
    clickers = np.count_nonzero(trial[..., 1], axis=1).min()
    if clickers < LEAST_CLICKERS:
        return Lift("too little data", treated, control)
    others = totals[:, None] - trial
    variance = (GROUPS - 1) * np.log(others[..., 1] / others[..., 0]).var(axis=1).sum()
    margin = stdtrit(clickers - 1, (1 + CONFIDENCE) / 2) * np.sqrt(variance)
    ratio = (treated.clicked / treated.shown) / (control.clicked / control.shown)
    lift, low, high = (ratio * np.exp([0, -margin, margin]) - 1).round(4).tolist()
    if low <= 0 <= high:
        return Lift("no clear difference", treated, control, lift, low, high)
    return Lift("better" if low > 0 else "worse", treated, control, lift, low, high)
