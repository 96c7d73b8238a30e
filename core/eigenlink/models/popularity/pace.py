"""A site's own pace: the mix of half-lives that best predicts what its visitors open next.

The chance of an item is modelled as `Σ share · decayed count / sum of all decayed counts`, over the
half-lives. The shares are fitted by expectation-maximisation, on the log's last interactions.
"""

import numpy as np

from eigenlink.models.events import Floats, Ints, Log
from eigenlink.models.popularity.counts import HALF_LIVES, decayed_totals
from eigenlink.models.popularity.interactions import first_interaction_rows

COUNTED, PREDICTED = 300_000, 20_000  # of the last first interactions
LEAST_PREDICTED = 100
ROUNDS = 50
# A half-life of ten interactions would let a few clicks turn the list over.
IS_STEADY = HALF_LIVES > 10


def fit_pace(log: Log, is_ordered: bool = True) -> Floats | None:
    """Each half-life's share, or None if the log is too short or its order means nothing."""
    if not is_ordered:
        return None
    items = log.items[first_interaction_rows(log)[-COUNTED:]]
    ticks = np.arange(max(len(items) // 2, len(items) - PREDICTED), len(items))
    if len(ticks) < LEAST_PREDICTED:
        return None
    chances = np.array([_counts_before(items, half_life)[ticks] for half_life in HALF_LIVES]).T
    chances *= IS_STEADY / decayed_totals(ticks[:, None])
    # One more part stands for the items that no count foresees.
    chances = np.column_stack((chances, np.full(len(ticks), 1 / len(np.unique(items)))))
    shares = np.ones(chances.shape[1])
    for _ in range(ROUNDS):
        shares = shares * (chances / (chances @ shares)[:, None]).mean(0)
    found: Floats = shares[:-1]
    return found / found.sum() if found.sum() > 1e-6 else None


def _counts_before(items: Ints, half_life: float) -> Floats:
    """For each interaction, its item's decayed count just before it."""
    ticks = items.argsort(kind="stable")
    # Each item's logarithms lie far above those of the item before, so one running sum serves all.
    floors = np.cumsum(np.diff(items[ticks], prepend=-1) != 0) * (len(items) / half_life + 100)
    logarithms = ticks / half_life + floors
    earlier = np.append(-np.inf, np.logaddexp2.accumulate(logarithms)[:-1])
    counts = np.empty(len(items))
    counts[ticks] = np.exp2(earlier - logarithms)
    return counts
