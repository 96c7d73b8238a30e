"""The ranker as it is stored and served."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from eigenlink.models.embeddings.items import ItemEmbeddings
from eigenlink.models.embeddings.users import UserEmbedding, fold_in
from eigenlink.models.events import Bools, History, Log
from eigenlink.models.packing import OutdatedModelError
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ranker.features import FEATURE_NAMES
from eigenlink.models.ranker.holdout import HoldoutSplit
from eigenlink.models.ranker.mlp import Mlp
from eigenlink.models.ranker.profile import Scale, UserProfile, scale_of
from eigenlink.models.ranker.scorer import PersonalScorer
from eigenlink.models.ranker.training import LEAST_EXAMPLES, train
from eigenlink.models.ranker.validation import Holdout, validate, validation_rows


@dataclass(frozen=True)
class Ranker:
    """Scores a few hundred candidates for any history. It holds no user's row."""

    embeddings: ItemEmbeddings
    mlp: Mlp
    is_ordered: bool  # whether the order of the site's events means anything
    lowest_rating: float
    highest_rating: float
    holdout: Holdout | None = None  # None on a site too small to train on
    feature_names: Sequence[str] = field(default_factory=FEATURE_NAMES.copy)

    def __post_init__(self) -> None:
        if self.feature_names != FEATURE_NAMES:
            raise OutdatedModelError("the ranker was trained on other features")

    @classmethod
    def fit(
        cls,
        log: Log,
        previous: "Ranker | None" = None,
        retrain: bool = True,
        *,
        scale: Scale | None = None,
        newer: Bools | None = None,
    ) -> Self:
        """Fit the embeddings, and train the MLP on events that were hidden from them.

        Args:
            log: The site's events.
            previous: The ranker that serves now.
            retrain: If false, an MLP that `previous` has trained is kept.
            scale: The lowest and the highest rating. By default, those in the log.
            newer: Marks the events that arrived after `previous` was fitted.
        """
        scale, start = scale or scale_of(log), previous.embeddings if previous else None
        if previous and previous.holdout and not retrain:
            kept = replace(previous.holdout, serving=None)
            return cls(
                ItemEmbeddings.fit(log, start), previous.mlp, previous.is_ordered, *scale, kept
            )
        split = HoldoutSplit.of(log)
        if len(split.hidden) < LEAST_EXAMPLES or not split.shown.any():
            return cls(ItemEmbeddings.fit(log, start), Mlp.untrained(), True, *scale)
        # The validation model starts from nothing, as `previous` has seen some hidden events.
        embeddings = ItemEmbeddings.fit(split.log.take(split.shown))
        model = cls(embeddings, Mlp.untrained(), split.is_ordered, *scale)
        rows = validation_rows(split, newer)
        model = replace(model, mlp=train(model, split, np.setdiff1d(split.hidden, rows)))
        holdout = validate(split, rows, model, previous, newer)
        return replace(model, embeddings=ItemEmbeddings.fit(log, embeddings), holdout=holdout)

    @property
    def scale(self) -> Scale:
        return self.lowest_rating, self.highest_rating

    def scorer(
        self, history: History, counts: LiveCounts, start: UserEmbedding | None = None
    ) -> PersonalScorer:
        """`start` is an earlier embedding of this user, to which the events since are added."""
        return PersonalScorer(self, history, counts, start)

    def fold_in(self, history: History) -> UserEmbedding:
        profile = UserProfile.of(history, self.scale)
        return fold_in(self.embeddings, profile.items, profile.weights)

    def rejection_reason(self) -> str | None:
        """Why this model should not serve, if it should not."""
        embeddings = self.embeddings
        arrays = embeddings.statistics, embeddings.spectra, embeddings.neighbours.strengths
        if not all(np.isfinite(array).all() for array in (*arrays, *vars(self.mlp).values())):
            return "The new model holds numbers that are not finite."
        return self.holdout.rejection_reason() if self.holdout else None
