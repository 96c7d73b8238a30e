"""The blend itself: `score = linear·x + output·max(0, hidden·x + context·c)`, and its training."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.blend.layout import CONTEXT, OPINIONS, SIGNALS
from eigenlink.models.blend.signals import Signals
from eigenlink.models.events import Bools, Floats

# What a site starts with, and what training is drawn back to.
FIXED = {
    "latent": 0.3,
    "regression": 0.3,
    "cosine": 0.8,
    "log near": 0.15,
    "log indirect": 0.15,
    "log next to last": 0.3,
    "log heat 10": 0.25,
    "log heat 100": 0.25,
    "log heat 10000": 0.6,
    "log new linked": 0.6,
    "log new heat": 0.15,
    "liked": 1.0,
    "disliked": -5.0,
}
# People do open what is like a film they hated. So that a dislike always pushes down and a liking
# always pulls up, these signals bypass the hidden layer and training may only strengthen them.
ONE_WAY = np.isin(SIGNALS, OPINIONS)

SEED = 0
HIDDEN = 48
EPOCHS = 16
BATCH = 32
RATE = 0.01
DECAY = 1.5e-3
DOUBT = 10.0  # the decay grows by this, divided by the number of examples


class Examples(NamedTuple):
    """Some candidates of each of many moments, and which of them were then opened."""

    values: Floats  # examples by candidates by signals
    context: Floats  # examples by context
    offsets: Floats  # the logarithm of how many candidates each stands for
    opened: Floats  # the weight of each as the right answer


@dataclass(frozen=True)
class Network:
    linear: Floats
    hidden: Floats  # units by signals
    context: Floats  # units by context
    output: Floats

    @classmethod
    def fixed(cls) -> Self:
        """Weights that are sensible on any site."""
        linear = np.array([FIXED.get(name, 0) for name in SIGNALS], np.float32)
        hidden, context = (np.zeros((0, len(names)), np.float32) for names in (SIGNALS, CONTEXT))
        return cls(linear, hidden, context, linear[:0])

    def scores(self, signals: Signals) -> Floats:
        units = self.hidden @ signals.values
        units += (self.context @ signals.context)[:, None]
        scores: Floats = self.linear @ signals.values + self.output @ np.maximum(
            units, 0, out=units
        )
        return scores

    @classmethod
    def learn(cls, examples: Examples, usable: Bools, usable_context: Bools) -> Self:
        """Minimise the softmax loss of what was opened, by Adam, from the usable signals alone."""
        rng, count = np.random.default_rng(SEED), len(examples.values)
        start = cls.fixed().linear * usable
        sample = examples.values[:: count // 500 + 1].reshape(-1, len(SIGNALS)).astype(np.float32)
        mean, gain = sample.mean(0), usable / np.maximum(sample.std(0), 0.3)
        centre = examples.context.mean(0) * (np.arange(len(CONTEXT)) > 0)
        context_gain = usable_context / np.maximum(examples.context.std(0), 0.5)
        contexts = (examples.context - centre) * context_gain
        opened = examples.opened / examples.opened.sum(1).mean()

        # Every weight is in one vector, of which these are views, for standardised inputs.
        sizes = np.cumsum([len(SIGNALS), len(SIGNALS) * HIDDEN, len(CONTEXT) * HIDDEN, HIDDEN])
        weights = np.zeros(sizes[-1], np.float32)
        linear, hidden, context, output = np.split(weights, sizes[:-1])
        hidden, context = hidden.reshape(-1, HIDDEN), context.reshape(-1, HIDDEN)
        weights[sizes[0] : sizes[2]] = rng.normal(0, len(SIGNALS) ** -0.5, sizes[2] - sizes[0])
        hidden_gain = (gain * ~ONE_WAY)[:, None]
        momentum, power = np.zeros_like(weights), np.zeros_like(weights)

        steps = EPOCHS * count // BATCH
        for step in range(1, steps + 1):
            batch = rng.integers(count, size=BATCH)
            values = examples.values[batch].astype(np.float32).reshape(-1, len(SIGNALS))
            values -= mean
            units = (values @ (hidden * hidden_gain)).reshape(BATCH, -1, HIDDEN)
            units += (contexts[batch] @ context)[:, None]
            units = np.maximum(units, 0, out=units).reshape(-1, HIDDEN)
            scores = (values @ (start + linear * gain) + units @ output).reshape(BATCH, -1)
            scores += examples.offsets[batch]
            odds, right = np.exp(scores - scores.max(1, keepdims=True)), opened[batch]
            errors = ((odds * (right.sum(1) / odds.sum(1))[:, None] - right) / BATCH).ravel()
            back = (units > 0) * errors[:, None]
            gradients = (
                errors @ values * gain,
                values.T @ back * hidden_gain * output,
                contexts[batch].T @ back.reshape(BATCH, -1, HIDDEN).sum(1) * output,
                errors @ units,
            )
            gradient = np.concatenate(gradients, axis=None) + (DECAY + DOUBT / count) * weights
            momentum += 0.1 * (gradient - momentum)
            power += 0.01 * (gradient**2 - power)
            spread = np.sqrt(power / (1 - 0.99**step)) + 1e-8
            weights -= RATE * (1 - step / steps) * momentum / spread
            weights[np.abs(weights) < 1e-12] = 0  # denormal numbers are very slow
            linear[ONE_WAY & (linear * start < 0)] = 0

        hidden, context = hidden * hidden_gain, context * context_gain[:, None]
        context[0] -= mean @ hidden + centre @ context
        return cls(start + linear * gain, hidden.T.copy(), context.T.copy(), output.copy())
