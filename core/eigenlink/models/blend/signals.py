"""What is known of each candidate for one user. Training and serving both call `signals`."""

import math
from typing import NamedTuple

import numpy as np

from eigenlink.models.blend.candidates import candidates
from eigenlink.models.blend.space import (
    BROAD,
    FLAT,
    RESIDUAL,
    RIDGED,
    SMOOTH,
    SPECTRUM,
    COMMONNESS,
    INPUT,
    LOG_DEGREE,
    ONE,
    OUTPUT,
    RARITY,
    UNIT,
    Space,
)
from eigenlink.models.blend.taste import RECENT_ITEMS, Scale, Taste
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.links import KINDS, NEXT
from eigenlink.models.live import HALF_LIVES, Live

# A view weighs the user's items by how far back they are.
ALL, FADING, LAST = 1.0, 0.7, 0.0

# Signals from the feature space: the view, the traits of the user's items and of the candidates,
# and the power of S by which the features are weighted.
LATENT = {
    "latent": (ALL, INPUT, OUTPUT, FLAT),
    "latent smooth": (ALL, INPUT, OUTPUT, SMOOTH),
    "latent broad": (ALL, INPUT, OUTPUT, BROAD),
    "cosine": (ALL, UNIT, UNIT, SMOOTH),
    "regression": (ALL, INPUT, RESIDUAL, RIDGED),
    "latent fading": (FADING, INPUT, OUTPUT, FLAT),
    "latent smooth fading": (FADING, INPUT, OUTPUT, SMOOTH),
    "cosine last": (LAST, UNIT, UNIT, SMOOTH),
}
# Signals from neighbours: the view, and the trait of the user's items.
DIRECT = {
    "near": (ALL, ONE),
    "near common": (ALL, COMMONNESS),
    "near rare": (ALL, RARITY),
    "near fading": (FADING, ONE),
    "near last": (LAST, ONE),
}
INDIRECT = {"indirect": (ALL, ONE), "indirect fading": (FADING, ONE)}
AFFINITIES = (*LATENT, *DIRECT, *INDIRECT, "near many", "near best")
COUNTS = (
    *(
        f"{kind} {item}"
        for item in ("last", "second", "older")
        for kind in ("next to", "later than", "previous to", "earlier than")
    ),
    *(f"heat {life:.0f}" for life in HALF_LIVES),
    "new linked",
    "new heat",
)
SIGNALS = (
    *AFFINITIES,
    *(f"log {name}" for name in (*AFFINITIES, *COUNTS)),
    *("age", "idle", "degree", "liked", "disliked"),
)
CONTEXT = ("one", "length", "mainstream", "near", "latent", "cosine", "followers", "gap", "pace")

OPINIONS = 40  # the latest likings, and as many dislikes, pull and push their like

_SUMS = [*LATENT.values(), *DIRECT.values(), *INDIRECT.values()]
_VIEWS = (np.array([[row[0]] for row in _SUMS]) ** np.arange(RECENT_ITEMS)).astype(np.float32)
_SOURCE_TRAITS = np.array([row[1] for row in _SUMS])
_, _, _TARGET_TRAITS, _FILTERS = np.array(list(LATENT.values())).astype(int).T
# The links of the third, fourth and fifth last items are summed.
_BY_AGE = np.kron([[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0.7, 0.5]], np.eye(KINDS))
_FLOORS = np.array([[0.03]] * len(AFFINITIES) + [[0.2]] * len(COUNTS), np.float32)
_A, _D, _I, _N = len(AFFINITIES), len(LATENT), len(LATENT) + len(DIRECT), len(_SUMS)


class Signals(NamedTuple):
    items: Ints
    values: Floats  # `SIGNALS` by items
    context: Floats  # `CONTEXT`: what is known of the user, whatever the item
    personal: bool  # whether the history holds anything but dislikes


def signals(
    space: Space, live: Live, history: History, scale: Scale, ordered: bool, also: Ints | None
) -> Signals:
    """The candidates for this history, with every item in `also`, and their signals."""
    taste = Taste.of(history, scale)
    found = candidates(space, live, taste.items, history.items, also, ordered)
    items, length = found.items, len(taste.items)
    mine, theirs = space.rows(taste.items), space.rows(items)
    my_traits, traits = space.traits.take(mine, 0).T, space.traits.take(theirs, 0).T
    weights = _VIEWS[:, :length] * my_traits.take(_SOURCE_TRAITS, 0)
    if taste.opinions:
        weights *= taste.worth()

    values = np.empty((len(SIGNALS), len(items)), np.float32)
    affinities, logs, counts = values[:_A], values[_A:-5], values[2 * _A : -5]
    codes = space.codes.take(theirs, 0).astype(np.float32)
    features = weights[:_D] @ space.codes.take(mine, 0).astype(np.float32)
    features *= space.filters.take(_FILTERS, 0)
    np.multiply((codes @ features.T).T, traits.take(_TARGET_TRAITS, 0), affinities[:_D])
    np.matmul(weights[_D:_I], found.direct, affinities[_D:_I])
    np.matmul(weights[_I:], found.indirect, affinities[_I:_N])
    np.square(weights[_D] @ np.sqrt(found.direct), affinities[_N])
    found.direct.max(0, out=affinities[_N + 1], initial=0)
    # Scaled by the method's own candidates, so that what else was asked for changes no order.
    peaks = affinities[:, : found.own].max(1, initial=1e-6)
    affinities /= peaks[:, None]
    np.minimum(np.maximum(affinities, 0, out=affinities), 1, out=affinities)

    logs[:_A] = affinities
    counts[: len(_BY_AGE)] = _BY_AGE @ found.links
    counts[len(_BY_AGE) : -2] = live.heat(items).T
    counts[: len(_BY_AGE)].sum(0, out=counts[-2])
    counts[-1] = counts[-3]
    counts[-2:] *= 1 - traits[ONE]
    followers = counts[NEXT, : found.own].sum()
    logs += _FLOORS
    np.log(logs, logs)

    values[-5] = live.now - live.first_seen.take(items)
    values[-4] = live.now - live.last_seen.take(items)
    np.log1p(values[-5:-3] / 1800, values[-5:-3])
    values[-3] = traits[LOG_DEGREE]
    values[-2:] = _opinions(space, taste, codes, traits[UNIT]) if taste.opinions else 0

    before, last = [0, 0, *history.times[-2:].tolist()][-2:]
    context = (
        1,
        math.log(length or 1),
        my_traits[LOG_DEGREE].sum() / (length or 1),
        math.log(peaks[_D] + 0.01),
        math.log(peaks[0] + 0.01),
        peaks[3] / (length or 1),
        math.log1p(followers),
        math.log1p(max(live.now - last, 0) / 600) if last else 0,
        math.log1p(max(last - before, 0) / 600) if before else 0,
    )
    return Signals(items, values, np.array(context, np.float32), length > 0)


def _opinions(space: Space, taste: Taste, codes: Floats, units: Floats) -> Floats:
    """How like each candidate is to what the user liked, and to what they disliked."""
    liked = [item for item, opinion in taste.opinions.items() if opinion > 0][:OPINIONS]
    disliked = [item for item, opinion in taste.opinions.items() if opinion < 0][:OPINIONS]
    opinions = np.array([taste.opinions[item] for item in liked + disliked], np.float32)
    cosines = (
        space.directions(np.array(liked + disliked)) * space.filters[SPECTRUM] @ codes.T * units
    )
    return np.log1p(np.maximum([opinions, -opinions], 0) @ np.maximum(cosines, 0) ** 2)
