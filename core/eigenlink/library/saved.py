"""What a `Recommender` holds, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec

from eigenlink.domain.queries import Id
from eigenlink.errors import InvalidError
from eigenlink.library.inputs import Values
from eigenlink.models.events import Log
from eigenlink.models.packing import OutdatedModelError, assemble, pack, read_fields
from eigenlink.models.popularity.counts import FrozenCounts
from eigenlink.models.ranker import Ranker
from eigenlink.models.ratings import RatingModel


@dataclass(frozen=True)
class TrainingData:
    """Every release reads this part of a file, so that it can fit the models again."""

    log: Log
    users: list[Id]
    items: list[Id]
    values: Values  # what a matrix holds
    scale: list[float] | None  # the lowest and the highest rating, if they were given


@dataclass(frozen=True)
class Fitted:
    data: TrainingData
    ranker: Ranker
    ratings: RatingModel
    counts: FrozenCounts

    @classmethod
    def fit(cls, data: TrainingData, previous: Ranker | None = None, retrain: bool = True) -> Self:
        scale = (data.scale[0], data.scale[1]) if data.scale else None
        ranker = Ranker.fit(data.log, previous, retrain, scale=scale)
        return cls(data, ranker, RatingModel.fit(data.log), FrozenCounts.of(data.log))

    def save(self, path: Path) -> None:
        partial = Path(f"{path}.partial")
        with partial.open("wb") as file:
            file.writelines(pack(self))
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            stored = read_fields(path.read_bytes())
            data = assemble(TrainingData, stored["data"]) if "data" in stored else _format_1(stored)
        except (msgspec.DecodeError, OutdatedModelError, KeyError, TypeError, ValueError) as error:
            raise InvalidError(f"{path} is not a whole model saved by Eigenlink") from error
        try:
            return assemble(cls, stored)
        except OutdatedModelError:
            return cls.fit(data)


def _format_1(stored: dict[str, Any]) -> TrainingData:
    low, high = stored["blend"]["lowest_rating"], stored["blend"]["highest_rating"]
    log = assemble(Log, stored["log"])
    return TrainingData(log, stored["users"], stored["items"], "visit", [low, high])
