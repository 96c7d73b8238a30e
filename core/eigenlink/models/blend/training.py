"""Learning the blend: replay hidden steps, and fit the network to what was really opened."""

import numpy as np

from eigenlink.models.blend.holdout import Split
from eigenlink.models.blend.layout import CONTEXT, ORDER_WORDS, SIGNALS
from eigenlink.models.blend.network import Examples, Network
from eigenlink.models.blend.signals import signals
from eigenlink.models.blend.space import Space
from eigenlink.models.blend.taste import Scale, opinions_of
from eigenlink.models.events import Floats, Ints

LEAST_EXAMPLES = 100
HARD = 40  # an example keeps its answers and the candidates that look best, so many in all,
EASY = 40  # and a sample that stands for the others
PILOT = 2000  # a network learned from so many examples then says which look best


def learn(split: Split, rows: Ints, twin: Space, scale: Scale) -> Network:
    """The network that best finds these hidden steps among the twin's candidates."""
    usable, usable_context = (
        np.array([split.ordered or not any(word in name for word in ORDER_WORDS) for name in names])
        for names in (SIGNALS, CONTEXT)
    )
    examples = Examples(
        values=np.zeros((len(rows), HARD + EASY, len(SIGNALS)), np.float16),
        context=np.zeros((len(rows), len(CONTEXT)), np.float32),
        offsets=np.full((len(rows), HARD + EASY), -np.inf, np.float32),
        opened=np.zeros((len(rows), HARD + EASY), np.float32),
    )

    def network(count: int) -> Network:
        return Network.learn(Examples(*(part[:count] for part in examples)), usable, usable_context)

    rng, pilot, count = np.random.default_rng(0), Network.fixed(), 0
    for _, live, history, answers in split.replay(rows):
        found = signals(twin, live, history, scale, split.ordered, None)
        worth = 1 + opinions_of(answers.weights, answers.ratings, scale)
        right = ((found.items == answers.items[:, None]) * worth[:, None]).max(0)
        if not right.any():
            continue
        kept, offsets = _sample(np.where(right, -np.inf, -pilot.scores(found)).argsort(), rng)
        cells = count, slice(len(kept))
        examples.values[cells], examples.context[count] = found.values.T[kept], found.context
        examples.opened[cells] = right[kept] / np.sqrt(np.count_nonzero(right))
        examples.offsets[cells] = offsets
        count += 1
        if count == PILOT:
            pilot = network(count)
    return network(count) if count >= LEAST_EXAMPLES else Network.fixed()


def _sample(ranked: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """The first candidates and one from each later stretch, and the log of what each stands for."""
    if len(ranked) <= HARD + EASY:
        return ranked, np.zeros(len(ranked))
    stretch = (len(ranked) - HARD) / EASY
    picks = HARD + ((np.arange(EASY) + rng.random()) * stretch).astype(int)
    return np.append(ranked[:HARD], ranked[picks]), np.repeat([0, np.log(stretch)], (HARD, EASY))
