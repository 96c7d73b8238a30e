"""Features from the live counts, which are current to the last event."""

import math

import numpy as np

from eigenlink.models.embeddings.items import Statistic
from eigenlink.models.popularity.counts import HALF_LIVES
from eigenlink.models.popularity.transitions import KINDS, NEXT
from eigenlink.models.ranker.candidates import LAST_ITEMS
from eigenlink.models.ranker.features.blocks import Block, Feature, FeatureValues, Inputs

LOG_FLOOR = 0.2
AGE_UNIT = 1800  # seconds; far shorter times are all alike, as they are in a bulk import
PAUSE_UNIT = 600

# The transitions of the third, fourth and fifth last items are summed.
_AGES = np.array([[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0.7, 0.5]])
_BY_AGE = np.kron(_AGES, np.eye(KINDS)).astype(np.float32)
_ALL_AGES = _BY_AGE.sum(0)


def _transitions(inputs: Inputs) -> FeatureValues:
    transitions = inputs.ties.transitions
    followers = transitions[NEXT, : inputs.candidate_count].sum()
    return FeatureValues(np.log(_BY_AGE @ transitions + LOG_FLOOR), [math.log1p(followers)])


TRANSITIONS = Block(
    _transitions,
    [
        Feature(f"{kind} {item}", needs_order=True)
        for item in ("last", "second", "older")
        for kind in ("next to", "later than", "previous to", "earlier than")
    ],
    [Feature("followers", needs_order=True)],
)


def _popularity(inputs: Inputs) -> FeatureValues:
    counts, fitted = inputs.counts, inputs.embeddings.visits
    visitors = np.concatenate((inputs.decayed.T, counts.visitors.take(inputs.items)[None]))
    # These say how much evidence the site has, and so what a count is worth.
    of_user = math.log1p(counts.clock), math.log1p(fitted), min(fitted / (counts.clock + 1), 1)
    return FeatureValues(np.log(visitors + LOG_FLOOR, dtype=np.float32), of_user)


POPULARITY = Block(
    _popularity,
    [
        *(Feature(f"popularity {life:.0f}", needs_order=True) for life in HALF_LIVES),
        Feature("visitors"),
    ],
    [Feature("site traffic"), Feature("fitted traffic"), Feature("fitted share")],
)


def _cold_items(inputs: Inputs) -> FeatureValues:
    """The counts that the embeddings lack, as the fit knew only one of the two items, or none."""
    is_known, transitions = inputs.statistics[Statistic.KNOWN], inputs.ties.transitions
    from_cold = (1 - inputs.recent_statistics[Statistic.KNOWN, :LAST_ITEMS]).repeat(KINDS)
    counts = (
        np.where(is_known, from_cold @ transitions[: len(from_cold)], _ALL_AGES @ transitions),
        inputs.decayed[:, -1] * (1 - is_known),
    )
    return FeatureValues(np.log(np.array(counts) + LOG_FLOOR))


COLD_ITEMS = Block(
    _cold_items, [Feature("cold transitions", least_weight=0.7), Feature("cold visitors")]
)


def _age(inputs: Inputs) -> FeatureValues:
    counts, items = inputs.counts, inputs.items
    seen = np.array([counts.first_seen.take(items), counts.last_seen.take(items)])
    ages = np.log1p((counts.now - seen) / AGE_UNIT) * (seen > 0)
    before, last = [0, 0, *inputs.history.times[-2:].tolist()][-2:]  # a time of 0 is not known
    of_user = (
        math.log1p(max(counts.now - last, 0) / PAUSE_UNIT) if last else 0,
        math.log1p(max(last - before, 0) / PAUSE_UNIT) if before else 0,
    )
    return FeatureValues(ages, of_user)


AGE = Block(
    _age,
    [Feature("age", needs_order=True), Feature("idle", needs_order=True)],
    [Feature("pause", needs_order=True), Feature("pace", needs_order=True)],
)
