"""Learning the blend: replay hidden steps, and fit the network to what was really opened."""

import re

import numpy as np

from eigenlink.models.blend.holdout import Split
from eigenlink.models.blend.network import Examples, Network
from eigenlink.models.blend.signals import CONTEXT, SIGNALS, signals
from eigenlink.models.blend.space import Space
from eigenlink.models.blend.taste import Scale, opinions_of
from eigenlink.models.events import Ints

LEAST_EXAMPLES = 100
HARD = 40  # an example keeps its answers and the candidates that look best, so many in all,
EASY = 40  # and a sample that stands for the others
NEEDS_ORDER = re.compile(r"fading|last|second|older|^log heat|^age|idle|followers|gap|pace")


def learn(split: Split, rows: Ints, twin: Space, scale: Scale) -> Network:
    """The network that best finds these hidden steps among the twin's candidates."""
    examples = _examples(split, rows, twin, scale)
    if len(examples.values) < LEAST_EXAMPLES:
        return Network.fixed()
    usable, usable_context = (
        np.array([split.ordered or not NEEDS_ORDER.search(name) for name in names])
        for names in (SIGNALS, CONTEXT)
    )
    return Network.learn(examples, usable, usable_context)


def _examples(split: Split, rows: Ints, twin: Space, scale: Scale) -> Examples:
    rng, fixed, count = np.random.default_rng(0), Network.fixed(), 0
    values = np.zeros((len(rows), HARD + EASY, len(SIGNALS)), np.float16)
    context = np.zeros((len(rows), len(CONTEXT)), np.float32)
    offsets = np.full(values.shape[:2], -np.inf, np.float32)
    opened = np.zeros(values.shape[:2], np.float32)
    for _, live, history, answers in split.replay(rows):
        found = signals(twin, live, history, scale, split.ordered, None)
        worth = 1 + opinions_of(answers.weights, answers.ratings, scale)
        right = ((found.items == answers.items[:, None]) * worth[:, None]).max(0)
        if not right.any():
            continue
        kept = np.where(right, -np.inf, -fixed.scores(found)).argsort()
        offsets[count, : len(kept)] = 0
        if len(kept) > HARD + EASY:
            offsets[count, HARD:] = np.log((len(kept) - HARD) / EASY)
            # One from each stretch of the ranking, which varies less than a free sample.
            picks = (np.arange(EASY) + rng.random()) * (len(kept) - HARD) / EASY
            kept = np.append(kept[:HARD], kept[HARD + picks.astype(int)])
        values[count, : len(kept)], context[count] = found.values.T[kept], found.context
        opened[count, : len(kept)] = right[kept] / np.sqrt(np.count_nonzero(right))
        count += 1
    return Examples(values[:count], context[:count], offsets[:count], opened[:count])
