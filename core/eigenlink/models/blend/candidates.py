"""The few hundred items worth scoring for one user, so that cost never follows the catalogue."""

from typing import NamedTuple

import numpy as np

from eigenlink.models.blend.space import Space
from eigenlink.models.blend.taste import RECENT_ITEMS
from eigenlink.models.events import Floats, Ints
from eigenlink.models.links import KINDS
from eigenlink.models.live import Live

CANDIDATES = 300
LINKED = 5  # the live links of so many of the latest items count

# What each finding is worth when there are more than `CANDIDATES`.
WORTH = {True: (1.5, 0.5, 1.0), False: (1.5, 0.5, 0.15)}  # direct, indirect, linked; by `ordered`
TREND_WORTH = {True: 1.0, False: 0.03}
RECENCY = (1 + 2 * 0.7 ** np.arange(RECENT_ITEMS, dtype=np.float32))[:, None]
LINK_WORTH = np.outer(0.5 ** np.arange(LINKED), [4, 1, 1, 0.5]).ravel()
FIRST_LINKS = np.arange(LINKED) * KINDS


class Candidates(NamedTuple):
    """Distinct items, and how each is tied to the user's own items."""

    items: Ints
    own: int  # so many come first, and are the method's own; the others were asked for
    direct: Floats  # the user's items by candidates: the strength of a direct neighbour
    indirect: Floats
    links: Floats | Ints  # live counts: the latest items and kinds of link, by candidates


def candidates(
    space: Space, live: Live, liked: Ints, seen: Ints, also: Ints | None, ordered: bool
) -> Candidates:
    """The liked items' neighbours and links, and what trends, less `seen`; then all of `also`."""
    rows, split = space.rows(liked), space.neighbours.direct
    near = space.neighbours.items.take(rows, 0)
    strengths = space.neighbours.strengths.take(rows, 0).astype(np.float32)
    links, sizes = live.links.leaving(liked[:LINKED].tolist())
    kinds, counts = FIRST_LINKS[: len(sizes)].repeat(sizes) + links["kind"], links["count"]
    asked = seen[:0] if also is None else also
    found = near.ravel(), links["item"], live.trending()
    pool = np.concatenate((*found, asked, seen), dtype=np.intp)
    live.grow(int(pool.max(initial=0)) + 1)

    # An item's slot is one of its places in the pool. Only cells just written are read, so the
    # table is never cleared, and this tells items apart without sorting them.
    size, table = len(pool), np.empty(len(live.visitors), np.intp)
    table[pool] = np.arange(size)
    slots = table.take(pool)
    near_end, links_end = near.size, near.size + len(links)
    trending_end = links_end + len(found[2])
    by_near, by_link = slots[:near_end].reshape(near.shape), slots[near_end:links_end]

    weighted = strengths * RECENCY[: len(rows)] if ordered else strengths
    promise = np.empty((3, size))
    promise[0] = np.bincount(by_near[:, :split].ravel(), weighted[:, :split].ravel(), size)
    promise[1] = np.bincount(by_near[:, split:].ravel(), weighted[:, split:].ravel(), size)
    promise[2] = np.sqrt(np.bincount(by_link, counts * LINK_WORTH.take(kinds), size))
    promise[:, slots[size - len(seen) :]] = 0
    total = WORTH[ordered] / promise.max(1, initial=1e-9) @ promise
    total[slots[links_end:trending_end]] += TREND_WORTH[ordered]
    total[slots[size - len(seen) :]] = 0
    chosen = (total > 0).nonzero()[0]
    if len(chosen) > CANDIDATES:
        chosen = chosen.take(total.take(chosen).argpartition(-CANDIDATES)[-CANDIDATES:])
    own = len(chosen)
    if len(asked):
        wanted = np.zeros(size, bool)
        wanted[slots[trending_end : size - len(seen)]] = True
        wanted[chosen] = False
        chosen = np.append(chosen, wanted.nonzero()[0])

    # Findings about items that were not chosen fall into one spare column.
    count = len(chosen)
    columns = np.full(size, count)
    columns[chosen] = np.arange(count)
    cells = columns.take(by_near)
    cells[:, split:] += count + 1
    cells += np.arange(0, len(rows) * 2 * (count + 1), 2 * (count + 1))[:, None]
    ties = np.zeros((len(rows), 2, count + 1), np.float32)
    ties.ravel()[cells] = strengths
    cells = kinds * (count + 1) + columns.take(by_link)
    linked = np.bincount(cells, counts, LINKED * KINDS * (count + 1)).reshape(-1, count + 1)
    return Candidates(pool.take(chosen), own, ties[:, 0, :-1], ties[:, 1, :-1], linked[:, :-1])
