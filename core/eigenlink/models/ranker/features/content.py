"""How close each item is to the user's latest ones in content: words, tags, mentions, links."""

import math

import numpy as np

from eigenlink.models.content.model import LINKED_FROM, LINKS_TO, MENTIONED_BY, MENTIONS, RELATIONS
from eigenlink.models.ranker.content_candidates import FADING, FOLLOWS_ALIKE, MENTIONED_BY_ALIKE
from eigenlink.models.ranker.features.blocks import Block, Feature, FeatureValues, Inputs

READ_ITEMS = 12  # this many of the user's latest items count
LOG_FLOOR = 0.02

VIEWS = {"last": 0.0, "fading": FADING, "all": 1.0}
_VIEWS = (np.array([*VIEWS.values()])[:, None] ** np.arange(READ_ITEMS)).astype(np.float32)
_KINDS = MENTIONS, MENTIONED_BY, LINKS_TO, LINKED_FROM
_REFERENCE_ROWS = np.array([row for kind in _KINDS for row in (kind, RELATIONS + kind)])
_MENTIONS = ("mentioned by last", "mentioned by earlier", "mentions last", "mentions earlier")
# Only whether there is a link counts. How many pages link to an item would put hubs in every list.
_LINKS = ("linked from last", "linked from earlier", "links to last", "links to earlier")

ITEM_FEATURES = [
    *(
        Feature(f"{name} {view}", needs_order=view != "all")
        for name in ("words", "tags", "log words", "log tags", "words to best", "topics")
        for view in VIEWS
    ),
    *map(Feature, _MENTIONS),
    *(Feature(f"is {name}") for name in (*_MENTIONS, *_LINKS)),
    *map(Feature, ("follows alike", "mentioned by alike", "mentioned", "central", "has words")),
]
USER_FEATURES = [
    *map(Feature, ("read words", "best words", "best tags", "mention count", "link count"))
]


def _content(inputs: Inputs) -> FeatureValues:
    """Every feature is 0 where there are no words to go by."""
    content, items, ties = inputs.content, inputs.items, inputs.content_ties
    read = inputs.profile.items[:READ_ITEMS]
    if ties is None or not len(read):
        return FeatureValues(np.zeros((len(ITEM_FEATURES), len(items))), [0] * len(USER_FEATURES))
    mixes = _VIEWS[:, : len(read)] * inputs.profile.weights[: len(read)]
    mixes /= np.maximum(mixes.sum(1, keepdims=True), 1)
    cosines = np.concatenate(content.cosines(read, mixes, items))
    peaks = cosines[:, : inputs.candidate_count].max(1, initial=LOG_FLOOR, keepdims=True)
    vectors, read_vectors = content.vectors(items), content.vectors(read)
    references = np.minimum(ties.take(_REFERENCE_ROWS, 0), 2)
    of_items = (
        cosines,
        np.log1p(cosines / LOG_FLOOR),
        np.minimum(cosines / peaks, 1)[: len(VIEWS)],
        (vectors @ (mixes @ read_vectors).T).T,
        references[: len(_MENTIONS)],
        references > 0,
        np.log1p(ties[FOLLOWS_ALIKE : MENTIONED_BY_ALIKE + 1] / LOG_FLOOR),
        content.statistics(items)[:2],
        np.einsum("ij,ij->i", vectors[:, -8:], vectors[:, -8:])[None] > 0,
    )
    of_user = (
        np.count_nonzero(read_vectors.any(1)) / len(read),
        math.log(peaks[1, 0] / LOG_FLOOR),
        math.log(peaks[1 + len(VIEWS), 0] / LOG_FLOOR),
        math.log1p(np.count_nonzero(ties[MENTIONS, : inputs.candidate_count])),
        math.log1p(np.count_nonzero(ties[LINKS_TO, : inputs.candidate_count])),
    )
    return FeatureValues(np.concatenate(of_items), of_user)


CONTENT = Block(_content, ITEM_FEATURES, USER_FEATURES)
