"""How alike items are, as a person would see it: for similar items, reasons and variety."""

import numpy as np

from eigenlink.models.blend.candidates import LINKED, candidates
from eigenlink.models.blend.space import Space
from eigenlink.models.events import Floats, Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.links import KINDS
from eigenlink.models.live import Live

DOUBT = 10.0  # an item with so many visitors is about half believed
DIVERSIFIED = 200  # variety is drawn from so many of the best, or from twice the list


def likeness(space: Space, live: Live, sources: Ints, also: Ints | None) -> tuple[Ints, Floats]:
    """The sources' candidates with `also`, and sources by these: the likeness, from 0 to 3.

    It is the cosine in the feature space, plus shared visitors and live links, both damped by the
    candidate's own traffic so that a hub is not like everything. An item with few visitors is
    marked down, since one of them would make it look like all else that they opened.
    """
    found = candidates(space, live, sources, sources, also, ordered=True)
    visitors = live.visitors[found.items] + DOUBT
    links = np.zeros(found.direct.shape)
    links[:LINKED] = found.links.reshape(LINKED, KINDS, -1).sum(1)[: len(sources)]
    total = np.maximum(space.directions(sources) @ space.directions(found.items).T, 0)
    for ties in (found.direct * visitors**-0.5, links * visitors**-0.8):
        total += ties / max(ties[:, : found.own].max(initial=0), ties.max(initial=1e-9) / 2)
    return found.items, total * (visitors - DOUBT + 1) / visitors


def diversified(space: Space, ranking: Ranking, amount: float, n: int) -> Ranking:
    """Pick the best item, mark down what is like it, and repeat: maximal marginal relevance."""
    size = min(len(ranking.items), max(DIVERSIFIED, 2 * n))
    if not amount or not size:
        return ranking
    vectors = space.directions(ranking.items[:size])
    merit = 1 - np.log1p(np.arange(size)) / np.log1p(max(size, DIVERSIFIED))
    overlap, picked = np.zeros(size), []
    for _ in range(min(n, size)):
        picked.append(best := int((merit - amount * overlap).argmax()))
        merit[best] = -np.inf
        np.maximum(overlap, vectors @ vectors[best], out=overlap)
    order = np.append(np.array(picked, np.intp), np.delete(np.arange(len(ranking.items)), picked))
    return Ranking(ranking.items[order], ranking.scores[order])
