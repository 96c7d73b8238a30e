"""The ranker as it is stored and served."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from eigenlink.models.content import NO_CONTENT, Content
from eigenlink.models.embeddings.items import ItemEmbeddings
from eigenlink.models.embeddings.users import UserEmbedding, fold_in
from eigenlink.models.events import NO_ITEMS, Bools, Floats, History, Log
from eigenlink.models.packing import OutdatedModelError
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.popularity.pace import fit_pace
from eigenlink.models.ranker.features import FEATURES
from eigenlink.models.ranker.holdout import HoldoutSplit
from eigenlink.models.ranker.mlp import Mlp
from eigenlink.models.ranker.profile import Scale, UserProfile, scale_of
from eigenlink.models.ranker.returns import RETURN_FEATURES, ReturnRates
from eigenlink.models.ranker.scorer import PersonalScorer
from eigenlink.models.ranker.starting_weights import starting_mlp
from eigenlink.models.ranker.training import (
    LEAST_EXAMPLES,
    new_item_examples,
    return_examples,
    trained,
)
from eigenlink.models.ranker.validation import Holdout, validate, validation_rows

FEATURE_NAMES = [*FEATURES.names, *RETURN_FEATURES.names]
LEAST_VALIDATED = 100  # hidden events; with fewer, no hold-out figure is given


@dataclass(frozen=True)
class Ranker:
    """Scores a few hundred candidates for any history. It holds no user's row."""

    embeddings: ItemEmbeddings
    mlp: Mlp  # scores new items
    returns: Mlp  # weighs seen items against them
    return_rates: ReturnRates
    pace: Floats | None  # see `fit_pace`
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
        previous: Ranker | None = None,
        retrain: bool = True,
        *,
        scale: Scale | None = None,
        newer: Bools | None = None,
        content: Content = NO_CONTENT,
        is_ordered: bool | None = None,
    ) -> Ranker:
        """Fit the embeddings, and train the MLP on events that were hidden from them.

        Args:
            log: The site's events.
            previous: The ranker that serves now.
            retrain: If false, an MLP that `previous` has trained is kept.
            scale: The lowest and the highest rating. By default, those in the log.
            newer: Marks the events that arrived after `previous` was fitted.
            content: What the items say of themselves.
            is_ordered: Whether the order of events means anything. By default, the log tells.
        """
        scale, start = scale or scale_of(log), previous.embeddings if previous else None
        if previous and previous.holdout and not retrain:
            model = replace(previous, holdout=replace(previous.holdout, serving=None))
            return model._refitted(log, start, scale)
        taught = cls._trained(HoldoutSplit.of(log, is_ordered), previous, scale, newer, content)
        if taught is None:
            return cls.untrained(log, scale, is_ordered is not False)
        return taught._refitted(log, taught.embeddings, scale)

    @classmethod
    def _trained(
        cls,
        split: HoldoutSplit,
        previous: Ranker | None,
        scale: Scale,
        newer: Bools | None,
        content: Content,
    ) -> Self | None:
        """The validation model, as a start for the real one. None if too little is hidden."""
        if len(split.hidden) < LEAST_EXAMPLES or not split.shown.any():
            return None
        # It starts from nothing, as `previous` has seen some hidden events.
        model = cls.untrained(split.log.take(split.shown), scale, split.is_ordered)
        rows = validation_rows(split, newer) if len(split.hidden) >= LEAST_VALIDATED else NO_ITEMS
        examples = new_item_examples(model, content, split.replay(np.setdiff1d(split.hidden, rows)))
        model = replace(model, mlp=trained(examples, FEATURES, model.mlp))
        examples = return_examples(model, content, split.replay(split.visits()))
        model = replace(model, returns=trained(examples, RETURN_FEATURES, model.returns))
        holdout = validate(split, rows, model, previous, content, newer) if len(rows) else None
        return replace(model, embeddings=model.embeddings.as_start(), holdout=holdout)

    @classmethod
    def untrained(cls, log: Log, scale: Scale, is_ordered: bool = True) -> Self:
        """The starting weights, with all else fitted to the log."""
        mlp = starting_mlp("ordered" if is_ordered else "unordered", FEATURES)
        returns = starting_mlp("returns", RETURN_FEATURES)
        pace = fit_pace(log, is_ordered)
        return cls(
            ItemEmbeddings.fit(log), mlp, returns, ReturnRates.fit(log), pace, is_ordered, *scale
        )

    def _refitted(self, log: Log, start: ItemEmbeddings | None, scale: Scale) -> Self:
        """These weights, with all else fitted to the log."""
        return replace(
            self,
            embeddings=ItemEmbeddings.fit(log, start),
            return_rates=ReturnRates.fit(log),
            pace=fit_pace(log, self.is_ordered),
            lowest_rating=scale[0],
            highest_rating=scale[1],
        )

    @property
    def scale(self) -> Scale:
        return self.lowest_rating, self.highest_rating

    def scorer(
        self,
        history: History,
        counts: LiveCounts,
        content: Content = NO_CONTENT,
        start: UserEmbedding | None = None,
    ) -> PersonalScorer:
        """`start` is an earlier embedding of this user, to which the events since are added."""
        return PersonalScorer(self, history, counts, content, start)

    def fold_in(self, history: History) -> UserEmbedding:
        profile = UserProfile.of(history, self.scale)
        return fold_in(self.embeddings, profile.items, profile.weights)

    def rejection_reason(self) -> str | None:
        """Why this model should not serve, if it should not."""
        embeddings = self.embeddings
        arrays = embeddings.statistics, embeddings.spectra, embeddings.neighbours.strengths
        weights = *vars(self.mlp).values(), *vars(self.returns).values()
        if not all(np.isfinite(array).all() for array in (*arrays, *weights)):
            return "The new model holds numbers that are not finite."
        return self.holdout.rejection_reason() if self.holdout else None
