"""How a format is described, and how its description picks the fields out of a row."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from eigenlink.importers.columns import attribute_columns, check_columns
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.pseudonyms import Pseudonyms
from eigenlink.importers.report import FileReport
from eigenlink.importers.runs import NOTHING, Record, Run, plain

Rows = Iterator[tuple[int, Record]]  # each with its line

_EMPTY: tuple[object, ...] = (*NOTHING, "(not set)", [])


@dataclass(frozen=True)
class Setting:
    """What a format's `shape` may need beside the rows."""

    options: ReadOptions
    report: FileReport
    pseudonyms: Pseudonyms


@dataclass(frozen=True)
class Format:
    """Columns are named as `plain` spells them, with spaces between."""

    name: str
    marks: str  # the columns by which it is told: all must be there, and a|b is either
    fields: Mapping[str, str]  # each field's columns: the first that isn't empty counts
    shape: Callable[[Rows, Setting], Rows]  # from these fields to those of an event or an item
    catalogue: bool = False
    # Lists within a row, such as an order's lines in items.0.sku and items.1.sku, outermost first.
    # Each entry becomes a row, in which its columns are named without their number.
    lists: str = ""
    unless: str = ""  # columns that rule it out

    def fits(self, names: Iterable[str], options: ReadOptions) -> bool:
        present = {*map(self._key, names), *filter(options.columns.get, options.columns)}
        has_marks = all(not present.isdisjoint(mark.split("|")) for mark in self.marks.split())
        return has_marks and present.isdisjoint(self.unless.split())

    def unused(self, names: Sequence[str], options: ReadOptions) -> list[str]:
        used = {key for keys in self._columns(names, options).values() for key in keys}
        firsts = {self._key(name): name for name in reversed(names)}
        return [name for key, name in reversed(firsts.items()) if key not in used]

    def lacks(self, names: Sequence[str], options: ReadOptions) -> set[str]:
        """The fields for which a file has no column."""
        return self.fields.keys() - self._columns(names, options).keys() - options.columns.keys()

    def rows(self, run: Run, options: ReadOptions) -> Rows:
        """A field that the file has no column for is left out, and an empty one is None."""
        columns = self._columns(run.names, options)
        used = {key for keys in columns.values() for key in keys}
        keys = {name: plain(name) for name in run.names if self._key(name) in used}
        for line, record in zip(run.lines, run.records(), strict=True):
            own = record.keys() & keys.keys()
            entries = [{keys[name]: record[name] for name in own if record[name] not in _EMPTY}]
            for pattern in self._numbered:
                entries = [entry for outer in entries for entry in _entries(outer, pattern)]
            for entry in entries:
                yield line, {field: _first(entry, among) for field, among in columns.items()}

    def _columns(self, names: Sequence[str], options: ReadOptions) -> dict[str, list[str]]:
        named = {field: name for field, name in options.columns.items() if field in self.fields}
        if self.catalogue:
            named |= attribute_columns(names, options)
        present = set(map(self._key, names))
        check_columns([*names, *present], options, self.fields)
        wanted = {**self.fields, **{field: self._key(name) for field, name in named.items()}}
        found = {f: [key for key in keys.split() if key in present] for f, keys in wanted.items()}
        return {field: keys for field, keys in found.items() if keys}

    def _key(self, name: str) -> str:
        key = plain(name)
        for pattern in self._numbered:
            key = pattern.sub("", key)
        return key

    @cached_property
    def _numbered(self) -> list[re.Pattern[str]]:
        return [re.compile(rf"(?<={name})\d{{1,6}}") for name in self.lists.split()]


def _entries(record: Record, number: re.Pattern[str]) -> list[Record]:
    shared, entries = {}, defaultdict[int, Record](dict)
    for key, cell in record.items():
        if found := number.search(key):
            entries[int(found[0])][number.sub("", key)] = cell
        else:
            shared[key] = cell
    return [shared | entries[position] for position in sorted(entries)] or [shared]


def _first(record: Record, keys: list[str]) -> object:
    for key in keys:
        if key in record:
            return record[key]
    return None


def code_of(row: Record, field: str) -> str:
    """A cell that is often a whole number, which a data frame with gaps writes as 7.0."""
    return text_of(row, field).removesuffix(".0")


def text_of(row: Record, field: str) -> str:
    """A cell as text, since JSON and Parquet may bring a number where CSV brings digits."""
    return "" if row.get(field) is None else str(row[field])
