import numpy as np
import pytest
from scipy.special import log_softmax

from eigenlink.models.ranker.features.blocks import FeatureValues
from eigenlink.models.ranker.mlp import Mlp
from eigenlink.models.ranker.optimiser import Examples, gradient


def loss(mlp, batch):
    """By way of the function that serves, so that training and serving can't drift apart."""
    pairs = zip(batch.of_items, batch.of_user, strict=True)
    scores = np.array([mlp.scores(FeatureValues(items.T, user)) for items, user in pairs])
    return -(batch.opened * log_softmax(scores + batch.offsets, axis=1)).sum(1).mean()


def test_the_gradient_is_that_of_the_loss():
    rng = np.random.default_rng(0)
    mlp = Mlp(*(rng.normal(size=shape) for shape in (5, (5, 4), (3, 4), 4, 4)))
    inputs = (rng.normal(size=shape) for shape in ((6, 7, 5), (6, 3), (6, 7)))
    batch = Examples(*inputs, opened=rng.random((6, 7)) * (rng.random((6, 7)) < 0.3))
    for name, slopes in vars(gradient(mlp, batch)).items():
        weights = getattr(mlp, name)
        for cell in np.ndindex(weights.shape):
            before = loss(mlp, batch)
            weights[cell] += 1e-7
            assert (loss(mlp, batch) - before) / 1e-7 == pytest.approx(slopes[cell], abs=1e-4)
            weights[cell] -= 1e-7
