"""Fitting the MLP to examples: sampled softmax loss, minimised by Adam (Kingma and Ba, 2015)."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.events import Floats, Ints
from eigenlink.models.ranker.features.blocks import FeatureSet
from eigenlink.models.ranker.mlp import Mlp

EPOCHS = 16
BATCH = 32
LEARNING_RATE = 0.01
FULL_RATE_STEPS = 1000  # fine-tuning for longer takes a lower rate, which leaves less noise
WEIGHT_DECAY = 1.5e-3
STEP = np.float32(2**-9)  # of a standard deviation
PRIOR_STRENGTH = 10.0  # the weight decay grows by this, divided by the number of examples


class Examples(NamedTuple):
    """Each example holds some candidates for one user, and says which of them were then opened."""

    of_items: Floats  # examples by candidates by features
    of_user: Floats  # examples by features
    offsets: Floats  # the logarithm of how many candidates each one stands for
    opened: Floats  # the weight of each candidate as the right answer

    @classmethod
    def stacked(cls, examples: Iterable[Examples]) -> Self | None:
        """Single examples of one width as one set, which is never in memory twice."""
        buffers, last = [bytearray() for _ in cls._fields], None
        for last in examples:
            for buffer, part in zip(buffers, last, strict=True):
                buffer += part.tobytes()
        parts = zip(buffers, last or (), strict=False)
        arrays = [np.frombuffer(data, one.dtype).reshape(-1, *one.shape) for data, one in parts]
        return cls(*arrays) if arrays else None


class Scaling(NamedTuple):
    """Standardises the features that vary. The weights of the others can't be trained."""

    mean: Floats  # of every feature
    columns: Ints
    deviation: Floats  # of the features in those columns

    @classmethod
    def of(cls, rows: Floats, least_deviation: float) -> Self:
        columns = np.flatnonzero(np.ptp(rows, axis=0))
        return cls(rows.mean(0), columns, np.maximum(rows.std(0), least_deviation)[columns])

    def applied(self, values: Floats) -> Floats:
        """The varying features, standardised."""
        return (values.take(self.columns, -1) - self.mean[self.columns]) / self.deviation

    def in_fixed_point(self, values: Floats) -> Ints:
        """As `applied`, in units of `STEP` and in the memory that these half floats took.

        Every batch is widened to single precision, which is far quicker from integers.
        """
        shape = *values.shape[:-1], len(self.columns)
        steps = values.view(np.int16).ravel()[: math.prod(shape)].reshape(shape)
        for start in range(0, len(values), 500):
            some = self.applied(values[start : start + 500]) / STEP
            steps[start : start + 500] = np.rint(some).clip(-(2**15), 2**15 - 1)
        return steps


def optimise(examples: Examples, features: FeatureSet, start: Mlp, is_prior: bool = True) -> Mlp:
    """Train from `start`, on standardised features. The result applies to raw ones.

    Weight decay draws the weights back to `start` if it `is_prior`, and else to 0. So a site moves
    them only as far as its own evidence bears out (L²-SP: Li, Grandvalet and Davoine, 2018).
    The examples are overwritten.
    """
    count = len(examples.opened)
    some = slice(None, None, count // 1000 + 1)
    sample = examples.of_items[some][np.isfinite(examples.offsets[some])].astype(np.float32)
    items, users = Scaling.of(sample, 0.3), Scaling.of(examples.of_user, 0.5)
    opened = examples.opened / examples.opened.sum(1).mean()
    steps, of_user = items.in_fixed_point(examples.of_items), users.applied(examples.of_user)
    least = (
        np.array([each.least_weight for each in features.of_items])[items.columns] * items.deviation
    )

    weights, mlp = _as_one_vector(_for_scaled(start, items, users))
    anchor, decay = weights * is_prior, WEIGHT_DECAY + PRIOR_STRENGTH / count
    batches = _shuffled_batches(count)
    slowing = max(len(batches) / FULL_RATE_STEPS, 1) ** 0.5 if is_prior else 1
    adam = Adam(weights, len(batches), LEARNING_RATE / slowing)
    for rows in batches:
        of_items = steps.take(rows, 0).astype(np.float32)
        of_items *= STEP
        batch = Examples(of_items, of_user[rows], examples.offsets[rows], opened[rows])
        adam.step(_flattened(gradient(mlp, batch)) + decay * (weights - anchor))
        np.copyto(mlp.linear, least, "same_kind", where=mlp.linear * least < least**2)
        mlp.of_items[least != 0] = 0
    return _for_raw(mlp, start, items, users)


def _shuffled_batches(count: int) -> Ints:
    """The examples of each step. An epoch takes every example once."""
    rng = np.random.default_rng(0)
    rows = np.concatenate([rng.permutation(count) for _ in range(EPOCHS)])
    return rows[: len(rows) // BATCH * BATCH].reshape(-1, BATCH)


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


def _flattened(mlp: Mlp) -> Floats:
    return np.concatenate([*vars(mlp).values()], axis=None)


class Adam:
    """Changes the weights in place, at a rate that falls to 0 over the given number of steps."""

    def __init__(self, weights: Floats, steps: int, rate: float) -> None:
        self._weights, self._steps, self._rate, self._done = weights, steps, rate, 0
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, gradient: Floats) -> None:
        self._done += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient**2 - self._square)
        deviation = np.sqrt(self._square / (1 - 0.99**self._done)) + 1e-8
        self._weights -= self._rate * (1 - self._done / self._steps) * self._mean / deviation
        self._weights[np.abs(self._weights) < 1e-12] = 0  # denormal numbers are very slow


def _as_one_vector(mlp: Mlp) -> tuple[Floats, Mlp]:
    """One vector of all weights, and an MLP whose arrays are views of it."""
    weights, arrays = _flattened(mlp).astype(np.float32), vars(mlp).values()
    parts = np.split(weights, np.cumsum([array.size for array in arrays])[:-1])
    return weights, Mlp(*(part.reshape(old.shape) for part, old in zip(parts, arrays, strict=True)))


def _for_scaled(mlp: Mlp, items: Scaling, users: Scaling) -> Mlp:
    """The same function, of standardised features."""
    return Mlp(
        mlp.linear[items.columns] * items.deviation,
        mlp.of_items[items.columns] * items.deviation[:, None],
        mlp.of_user[users.columns] * users.deviation[:, None],
        mlp.bias + items.mean @ mlp.of_items + users.mean @ mlp.of_user,
        mlp.output,
    )


def _for_raw(mlp: Mlp, start: Mlp, items: Scaling, users: Scaling) -> Mlp:
    """The inverse of `_for_scaled`. Features that never varied keep their weights in `start`."""
    linear, of_items, of_user = start.linear.copy(), start.of_items.copy(), start.of_user.copy()
    linear[items.columns] = mlp.linear / items.deviation
    of_items[items.columns] = mlp.of_items / items.deviation[:, None]
    of_user[users.columns] = mlp.of_user / users.deviation[:, None]
    bias = mlp.bias - items.mean @ of_items - users.mean @ of_user
    return Mlp(linear, of_items, of_user, bias, mlp.output.copy())
