"""The ranker's features, in named blocks. Training and serving both call `compute_features`."""

import numpy as np

from eigenlink.models.ranker.features import activity, affinity, content, opinions
from eigenlink.models.ranker.features.blocks import FeatureSet, FeatureValues, Inputs

BLOCKS = (
    affinity.AFFINITY,
    activity.TRANSITIONS,
    activity.POPULARITY,
    activity.COLD_ITEMS,
    activity.AGE,
    content.CONTENT,
    opinions.OPINIONS,
)

FEATURES = FeatureSet(
    [feature for block in BLOCKS for feature in block.item_features],
    [feature for block in BLOCKS for feature in block.user_features],
)


def compute_features(inputs: Inputs) -> FeatureValues:
    parts = [block.compute(inputs) for block in BLOCKS]
    return FeatureValues(
        np.concatenate([part.of_items for part in parts], dtype=np.float32),
        np.array([value for part in parts for value in part.of_user], np.float32),
    )
