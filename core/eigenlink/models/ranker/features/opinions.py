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
    judged = embeddings.directions(np.array(liked + disliked)) * embeddings.spectra[Spectrum.LINEAR]
    cosines = np.maximum(judged @ inputs.vectors.T * inputs.statistics[Statistic.UNIT], 0)
    return FeatureValues(np.log1p(np.maximum([values, -values], 0) @ cosines**2))


# People do open what is like a film that they hated. These are monotone, so that a dislike always
# pushes down and a liking always pulls up.
OPINIONS = Block(
    _opinions, [Feature("liked", 1, is_monotone=True), Feature("disliked", -5, is_monotone=True)]
)
