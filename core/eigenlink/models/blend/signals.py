"""The candidates for one history and the signals of each. Training and serving both use this."""

from typing import NamedTuple

import numpy as np

from eigenlink.models.blend.space import ITEM_DAMPING, Space
from eigenlink.models.blend.taste import Taste
from eigenlink.models.events import Floats, Ints
from eigenlink.models.links import KINDS
from eigenlink.models.live import Live

CANDIDATES = 250
LINKED = 5


class Signals(NamedTuple):
    items: Ints
    values: Floats  # signals by items


def signals(space: Space, live: Live, taste: Taste, seen: Ints, also: Ints | None) -> Signals:
    extra = np.zeros(0, np.intp) if also is None else np.unique(also).astype(np.intp)
    live.grow(max(space.n_items, seen.max(initial=0) + 1, extra.max(initial=0) + 1))
    near = space.neighbours.take(taste.items, 0, mode="clip").ravel()
    strengths = space.strengths.take(taste.items, 0, mode="clip")
    links, sizes = live.links.leaving(taste.items[:LINKED].tolist())
    trending = live.trending()
    pool = np.concatenate((near, links["item"], trending, extra, seen))
    slot = np.empty(len(live.visitors), np.intp)
    slot[pool] = np.arange(len(pool))
    where = slot[pool]
    by_near, by_link = where[: len(near)], where[len(near) : len(near) + len(links)]
    nearness = [
        np.bincount(by_near, (strengths * v[:, None]).ravel(), len(pool)) for v in taste.views
    ]
    fading = links["count"] * taste.views[1, :LINKED].repeat(sizes)
    linked = np.bincount(by_link + links["kind"].astype(int) * len(pool), fading, KINDS * len(pool))
    table = np.vstack((*nearness, linked.reshape(KINDS, -1))).astype(float)
    promise = (table / (table.max(1, keepdims=True, initial=0) + 1e-9)).sum(0)
    promise[slot[trending]] = 99
    promise[slot[seen]] = 0
    chosen = np.argsort(-promise)[:CANDIDATES]
    chosen = np.union1d(chosen[promise[chosen] > 0], slot[extra])
    items = pool[chosen]
    features = (taste.views[:2] @ space.inputs(taste.items))[:, None] * space.filters
    latent = features.reshape(8, -1) @ space.rows(items).T
    latent *= space.degrees.take(items, mode="clip") ** ITEM_DAMPING
    soft = np.maximum(np.vstack((latent, table[:3, chosen])), 0)
    soft /= soft.max(1, keepdims=True, initial=0) + 1e-9
    counts = np.vstack((table[3:, chosen], live.heat(items).T))
    opinion = np.zeros(len(items))
    if taste.opinions is not None:
        opinion = space.directions(items) @ (taste.opinions @ space.directions(taste.items))
    return Signals(items, np.vstack((np.log(soft + 0.03), np.log(counts + 0.3), opinion)))
