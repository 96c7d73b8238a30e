"""Objects, which may be nested, as the rows of a table. JSON, Parquet and XML give these."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from eigenlink.importers.runs import Record, Run

DEEPEST = 6  # levels that get names of their own
_NESTED = frozenset((dict, list))


@dataclass(frozen=True)
class Objects:
    names: Sequence[str]
    lines: Sequence[int]
    rows: Sequence[Record]

    @classmethod
    def of(cls, numbered: Iterable[tuple[int, Record]]) -> Run:
        lines, rows = zip(*numbered, strict=True)
        if not _NESTED.isdisjoint(map(type, chain.from_iterable(map(dict.values, rows)))):
            rows = tuple(dict(_flattened(row.items(), "")) for row in rows)
        return cls(list(dict.fromkeys(chain.from_iterable(rows))), lines, rows)

    def column(self, name: str) -> Sequence[Any]:
        return [row.get(name) for row in self.rows]

    def records(self) -> Iterable[Record]:
        return self.rows


def _flattened(pairs: Iterable[tuple[Any, Any]], prefix: str) -> Iterator[tuple[str, Any]]:
    """Each value under its path, as in properties.url or items.0.sku."""
    for key, value in pairs:
        name = f"{prefix}{key}"
        if type(value) not in _NESTED or name == "attributes" or name.count(".") >= DEEPEST:
            yield name, value
        elif isinstance(value, dict):
            yield from _flattened(value.items(), f"{name}.")
        elif not value or not all(isinstance(each, dict) for each in value):
            yield name, value
        elif all(each.keys() == {"key", "value"} for each in value):  # how BigQuery writes a map
            yield from _flattened(((each["key"], each["value"]) for each in value), f"{name}.")
        else:
            yield from _flattened(enumerate(value), f"{name}.")
