"""How close each item is to the user's own, in the SVD feature space and as their neighbour."""

import math

import numpy as np

from eigenlink.models.embeddings.items import Spectrum, Statistic
from eigenlink.models.events import Floats
from eigenlink.models.ranker.features.blocks import Block, Feature, FeatureValues, Inputs
from eigenlink.models.ranker.profile import RECENT_ITEMS

# A view weighs each of the user's items by this number, to the power of how far back it is.
ALL, FADING, LAST = 1.0, 0.7, 0.0
# The user's vectors. The first is r·V. Each other sums a view of items that a statistic scales.
WHOLE, ALL_UNIT, FADING_INPUT, LAST_UNIT = range(4)
SUMMED = (ALL, Statistic.UNIT), (FADING, Statistic.INPUT), (LAST, Statistic.UNIT)

# Dot products: the user's vector, the statistic that scales the item's, and the spectrum.
LATENT = {
    "latent": (WHOLE, Statistic.OUTPUT, Spectrum.FLAT),
    "latent smooth": (WHOLE, Statistic.OUTPUT, Spectrum.SMOOTH),
    "latent broad": (WHOLE, Statistic.OUTPUT, Spectrum.BROAD),
    "cosine": (ALL_UNIT, Statistic.UNIT, Spectrum.SMOOTH),
    "regression": (WHOLE, Statistic.REGRESSED, Spectrum.RIDGE),
    "latent fading": (FADING_INPUT, Statistic.OUTPUT, Spectrum.FLAT),
    "latent smooth fading": (FADING_INPUT, Statistic.OUTPUT, Spectrum.SMOOTH),
    "cosine last": (LAST_UNIT, Statistic.UNIT, Spectrum.SMOOTH),
}
# Sums of neighbours' strengths: the view of the user's items, and the statistic that scales them.
DIRECT = {
    "near": (ALL, Statistic.KNOWN),
    "near common": (ALL, Statistic.COMMONNESS),
    "near rare": (ALL, Statistic.RARITY),
    "near fading": (FADING, Statistic.KNOWN),
    "near last": (LAST, Statistic.KNOWN),
}
INDIRECT = {"indirect": (ALL, Statistic.KNOWN), "indirect fading": (FADING, Statistic.KNOWN)}

NEEDS_ORDER = {
    **{name: vector in (FADING_INPUT, LAST_UNIT) for name, (vector, *_) in LATENT.items()},
    **{name: view != ALL for name, (view, _) in (DIRECT | INDIRECT).items()},
    "near many": False,
    "near best": False,
}
LOG_FLOOR = 0.03

_SUMS = *SUMMED, *DIRECT.values(), *INDIRECT.values()
_VIEWS = (np.array([[view] for view, _ in _SUMS]) ** np.arange(RECENT_ITEMS)).astype(np.float32)
_SUM_STATISTICS = np.array([statistic for _, statistic in _SUMS])
_USER_VECTORS, _ITEM_STATISTICS, _SPECTRA = np.array([*LATENT.values()]).T
_NEAR, _LATENT, _COSINE = map([*NEEDS_ORDER].index, ("near", "latent", "cosine"))


def _affinity(inputs: Inputs) -> FeatureValues:
    """Each affinity is scaled to the best candidate's, and enters as it is and as a logarithm."""
    length = len(inputs.recent_vectors)
    weights = _VIEWS[:, :length] * inputs.recent_statistics.take(_SUM_STATISTICS, 0)
    weights *= inputs.profile.weights[:length]
    summed, direct = weights[: len(SUMMED)], weights[len(SUMMED) : -len(INDIRECT)]
    ties = inputs.ties
    affinities = np.concatenate(
        (
            _latent(inputs, summed),
            direct @ ties.direct,
            weights[-len(INDIRECT) :] @ ties.indirect,
            # Several weak ties and one strong tie have the same sum, and mean different things.
            np.square(direct[:1] @ np.sqrt(ties.direct)),
            ties.direct.max(0, initial=0, keepdims=True),
        )
    )
    # Only the ranker's own candidates set the scale, so asking for more items changes no order.
    peaks = affinities[:, : inputs.candidate_count].max(1, initial=1e-6)
    scaled = np.minimum(np.maximum(affinities / peaks[:, None], 0), 1)
    of_user = (
        math.log(length or 1),
        inputs.recent_statistics[Statistic.LOG_DEGREE].sum() / (length or 1),
        math.log(peaks[_NEAR] + 0.01),
        math.log(peaks[_LATENT] + 0.01),
        peaks[_COSINE] / (length or 1),
    )
    degrees = inputs.statistics[Statistic.LOG_DEGREE, None]
    return FeatureValues(np.concatenate((scaled, np.log(scaled + LOG_FLOOR), degrees)), of_user)


def _latent(inputs: Inputs, weights: Floats) -> Floats:
    vectors = np.concatenate((inputs.user_vector[None], weights @ inputs.recent_vectors))
    queries = vectors.take(_USER_VECTORS, 0) * inputs.embeddings.spectra.take(_SPECTRA, 0)
    products: Floats = (inputs.vectors @ queries.T).T * inputs.statistics.take(_ITEM_STATISTICS, 0)
    return products


AFFINITY = Block(
    _affinity,
    [
        Feature(prefix + name, needs_order)
        for prefix in ("", "log ")
        for name, needs_order in NEEDS_ORDER.items()
    ]
    + [Feature("degree")],
    [*map(Feature, ("length", "mainstream", "best near", "best latent", "best cosine"))],
)
