"""Training: replay the hidden events, and fit the MLPs to the items that were really opened."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from eigenlink.models.content import Content
from eigenlink.models.events import Floats, Ints
from eigenlink.models.ranker.features import FEATURES
from eigenlink.models.ranker.features.blocks import FeatureSet, FeatureValues
from eigenlink.models.ranker.holdout import Moment
from eigenlink.models.ranker.mlp import Mlp
from eigenlink.models.ranker.optimiser import Examples, optimise
from eigenlink.models.ranker.profile import opinions_of
from eigenlink.models.ranker.scorer import softmax

if TYPE_CHECKING:
    from eigenlink.models.ranker.model import Ranker

LEAST_EXAMPLES = 30
HARD = 40  # an example keeps its answers and its best-looking candidates, this many in all,
EASY = 40  # and a sample that stands for the other candidates
SEEN_ITEMS = 19  # an example of a return keeps this many of the user's items


def trained(examples: Iterable[Examples], features: FeatureSet, start: Mlp) -> Mlp:
    """The starting weights, moved as far as these examples bear out."""
    stacked = Examples.stacked(examples)
    if stacked is None or len(stacked.opened) < LEAST_EXAMPLES:
        return start
    return optimise(stacked, features, start)


def new_item_examples(
    model: Ranker, content: Content, moments: Iterable[Moment]
) -> Iterator[Examples]:
    """An example for each moment at which the model's candidates held a right answer."""
    rng = np.random.default_rng(0)
    for counts, history, answers in moments:
        scorer = model.scorer(history, counts, content)
        weights = 1 + opinions_of(answers.weights, answers.ratings, model.scale)
        right = ((scorer.candidates == answers.items[:, None]) * weights[:, None]).max(0)
        if right.any():
            features = scorer.features(scorer.candidates)
            ranked = np.where(right, -np.inf, -model.mlp.scores(features)).argsort()
            kept, offsets = _sample(ranked, rng)
            opened = right[kept] / np.sqrt(np.count_nonzero(right))
            chosen = FeatureValues(features.of_items[:, kept], features.of_user)
            yield _example(_masked(chosen, model), offsets, opened, HARD + EASY)


def return_examples(
    model: Ranker, content: Content, moments: Iterable[Moment]
) -> Iterator[Examples]:
    """An example for each moment at which the user opened a seen item, or one of the candidates."""
    for counts, history, answers in moments:
        scorer, answer = model.scorer(history, counts, content), answers.items[0]
        seen = list(dict.fromkeys(history.items[::-1].tolist()))
        if answer not in seen and answer not in scorer.candidates:
            continue
        kept = seen[:SEEN_ITEMS]
        if answer in seen[SEEN_ITEMS:]:
            kept[-1] = answer
        items, new = np.append(scorer.candidates, kept), len(scorer.candidates)
        features, chances = scorer.features(items), np.zeros(len(items))
        chances[:new] = softmax(model.mlp.scores(features)[:new])
        features = scorer.return_features(items, features, np.arange(new, len(items)), chances)
        opened = np.append(items[new:] == answer, answer not in seen)
        yield _example(features, np.zeros(len(opened)), opened, SEEN_ITEMS + 1)


_HOLDS_WITHOUT_ORDER = [np.array([not each.needs_order for each in part]) for part in FEATURES]


def _masked(features: FeatureValues, model: Ranker) -> FeatureValues:
    """Where order means nothing, the features that need it are 0, and so get no weight."""
    if model.is_ordered:
        return features
    of_items, of_user = _HOLDS_WITHOUT_ORDER
    return FeatureValues(features.of_items * of_items[:, None], features.of_user * of_user)


def _example(features: FeatureValues, offsets: Floats, opened: Floats, width: int) -> Examples:
    """One example, padded to a width with candidates that have no chance."""
    of_items = np.zeros((width, len(features.of_items)), np.float16)
    all_offsets, all_opened = np.full(width, -np.inf, np.float32), np.zeros(width, np.float32)
    real = slice(len(opened))
    of_items[real], all_offsets[real], all_opened[real] = features.of_items.T, offsets, opened
    return Examples(of_items, np.asarray(features.of_user, np.float32), all_offsets, all_opened)


def _sample(ranked: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """The first candidates and one from each later stretch, and the log of what each stands for."""
    if len(ranked) <= HARD + EASY:
        return ranked, np.zeros(len(ranked))
    stretch = (len(ranked) - HARD) / EASY
    picks = HARD + ((np.arange(EASY) + rng.random()) * stretch).astype(int)
    return np.append(ranked[:HARD], ranked[picks]), np.repeat([0, np.log(stretch)], (HARD, EASY))
