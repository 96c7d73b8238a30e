"""What a `Recommender` holds, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec

from eigenlink.domain.queries import Id
from eigenlink.errors import InvalidError
from eigenlink.library.inputs import Values
from eigenlink.models.content import Content, ContentModel, Document
from eigenlink.models.events import Log
from eigenlink.models.packing import OutdatedModelError, assemble, pack, read_fields
from eigenlink.models.popularity.counts import FrozenCounts
from eigenlink.models.ranker import Ranker
from eigenlink.models.ratings import RatingModel

Documents = dict[int, Document]  # by item


@dataclass(frozen=True)
class TrainingData:
    """Every release reads this part of a file, so that it can fit the models again."""

    log: Log
    users: list[Id]
    items: list[Id]
    values: Values  # what a matrix holds
    scale: list[float] | None  # the lowest and the highest rating, if they were given
    documents: bytes  # `Documents`, as MessagePack

    @property
    def catalogue(self) -> Documents:
        return msgspec.msgpack.decode(self.documents, type=Documents)


@dataclass(frozen=True)
class Fitted:
    data: TrainingData
    ranker: Ranker
    ratings: RatingModel
    counts: FrozenCounts
    content: ContentModel

    @classmethod
    def fit(cls, data: TrainingData, previous: Fitted | None = None, retrain: bool = True) -> Self:
        if previous and previous.data.documents == data.documents:
            content = previous.content
        else:
            items = sorted(catalogue := data.catalogue)
            content = ContentModel.fit([catalogue[item] for item in items], items)
        scale = (data.scale[0], data.scale[1]) if data.scale else None
        start = previous.ranker if previous else None
        ranker = Ranker.fit(data.log, start, retrain, scale=scale, content=Content(content))
        return cls(data, ranker, RatingModel.fit(data.log), FrozenCounts.of(data.log), content)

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
    return TrainingData(
        log, stored["users"], stored["items"], "visit", [low, high], msgspec.msgpack.encode({})
    )
