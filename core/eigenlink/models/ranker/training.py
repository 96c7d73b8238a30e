"""Training: replay the hidden events, and fit the MLP to the items that were really opened."""

from typing import TYPE_CHECKING

import numpy as np

from eigenlink.models.events import Floats, Ints
from eigenlink.models.ranker.features import ITEM_FEATURES, USER_FEATURES
from eigenlink.models.ranker.holdout import HoldoutSplit
from eigenlink.models.ranker.mlp import Mlp
from eigenlink.models.ranker.optimiser import Examples, optimise
from eigenlink.models.ranker.profile import opinions_of

if TYPE_CHECKING:
    from eigenlink.models.ranker.model import Ranker

LEAST_EXAMPLES = 100
HARD = 40  # an example keeps its answers and its best-looking candidates, this many in all,
EASY = 40  # and a sample that stands for the other candidates
PILOT_EXAMPLES = 2000  # an MLP trained on the first examples then says which candidates look best


def train(model: "Ranker", split: HoldoutSplit, rows: Ints) -> Mlp:
    """The MLP that best finds these hidden events among the validation model's candidates."""
    examples = Examples(
        of_items=np.zeros((len(rows), HARD + EASY, len(ITEM_FEATURES)), np.float16),
        of_user=np.zeros((len(rows), len(USER_FEATURES)), np.float32),
        offsets=np.full((len(rows), HARD + EASY), -np.inf, np.float32),
        opened=np.zeros((len(rows), HARD + EASY), np.float32),
    )

    def trained_on(count: int) -> Mlp:
        return optimise(Examples(*(part[:count] for part in examples)), split.is_ordered)

    rng, pilot, count = np.random.default_rng(0), model.mlp, 0
    for counts, history, answers in split.replay(rows):
        scorer = model.scorer(history, counts)
        weights = 1 + opinions_of(answers.weights, answers.ratings, model.scale)
        right = ((scorer.candidates == answers.items[:, None]) * weights[:, None]).max(0)
        if not right.any():
            continue
        features = scorer.features(scorer.candidates)
        kept, offsets = _sample(np.where(right, -np.inf, -pilot.scores(features)).argsort(), rng)
        cells = count, slice(len(kept))
        examples.of_items[cells] = features.of_items.T[kept]
        examples.of_user[count], examples.offsets[cells] = features.of_user, offsets
        examples.opened[cells] = right[kept] / np.sqrt(np.count_nonzero(right))
        count += 1
        if count == PILOT_EXAMPLES:
            pilot = trained_on(count)
    return trained_on(count) if count >= LEAST_EXAMPLES else model.mlp


def _sample(ranked: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """The first candidates and one from each later stretch, and the log of what each stands for."""
    if len(ranked) <= HARD + EASY:
        return ranked, np.zeros(len(ranked))
    stretch = (len(ranked) - HARD) / EASY
    picks = HARD + ((np.arange(EASY) + rng.random()) * stretch).astype(int)
    return np.append(ranked[:HARD], ranked[picks]), np.repeat([0, np.log(stretch)], (HARD, EASY))
