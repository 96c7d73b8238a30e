"""The library's one class."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from eigenlink.catalogue.index import Catalogue
from eigenlink.domain.queries import Id
from eigenlink.errors import InvalidError
from eigenlink.library.catalogue import read_catalogue
from eigenlink.library.inputs import Ids, Values, extended
from eigenlink.library.saved import Fitted, TrainingData
from eigenlink.models.content import Content
from eigenlink.models.events import Floats, History, Log
from eigenlink.models.model import Model
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ranker import Holdout
from eigenlink.models.ranker.profile import Scale
from eigenlink.recommend.pipeline import recommend
from eigenlink.recommend.request import Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor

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


class Recommender:
    """Lists and predicted ratings, from the models that the service runs. Make one with `fit`.

    >>> model = Recommender.fit({"user": ["ann", "ann", "bob"], "item": ["/a", "/b", "/a"]})
    >>> model.recommend("bob")
    [Scored(item='/b', score=1.0)]
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, log = fitted, fitted.data.log
        self._users, self._items = Ids(fitted.data.users), Ids(fitted.data.items)
        counts = LiveCounts(fitted.counts)
        counts.grow(log.n_items + 1)  # the last position stands for every unknown item
        model = replace(Model.untrained(), ranker=fitted.ranker, ratings=fitted.ratings)
        catalogue = Catalogue.unrestricted(log.n_items, list(fitted.data.catalogue))
        self._snapshot = Snapshot(catalogue, counts, model, Content(fitted.content))
        self._by_user = log.users.argsort(kind="stable")
        self._starts = np.append(0, np.bincount(log.users, minlength=log.n_users + 1).cumsum())

    @classmethod
    def fit(
        cls,
        events: Any,
        *,
        catalogue: Any = (),
        values: Values = "visit",
        scale: Scale | None = None,
    ) -> Self:
        """Fit the models to some events.

        Args:
            events: A data frame or a dict of columns, with `user` and `item`, and `time`, `rating`
                and `weight` if you have them. Or a SciPy sparse matrix of users by items.
            catalogue: A data frame, a dict of columns or a list of dicts, with `item`, and `title`,
                `text` and `tags` if you have them. Its items need no event to be recommended.
            values: What a matrix holds: "visit", "rating" or "weight".
            scale: The lowest and the highest possible rating. By default, those in the events.

        Returns:
            The fitted recommender.

        Raises:
            InvalidError: A column is missing or holds a wrong value.
        """
        if values not in ("visit", "rating", "weight"):
            raise InvalidError(f"values must be 'visit', 'rating' or 'weight', not {values!r}")
        users, items = Ids(), Ids()
        log = extended(Log.empty(), events, values, users, items)
        documents = msgspec.msgpack.encode(read_catalogue(catalogue, items))
        log = replace(log, n_items=len(items.ids))
        ends = None if scale is None else [*map(float, scale)]
        return cls(Fitted.fit(TrainingData(log, users.ids, items.ids, values, ends, documents)))

    def refit(self, events: Any, *, catalogue: Any = (), relearn: bool = False) -> Self:
        """Fit again with more events. This recommender stays as it is.

        Args:
            events: The new events, in any form that `fit` takes.
            catalogue: New items, and items whose words have changed.
            relearn: Whether to train the ranker's weights anew, which takes longer.

        Returns:
            A new recommender.

        Raises:
            InvalidError: A column is missing or holds a wrong value.
        """
        old, users, items = self._fitted.data, Ids(self._users.ids), Ids(self._items.ids)
        log, scale = extended(old.log, events, old.values, users, items), old.scale
        if scale:
            ratings = np.append(log.ratings, scale)
            scale = [float(np.nanmin(ratings)), float(np.nanmax(ratings))]
        documents = msgspec.msgpack.encode(old.catalogue | read_catalogue(catalogue, items))
        log = replace(log, n_items=len(items.ids))
        data = TrainingData(log, users.ids, items.ids, old.values, scale, documents)
        return type(self)(Fitted.fit(data, self._fitted, relearn))

    @property
    def holdout(self) -> Holdout | None:
        """Accuracy on events hidden from the fit, beside popularity's; None if there were few."""
        return self._fitted.ranker.holdout

    def recommend(
        self,
        user: Id | None = None,
        n: int = 10,
        *,
        history: Visits = (),
        among: Iterable[Id] | None = None,
    ) -> list[Scored]:
        """The best items that are new to someone. With nothing to go by, the popular ones.

        Args:
            user: A user in the fitted events.
            n: How many items.
            history: Items, oldest first, or a dict of items and ratings. They follow the user's.
            among: Rank just these items, whether or not they have been seen.

        Returns:
            Up to `n` items with their scores, best first.

        Raises:
            InvalidError: `n` is under 1, or one id stands where a list should.
        """
        request = Request(n=n)
        if among is not None:
            wanted = self._items.find(among)
            known = wanted[wanted < len(self._items.ids)].tolist()
            request = Request(n=n, among=known, include_seen=True, include_disliked=True)
        return self._ranked(self._history(user, history), request)

    def similar(self, item: Id, n: int = 10) -> list[Scored]:
        """The items most like one item.

        Args:
            item: An item in the fitted events or the catalogue.
            n: How many items.

        Returns:
            Up to `n` other items with their scores, best first.

        Raises:
            InvalidError: The item is unknown, or `n` is under 1.
        """
        if (number := int(self._items.find([item])[0])) == len(self._items.ids):
            raise InvalidError(f"item {item!r} is not in the fitted events")
        return self._ranked(History.of([]), Request("similar", n, number))

    def predict(
        self, user: Id | None, items: Iterable[Id], *, history: Visits = ()
    ) -> list[Predicted]:
        """The ratings that someone would give.

        Args:
            user: A user in the fitted events, or None.
            items: The items to predict.
            history: As in `recommend`.

        Returns:
            A rating with its 80% interval for each item, in the order asked.

        Raises:
            InvalidError: The fitted events hold no rating, or one id stands where a list should.
        """
        if not self._fitted.ratings.rated:
            raise InvalidError("the fitted events hold no rating to predict from")
        asked = items if isinstance(items, str) else list(items)
        found = self._fitted.ratings.predict(self._history(user, history), self._items.find(asked))
        rows = np.clip(found, *self._fitted.ranker.scale).T.tolist()
        return [Predicted(item, *row) for item, row in zip(asked, rows, strict=True)]

    def fold_in(self, user: Id | None = None, *, history: Visits = ()) -> Floats:
        """Someone's embedding in the SVD feature space.

        Args:
            user: A user in the fitted events.
            history: As in `recommend`.

        Returns:
            r·V, where r holds 1 for a visit, up to 2 for a liking and 0 for a dislike.

        Raises:
            InvalidError: One id stands where a list should.
        """
        return self._fitted.ranker.fold_in(self._history(user, history)).vector

    def save(self, path: str | Path) -> None:
        """Write the models to one file, with the fitted events and their ids. No pickle is used.

        Args:
            path: The file. It is replaced only once the new one is whole.

        Raises:
            OSError: The file can't be written.
        """
        self._fitted.save(Path(path))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a file that `save` wrote. One from a release with other models is fitted again.

        Args:
            path: The file.

        Returns:
            The recommender.

        Raises:
            InvalidError: The file is cut off, or is no saved model.
            OSError: The file can't be read.
        """
        return cls(Fitted.load(Path(path)))

    def _history(self, user: Id | None, visits: Visits) -> History:
        ratings = list(visits.values()) if isinstance(visits, Mapping) else None
        given = History.of(self._items.find(visits), ratings)
        if user is None:
            return given
        at = self._users.find([user])[0]
        own = self._fitted.data.log.history(self._by_user[self._starts[at] : self._starts[at + 1]])
        return History.joined([own, given])

    def _ranked(self, history: History, request: Request) -> list[Scored]:
        if request.n < 1:
            raise InvalidError(f"n must be at least 1, not {request.n}")
        ranked, ids = recommend(self._snapshot, Visitor(history, history), request), self._items.ids
        return [Scored(ids[n], score) for n, score in zip(ranked.items, ranked.scores, strict=True)]
