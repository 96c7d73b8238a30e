"""How like each item is to what the user liked, and to what they disliked."""

import numpy as np

from eigenlink.models.embeddings.items import Spectrum, Statistic
from eigenlink.models.ranker.features.blocks import Block, Feature, FeatureValues, Inputs

LATEST_OPINIONS = 40  # this many likings count, and as many dislikes


def _opinions(inputs: Inputs) -> FeatureValues:
    opinions, embeddings = inputs.profile.opinions, inputs.embeddings
    if not opinions:
        return FeatureValues(np.zeros((2, len(inputs.items))))
    liked = [item for item, opinion in opinions.items() if opinion > 0][:LATEST_OPINIONS]
    disliked = [item for item, opinion in opinions.items() if opinion < 0][:LATEST_OPINIONS]
    values = np.array([opinions[item] for item in liked + disliked], np.float32)
    judged = np.array(liked + disliked)
    directions = embeddings.directions(judged) * embeddings.spectra[Spectrum.LINEAR]
    cosines = directions @ inputs.vectors.T * inputs.statistics[Statistic.UNIT]
    if content := inputs.content:  # words stand in where either item has no embedding
        by_words = content.vectors(judged) @ content.vectors(inputs.items).T
        cosines = np.where(cosines, cosines, by_words)
    cosines = np.maximum(cosines, 0)
    return FeatureValues(np.log1p(np.maximum([values, -values], 0) @ cosines**2))


# People do open what is like a film that they hated. The least weights make sure that a dislike
# always pushes down, and a liking always pulls up.
OPINIONS = Block(
    _opinions, [Feature("liked", least_weight=1), Feature("disliked", least_weight=-5)]
)
