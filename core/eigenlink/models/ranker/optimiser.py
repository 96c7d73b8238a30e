"""Fitting the MLP to examples: sampled softmax loss, minimised by Adam (Kingma and Ba, 2015)."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.events import Bools, Floats
from eigenlink.models.ranker.features import ITEM_FEATURES, USER_FEATURES
from eigenlink.models.ranker.mlp import Mlp

HIDDEN_UNITS = 48
EPOCHS = 16
BATCH = 32
LEARNING_RATE = 0.01
WEIGHT_DECAY = 1.5e-3
PRIOR_STRENGTH = 10.0  # the weight decay grows by this, divided by the number of examples

IS_MONOTONE = np.array([feature.is_monotone for feature in ITEM_FEATURES])


class Examples(NamedTuple):
    """Each example holds some candidates for one user, and says which of them were then opened."""

    of_items: Floats  # examples by candidates by features
    of_user: Floats  # examples by features
    offsets: Floats  # the logarithm of how many candidates each one stands for
    opened: Floats  # the weight of each candidate as the right answer


class Scaling(NamedTuple):
    """Standardises features. One that must not be used has the gain 0."""

    mean: Floats
    gain: Floats

    @classmethod
    def of(cls, rows: Floats, is_usable: Bools, least_deviation: float) -> Self:
        return cls(rows.mean(0), is_usable / np.maximum(rows.std(0), least_deviation))


def optimise(examples: Examples, is_ordered: bool) -> Mlp:
    """Train on standardised features, and return weights that apply to raw ones."""
    rng, count = np.random.default_rng(0), len(examples.opened)
    item_mask, user_mask = (
        np.array([is_ordered or not feature.needs_order for feature in features])
        for features in (ITEM_FEATURES, USER_FEATURES)
    )
    sample = examples.of_items[:: count // 500 + 1].reshape(-1, len(ITEM_FEATURES))
    items = Scaling.of(sample.astype(np.float32), item_mask, 0.3)
    users = Scaling.of(examples.of_user, user_mask, 0.5)
    start = Mlp.untrained().linear * item_mask
    opened = examples.opened / examples.opened.sum(1).mean()

    weights, mlp = _random_weights(rng)
    adam = Adam(weights, EPOCHS * count // BATCH)
    for _ in range(adam.steps):
        rows = rng.integers(count, size=BATCH)
        raw = examples.of_items[rows].astype(np.float32)
        batch = Examples(
            (raw - items.mean) * items.gain,
            (examples.of_user[rows] - users.mean) * users.gain,
            examples.offsets[rows] + raw @ start,
            opened[rows],
        )
        adam.step(
            flattened(gradient(mlp, batch)) + (WEIGHT_DECAY + PRIOR_STRENGTH / count) * weights
        )
        mlp.linear[IS_MONOTONE & (mlp.linear * start < 0)] = 0
        mlp.of_items[IS_MONOTONE] = 0
    trained = _unscaled(mlp, items, users)
    return replace(trained, linear=start + trained.linear)


def gradient(mlp: Mlp, batch: Examples) -> Mlp:
    """The gradient of `mean(−Σ opened · log softmax(scores + offsets))` for each weight."""
    size, candidates, _ = batch.of_items.shape
    features = batch.of_items.reshape(size * candidates, -1)
    sums = (features @ mlp.of_items).reshape(size, candidates, -1)
    sums += (batch.of_user @ mlp.of_user + mlp.bias)[:, None]
    units = np.maximum(sums, 0, out=sums).reshape(size * candidates, -1)
    scores = (features @ mlp.linear + units @ mlp.output).reshape(size, -1) + batch.offsets

    odds = np.exp(scores - scores.max(1, keepdims=True))
    expected = odds * (batch.opened.sum(1) / odds.sum(1))[:, None]
    errors = ((expected - batch.opened) / size).ravel()
    unit_errors = (units > 0) * errors[:, None]
    example_errors = unit_errors.reshape(size, candidates, -1).sum(1) * mlp.output
    return Mlp(
        linear=errors @ features,
        of_items=features.T @ unit_errors * mlp.output,
        of_user=batch.of_user.T @ example_errors,
        bias=example_errors.sum(0),
        output=errors @ units,
    )


def flattened(mlp: Mlp) -> Floats:
    return np.concatenate([*vars(mlp).values()], axis=None)


class Adam:
    """Changes the weights in place, at a rate that falls to 0 over the given number of steps."""

    def __init__(self, weights: Floats, steps: int) -> None:
        self.steps, self._weights, self._done = steps, weights, 0
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, gradient: Floats) -> None:
        self._done += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient**2 - self._square)
        deviation = np.sqrt(self._square / (1 - 0.99**self._done)) + 1e-8
        self._weights -= LEARNING_RATE * (1 - self._done / self.steps) * self._mean / deviation
        self._weights[np.abs(self._weights) < 1e-12] = 0  # denormal numbers are very slow


def _random_weights(rng: np.random.Generator) -> tuple[Floats, Mlp]:
    """One vector of all weights, and an MLP whose arrays are views of it."""
    n_item, n_user, units = len(ITEM_FEATURES), len(USER_FEATURES), HIDDEN_UNITS
    ends = np.cumsum([n_item, n_item * units, n_user * units, units, units])
    weights = np.zeros(ends[-1], np.float32)
    weights[ends[0] : ends[3]] = rng.normal(0, n_item**-0.5, ends[3] - ends[0])
    linear, of_items, of_user, bias, output = np.split(weights, ends[:-1])
    return weights, Mlp(
        linear, of_items.reshape(-1, units), of_user.reshape(-1, units), bias, output
    )


def _unscaled(mlp: Mlp, items: Scaling, users: Scaling) -> Mlp:
    of_items, of_user = mlp.of_items * items.gain[:, None], mlp.of_user * users.gain[:, None]
    bias = mlp.bias - items.mean @ of_items - users.mean @ of_user
    return Mlp(mlp.linear * items.gain, of_items, of_user, bias, mlp.output.copy())
