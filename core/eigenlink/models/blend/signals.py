"""What is known of each candidate for one user. Training and serving both call `signals`.

This runs for every list, where a NumPy call costs more than the arithmetic in it. So signals of
one kind are rows of one product, written straight into their place.
"""

import math
from typing import NamedTuple

import numpy as np

from eigenlink.models.blend import layout
from eigenlink.models.blend.candidates import LINKED, Candidates, candidates
from eigenlink.models.blend.layout import DIRECT_ROWS, INDIRECT_ROWS, LATENT_ROWS
from eigenlink.models.blend.space import Filter, Space, Trait
from eigenlink.models.blend.taste import RECENT_ITEMS, Scale, Taste
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.links import KINDS, NEXT
from eigenlink.models.live import Live

OPINIONS = 40  # the latest likings, and as many dislikes, pull and push their like
AGE_UNIT = 1800  # seconds; far shorter times are all alike, as they are in a bulk import
PAUSE_UNIT = 600

_SUMS = [*layout.LATENT.values(), *layout.DIRECT.values(), *layout.INDIRECT.values()]
_VIEWS = (np.array([[row[0]] for row in _SUMS]) ** np.arange(RECENT_ITEMS)).astype(np.float32)
_SOURCE_TRAITS = np.array([row[1] for row in _SUMS])
_TARGET_TRAITS, _FILTERS = np.array([row[2:] for row in layout.LATENT.values()]).T
# The links of the third, fourth and fifth last items are summed.
_BY_AGE = np.kron([[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0.7, 0.5]], np.eye(KINDS))
_FLOORS = np.array([[0.03]] * len(layout.AFFINITIES) + [[0.2]] * len(layout.COUNTS), np.float32)
_NEAR, _LATENT, _COSINE = map(layout.AFFINITIES.index, ("near", "latent", "cosine"))


class Signals(NamedTuple):
    items: Ints
    values: Floats  # `layout.SIGNALS` by items
    context: Floats  # `layout.CONTEXT`
    personal: bool  # whether the history holds anything but dislikes


def signals(
    space: Space, live: Live, history: History, scale: Scale, ordered: bool, also: Ints | None
) -> Signals:
    """The candidates for this history, with every item in `also`, and their signals."""
    taste = Taste.of(history, scale)
    found = candidates(space, live, taste.items, history.items, also, ordered)
    my_codes, my_traits = space.describe(taste.items)
    codes, traits = space.describe(found.items)
    weights = _VIEWS[:, : len(taste.items)] * my_traits.take(_SOURCE_TRAITS, 0)
    if taste.worth is not None:
        weights *= taste.worth

    values = np.empty((len(layout.SIGNALS), len(found.items)), np.float32)
    affinities, logarithms = values[layout.AFFINITY_ROWS], values[layout.LOGARITHM_ROWS]
    features = weights[LATENT_ROWS] @ my_codes * space.filters.take(_FILTERS, 0)
    np.multiply((codes @ features.T).T, traits.take(_TARGET_TRAITS, 0), affinities[LATENT_ROWS])
    _write_neighbours(affinities, weights, found)
    # Scaled by the method's own candidates, so that what else was asked for changes no order.
    peaks = affinities[:, : found.own].max(1, initial=1e-6)
    affinities /= peaks[:, None]
    np.minimum(np.maximum(affinities, 0, out=affinities), 1, out=affinities)

    logarithms[: len(affinities)] = affinities
    known = my_traits[Trait.KNOWN, :LINKED].tolist(), traits[Trait.KNOWN]
    _write_counts(logarithms[len(affinities) :], live, found, *known)
    logarithms += _FLOORS
    np.log(logarithms, logarithms)

    facts = values[layout.FACT_ROWS]
    facts[0] = live.now - live.first_seen.take(found.items)
    facts[1] = live.now - live.last_seen.take(found.items)
    np.log1p(facts[:2] / AGE_UNIT, facts[:2])
    facts[2] = traits[Trait.LOG_DEGREE]
    values[layout.OPINION_ROWS] = _opinions(space, taste, codes, traits) if taste.opinions else 0

    context = _context(live, history, found, my_traits[Trait.LOG_DEGREE].tolist(), peaks.tolist())
    return Signals(found.items, values, context, len(taste.items) > 0)


def _write_neighbours(affinities: Floats, weights: Floats, found: Candidates) -> None:
    np.matmul(weights[DIRECT_ROWS], found.direct, affinities[DIRECT_ROWS])
    np.matmul(weights[INDIRECT_ROWS], found.indirect, affinities[INDIRECT_ROWS])
    # Several weak ties and one strong tie have the same sum, and mean different things.
    np.square(weights[_NEAR] @ np.sqrt(found.direct), affinities[-2])
    found.direct.max(0, out=affinities[-1], initial=0)


def _write_counts(
    counts: Floats, live: Live, found: Candidates, mine_known: list[float], known: Floats
) -> None:
    links, heat, new = counts[: len(layout.LINKS)], counts[len(layout.LINKS) : -2], counts[-2:]
    links[:] = _BY_AGE @ found.links
    heat[:] = live.heat(found.items).T
    links.sum(0, out=new[0])
    new[1] = heat[-1]
    new *= 1 - known
    if not all(mine_known):
        from_new = np.repeat(np.subtract(1, mine_known), KINDS)
        new[0] += from_new @ found.links[: len(from_new)] * known


def _opinions(space: Space, taste: Taste, codes: Floats, traits: Floats) -> Floats:
    """How like each candidate is to what the user liked, and to what they disliked."""
    liked = [item for item, opinion in taste.opinions.items() if opinion > 0][:OPINIONS]
    disliked = [item for item, opinion in taste.opinions.items() if opinion < 0][:OPINIONS]
    opinions = np.array([taste.opinions[item] for item in liked + disliked], np.float32)
    judged = space.directions(np.array(liked + disliked)) * space.filters[Filter.SPECTRUM]
    cosines = np.maximum(judged @ codes.T * traits[Trait.UNIT], 0)
    likeness: Floats = np.log1p(np.maximum([opinions, -opinions], 0) @ cosines**2)
    return likeness


def _context(
    live: Live, history: History, found: Candidates, log_degrees: list[float], peaks: list[float]
) -> Floats:
    length = len(log_degrees) or 1
    before, last = [0, 0, *history.times[-2:].tolist()][-2:]  # a time of 0 is not known
    context = (
        1,
        math.log(length),
        sum(log_degrees) / length,
        math.log(peaks[_NEAR] + 0.01),
        math.log(peaks[_LATENT] + 0.01),
        peaks[_COSINE] / length,
        math.log1p(found.links[NEXT, : found.own].sum()),
        math.log1p(max(live.now - last, 0) / PAUSE_UNIT) if last else 0,
        math.log1p(max(last - before, 0) / PAUSE_UNIT) if before else 0,
    )
    return np.array(context, np.float32)
