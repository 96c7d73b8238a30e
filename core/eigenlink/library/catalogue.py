"""A catalogue that the library is given, as documents."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from eigenlink.errors import InvalidError
from eigenlink.library.inputs import Ids
from eigenlink.models.content import Document
from eigenlink.models.content.terms import MAX_CHARACTERS

FIELDS = "item", "title", "text", "tags", "links"


def read_catalogue(catalogue: Any, items: Ids) -> dict[int, Document]:
    """Each item's document by its position. `items` learns the new ids; a later row stands."""
    rows = list(_rows(catalogue))
    if not all(isinstance(row, Mapping) and "item" in row for row in rows):
        raise InvalidError("every row of a catalogue needs an 'item'")
    positions = items.add([row["item"] for row in rows], "item").tolist()
    known = {str(row["item"]): position for row, position in zip(rows, positions, strict=True)}
    return {position: _document(row, known) for row, position in zip(rows, positions, strict=True)}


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


def _document(row: Mapping[str, Any], positions: Mapping[str, int]) -> Document:
    title, text = _text(row.get("title")), _text(row.get("text"))
    links = [positions[link] for link in _texts(row.get("links")) if link in positions]
    return Document(title, text[:MAX_CHARACTERS], _texts(row.get("tags")), links=links)


def _texts(cell: object) -> list[str]:
    cells = [cell] if isinstance(cell, str) or not isinstance(cell, Iterable) else cell
    return list(filter(None, map(_text, cells)))


def _text(cell: object) -> str:
    """A data frame marks an empty cell as None, NaN or NA."""
    return str(cell) if isinstance(cell, str | Integral) else ""
