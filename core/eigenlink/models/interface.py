"""What every method offers. A method folds a user in from their history: it holds no user's id."""

from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from eigenlink.models.events import Floats, History, Ints, Log

if TYPE_CHECKING:
    from eigenlink.models.live import Live


class Ranking(NamedTuple):
    """Distinct items, best first."""

    items: Ints
    scores: Floats


class Prediction(NamedTuple):
    """One rating for each item asked, inside its 80% interval."""

    ratings: Floats
    low: Floats
    high: Floats


class Ranker(Protocol):
    """A method that makes lists."""

    @classmethod
    def fit(cls, log: Log) -> Self: ...

    def rank(self, history: History, live: "Live", also: Ints | None = None) -> Ranking:
        """The method's own candidates, none of them in the history, and every item in `also`."""


class Rater(Protocol):
    """A method that predicts ratings."""

    @classmethod
    def fit(cls, log: Log) -> Self: ...

    def predict(self, history: History, items: Ints) -> Prediction: ...
