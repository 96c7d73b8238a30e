"""Which items to ask a newcomer about."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.cosines import unit_rows
from eigenlink.models.events import Floats, Ints, Log
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top, truncated_svd, visit_matrix
from eigenlink.models.ratings import RatingModel
from eigenlink.models.ratings.table import rating_matrix

CHOSEN = 500
WILDCARDS = 2000  # the next best known items, from which some are drawn at random
WILDCARD_EVERY = 5
AUDIENCES = 16  # features of who visits an item
VISIT_WORTH = 0.05  # beside a rating, as a sign that newcomers will know the item
USUAL_RATINGS = 5  # an item's spread starts as that of so many ordinary ratings
ANSWER_NOISE = 1.0


@dataclass(frozen=True)
class Onboarding:
    """Items that many can answer, on which people disagree, and that ask different things.

    Each next item has the greatest `√raters · spread of its ratings · what is still unknown`,
    where the last is the variance that the earlier answers leave in the item's direction.
    """

    chosen: Ints  # best first
    wildcards: Ints

    @classmethod
    def fit(cls, log: Log, ratings: RatingModel) -> Self:
        visits, rated = visit_matrix(log), rating_matrix(log)
        raters = np.bincount(rated.indices, minlength=log.n_items)
        reach = raters + VISIT_WORTH * np.bincount(visits.indices, minlength=log.n_items)
        known = top(reach, min(CHOSEN + WILDCARDS, int(np.count_nonzero(reach))))
        pool = known[:CHOSEN]

        standard = (rated.data - ratings.mean) / (ratings.deviation or 1)
        sums, squares = (np.bincount(rated.indices, standard**n, log.n_items)[pool] for n in (1, 2))
        scatter = squares - sums**2 / np.maximum(raters[pool], 1)
        spread = np.sqrt((scatter + USUAL_RATINGS) / (raters[pool] + USUAL_RATINGS))

        strengths, audiences = truncated_svd(visits[:, pool], AUDIENCES)
        sides = (unit_rows(ratings.item_factors(pool)), unit_rows(audiences * strengths))
        order = _varied(np.sqrt(reach[pool]) * spread, unit_rows(np.hstack(sides)))
        return cls(pool[order].astype(np.int32), known[CHOSEN:].astype(np.int32))

    def ask(self, count: int, rng: np.random.Generator) -> Ranking:
        """The best items, with every fifth drawn at random so that others get ratings too."""
        drawn = count // WILDCARD_EVERY
        best = self.chosen[: count - drawn]
        rest = np.concatenate([self.chosen[len(best) :], self.wildcards])
        wild = rng.choice(rest, min(drawn, len(rest)), replace=False)
        places = (WILDCARD_EVERY - 1) * np.arange(1, len(wild) + 1)
        items = np.insert(best, np.minimum(places, len(best)), wild)
        return Ranking(items, 1 / np.arange(1, len(items) + 1))


def _varied(worth: Floats, directions: Floats) -> Ints:
    """A greedy order, in which each pick takes away from the items that point the same way."""
    unknown = (directions @ directions.T).astype(np.float64)
    waiting = np.ones(len(worth), bool)
    order = np.empty(len(worth), np.intp)
    for place in range(len(worth)):
        pick = order[place] = np.where(waiting, worth * unknown.diagonal(), -1).argmax()
        waiting[pick] = False
        unknown -= np.outer(unknown[pick], unknown[pick] / (unknown[pick, pick] + ANSWER_NOISE))
    return order
