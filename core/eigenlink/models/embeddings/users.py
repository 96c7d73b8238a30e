"""Folding a user in: r·V, where r holds the weight that each item has for the user."""

from typing import NamedTuple

import numpy as np

from eigenlink.models.embeddings.items import ItemEmbeddings
from eigenlink.models.events import Floats, Ints


class UserEmbedding(NamedTuple):
    """r·V, with the r that it was made from."""

    items: Ints
    weights: Floats
    vector: Floats


def fold_in(
    embeddings: ItemEmbeddings, items: Ints, weights: Floats, start: UserEmbedding | None = None
) -> UserEmbedding:
    """The embedding of a user who gives these distinct items these weights.

    r·V is linear in r. So from `start`, an earlier embedding of the user, only the items whose
    weights have changed since are looked up.
    """
    if start is None:
        return UserEmbedding(items, weights, weights @ embeddings.inputs(items))
    now, then = (
        set(zip(each.tolist(), its_weights.tolist(), strict=True))
        for each, its_weights in ((items, weights), start[:2])
    )
    if not (changes := [*(now - then), *((item, -weight) for item, weight in then - now)]):
        return start
    changed, differences = zip(*changes, strict=True)
    added = np.array(differences, np.float32) @ embeddings.inputs(np.array(changed))
    return UserEmbedding(items, weights, start.vector + added)
