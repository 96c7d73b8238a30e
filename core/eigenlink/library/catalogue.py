"""A catalogue that the library is given, as documents."""

from collections.abc import Iterable, Mapping
from typing import Any

from eigenlink.errors import InvalidError
from eigenlink.library.inputs import Ids
from eigenlink.models.content import Document
from eigenlink.models.content.terms import MAX_CHARACTERS

FIELDS = "item", "title", "text", "tags"


def read_catalogue(catalogue: Any, items: Ids) -> dict[int, Document]:
    """Each item's document by its position. `items` learns the new ids; a later row stands."""
    rows = list(_rows(catalogue))
    if not all(isinstance(row, Mapping) and "item" in row for row in rows):
        raise InvalidError("every row of a catalogue needs an 'item'")
    positions = items.add([row["item"] for row in rows], "item").tolist()
    return dict(zip(positions, map(_document, rows), strict=True))


def _rows(catalogue: Any) -> Iterable[Any]:
    if hasattr(catalogue, "to_pylist"):  # an Arrow table
        return list(catalogue.to_pylist())
    if not hasattr(catalogue, "keys") and not hasattr(catalogue, "columns"):
        return list(catalogue)
    if "item" not in catalogue:
        raise InvalidError("a catalogue needs a column named 'item'")
    columns = {name: list(catalogue[name]) for name in FIELDS if name in catalogue}
    if len({len(column) for column in columns.values()}) > 1:
        raise InvalidError("the catalogue's columns differ in length")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _document(row: Mapping[str, Any]) -> Document:
    tags = row.get("tags")
    if isinstance(tags, str) or not isinstance(tags, Iterable):
        tags = [tags]
    title, text = _text(row.get("title")), _text(row.get("text"))
    return Document(title, text[:MAX_CHARACTERS], [tag for tag in map(_text, tags) if tag])


def _text(cell: object) -> str:
    """A data frame marks an empty cell as None, NaN or NA."""
    return str(cell) if isinstance(cell, str | int) else ""
