"""From a method's answers to its figures."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec
import numpy as np

from eigenlink.evaluation.split import Split
from eigenlink.models.events import Bools, Floats, Ints

RESAMPLES = 1000
CONFIDENCE = 0.95
LEAST_USERS = 5  # fewer give no interval


class Answers(NamedTuple):
    lists: Ints | None = None  # questions by places
    ratings: Floats | None = None


class Improvement(msgspec.Struct):
    """How much better than the baseline, where 0.5 is 50% better, with a 95% interval."""

    value: float
    low: float | None
    high: float | None


class Figures(msgspec.Struct, kw_only=True):
    """A figure is None where it does not apply."""

    ndcg: float | None = None
    recall: float | None = None
    coverage: float | None = None
    lift: Improvement | None = None
    rmse: float | None = None
    mae: float | None = None
    rating_lift: Improvement | None = None


def figures(split: Split, own: Answers, baseline: Answers, newcomer: bool | None) -> Figures:
    """The figures over newcomers' questions, over regulars', or with None over all."""
    log, found = split.log, Figures()

    def among(flags: Bools) -> Ints:
        return np.arange(len(flags)) if newcomer is None else np.flatnonzero(flags == newcomer)

    asked = among(split.lists.newcomer)
    if own.lists is not None and baseline.lists is not None and len(asked):
        rows, lists = split.lists.rows[asked], own.lists[asked]
        gains, usual = (_gains(each, log.items[rows]) for each in (lists, baseline.lists[asked]))
        found.ndcg, found.recall = float(gains.mean()), float((gains > 0).mean())
        found.coverage = len(np.unique(lists[lists >= 0])) / len(np.unique(log.items))
        found.lift = lift(log.users[rows], gains, usual, lambda ratio: ratio - 1)

    asked = among(split.ratings.newcomer)
    if own.ratings is not None and baseline.ratings is not None and len(asked):
        rows = split.ratings.rows[asked]
        errors, usual = (
            each[asked] - log.ratings[rows] for each in (own.ratings, baseline.ratings)
        )
        found.rmse, found.mae = float(np.mean(errors**2) ** 0.5), float(np.abs(errors).mean())
        found.rating_lift = lift(log.users[rows], errors**2, usual**2, lambda ratio: 1 - ratio**0.5)
    return found


def lift(
    users: Ints, own: Floats, usual: Floats, of: Callable[[float], float]
) -> Improvement | None:
    """`of(Σ own / Σ usual)`. The bootstrap draws whole users, as one user's answers are alike."""
    if not usual.any():
        return None
    value = of(float(own.sum() / usual.sum()))
    _, user = np.unique(users, return_inverse=True)
    sums = np.stack([np.bincount(user, own), np.bincount(user, usual)])
    draws = np.random.default_rng(0).integers(sums.shape[1], size=(RESAMPLES, sums.shape[1]))
    above, below = (side[draws].sum(axis=1) for side in sums)
    ratios = np.divide(above, below, out=np.full(RESAMPLES, np.inf), where=below > 0)
    ends = np.quantile(ratios, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], method="nearest")
    if sums.shape[1] < LEAST_USERS or not np.isfinite(ends).all():
        return Improvement(value, None, None)
    low, high = sorted(of(float(end)) for end in ends)
    return Improvement(value, low, high)


def _gains(lists: Ints, wanted: Ints) -> Floats:
    """Each list's NDCG. With one item wanted, that is 1 / log₂(1 + its place), or 0."""
    gains: Floats = (lists == wanted[:, None]) @ (1 / np.log2(np.arange(lists.shape[1]) + 2))
    return gains
