"""The library's one class."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from eigenlink.errors import InvalidError
from eigenlink.library.inputs import Id, Ids, Values, extended, no_events
from eigenlink.models.blend import Blend, Holdout
from eigenlink.models.blend.taste import Scale
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top
from eigenlink.models.live import Counts, Live
from eigenlink.models.packing import pack, unpack
from eigenlink.models.ratings import RatingModel

Visits = Iterable[Id] | Mapping[Id, float]  # items, oldest first, or items and their ratings


class Scored(NamedTuple):
    item: Id
    score: float


class Predicted(NamedTuple):
    """A rating, inside its 80% interval."""

    item: Id
    rating: float
    low: float
    high: float


@dataclass(frozen=True)
class Fitted:
    """All that is saved."""

    blend: Blend
    ratings: RatingModel
    counts: Counts
    log: Log
    users: list[Id]
    items: list[Id]
    values: Values = "visit"  # what a matrix holds
    has_scale: bool = True  # whether the scale was given, and not taken from the ratings


class Recommender:
    """Lists and predicted ratings, from the models that the service runs. Make one with `fit`.

    >>> model = Recommender.fit({"user": ["ann", "ann", "bob"], "item": ["/a", "/b", "/a"]})
    >>> model.recommend("bob")
    [Scored(item='/b', score=1.0)]
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._blend, log = fitted, fitted.blend, fitted.log
        self._users, self._items = Ids(fitted.users), Ids(fitted.items)
        self._live = Live(fitted.counts)
        self._live.grow(log.n_items + 1)  # the position of unknown items
        self._popular = top(self._live.lately(np.arange(log.n_items)), log.n_items)
        self._by_user = log.users.argsort(kind="stable")
        self._starts = np.append(0, np.bincount(log.users, minlength=log.n_users + 1).cumsum())

    @classmethod
    def fit(cls, events: Any, *, values: Values = "visit", scale: Scale | None = None) -> Self:
        """Fit a data frame, a dict of columns, or a sparse matrix of users by items.

        The columns are `user` and `item`, and if you have them `time`, `rating` and `weight`.
        `values` says what a matrix holds. `scale` is the lowest and the highest possible rating.
        """
        if values not in ("visit", "rating", "weight"):
            raise InvalidError(f"values must be 'visit', 'rating' or 'weight', not {values!r}")
        users, items = Ids(), Ids()
        log = extended(no_events(), events, values, users, items)
        return cls._of(Blend.fit(log, scale=scale), log, users, items, values, scale is not None)

    def refit(self, events: Any, *, relearn: bool = False) -> Self:
        """A new model with these events added. It keeps the learned blend, unless `relearn`."""
        old, users, items = self._fitted, Ids(self._users.ids), Ids(self._items.ids)
        log = extended(old.log, events, old.values, users, items)
        ends = np.append(log.ratings, self._blend.scale)
        scale = (float(np.nanmin(ends)), float(np.nanmax(ends))) if old.has_scale else None
        blend = Blend.fit(log, self._blend, relearn, scale=scale)
        return self._of(blend, log, users, items, old.values, old.has_scale)

    @classmethod
    def _of(
        cls, blend: Blend, log: Log, users: Ids, items: Ids, values: Values, has_scale: bool
    ) -> Self:
        ratings, counts = RatingModel.fit(log), Counts.of(log)
        return cls(Fitted(blend, ratings, counts, log, users.ids, items.ids, values, has_scale))

    @property
    def holdout(self) -> Holdout | None:
        """Accuracy on events hidden from the fit, beside popularity's; None if there were few."""
        return self._blend.holdout

    def recommend(
        self,
        user: Id | None = None,
        n: int = 10,
        *,
        history: Visits = (),
        among: Iterable[Id] | None = None,
    ) -> list[Scored]:
        """The best `n` items that are new to a fitted user, to a `history`, or to both.

        `among` ranks just those items, seen or not. With nothing to go by, the popular ones come.
        """
        events = self._history(user, history)
        if among is not None:
            wanted = self._items.find(among)
            wanted = wanted[wanted < len(self._items.ids)]
            items, scores = self._blend.rank(events, self._live, wanted)
            kept = np.isin(items, wanted)
            return self._scored(Ranking(items[kept], scores[kept]), n)
        ranking = self._blend.rank(events, self._live)
        if len(ranking.items) < n:
            ranking = self._blend.rank(events, self._live, self._filling(events.items, n))
        return self._scored(ranking, n)

    def similar(self, item: Id, n: int = 10) -> list[Scored]:
        """The `n` items most like this one."""
        found = self._items.find([item])
        if found[0] == len(self._items.ids):
            raise InvalidError(f"item {item!r} is not in the fitted events")
        return self._scored(
            self._blend.similar(int(found[0]), self._live, self._filling(found, n)), n
        )

    def predict(
        self, user: Id | None, items: Iterable[Id], *, history: Visits = ()
    ) -> list[Predicted]:
        """The ratings that a fitted user, or one with this `history`, would give these items."""
        if not self._fitted.ratings.rated:
            raise InvalidError("the fitted events hold no rating to predict from")
        asked = items if isinstance(items, str) else list(items)
        found = self._fitted.ratings.predict(self._history(user, history), self._items.find(asked))
        rows = np.clip(found, *self._blend.scale).T.tolist()
        return [Predicted(item, *row) for item, row in zip(asked, rows, strict=True)]

    def fold_in(self, user: Id | None = None, *, history: Visits = ()) -> Floats:
        """The place of a user or a history in the feature space: r·V."""
        return self._blend.features(self._history(user, history))

    def save(self, path: str | Path) -> None:
        """Write the model, with the fitted events and their ids. No pickle is used."""
        partial = Path(f"{path}.partial")
        with partial.open("wb") as file:
            file.writelines(pack(self._fitted))
        partial.replace(path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        data = Path(path).read_bytes()
        try:
            return cls(unpack(Fitted, data))
        except (msgspec.DecodeError, KeyError, TypeError, ValueError) as error:
            raise InvalidError(f"{path} is not a whole model saved by this version") from error

    def _history(self, user: Id | None, visits: Visits) -> History:
        ratings = list(visits.values()) if isinstance(visits, Mapping) else None
        given = History.of(self._items.find(visits), ratings)
        if user is None:
            return given
        at = self._users.find([user])[0]
        own = self._fitted.log.history(self._by_user[self._starts[at] : self._starts[at + 1]])
        return History._make(map(np.append, own, given))

    def _filling(self, seen: Ints, n: int) -> Ints:
        """Enough popular items to fill a list."""
        popular = self._popular[: n + len(seen)]
        return popular[~np.isin(popular, seen)]

    def _scored(self, ranking: Ranking, n: int) -> list[Scored]:
        if n < 1:
            raise InvalidError(f"n must be at least 1, not {n}")
        items, scores = ranking.items[:n].tolist(), ranking.scores[:n].tolist()
        return [Scored(self._items.ids[i], score) for i, score in zip(items, scores, strict=True)]
