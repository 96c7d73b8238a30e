"""A run of rows, held by column, and the turning of its cells into the API's values."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Annotated, Any

import msgspec

from eigenlink.domain.events import Event
from eigenlink.domain.ids import origin_of, shown
from eigenlink.domain.items import ItemChange
from eigenlink.importers.dates import Dates, as_they_are, from_spreadsheet
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import AmbiguousError, FileError, FileReport

CHUNK = 10_000  # rows

_TYPES = {f.name: f.type for row in (ItemChange, Event) for f in msgspec.structs.fields(row)}
_TYPES["undated"] = Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None
_NOTHING = ("", "NULL", "null", "\\N", None)
_FLAGS = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0"), False
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?")  # as 1.250,5
_FRACTION = re.compile(r"\d([.,])\d\d?$", re.MULTILINE)
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")


@dataclass(frozen=True)
class Cells:
    catalogue: bool  # or else events
    columns: Mapping[str, Sequence[Any]]  # by the API's field
    lines: Sequence[int] | Sequence[str]
    found: bool = False  # pages found on the site, rather than listed by its owner


class Values:
    """Reads one file's cells. An empty cell becomes None."""

    def __init__(self, options: ReadOptions, report: FileReport) -> None:
        self.options, self.report = options, report
        self.dates = Dates(options.date_order)
        self.mark = {"comma": ",", "point": ".", None: None}[options.decimal_mark]

    def read(self, cells: Cells) -> Cells:
        """These rows with their values, less those with a cell that can't be read."""
        faults: dict[int, str] = {}
        columns = {name: self._column(name, cells, faults) for name in cells.columns}
        for name, column in columns.items():
            _check_type(name, column, faults)
        if not faults:
            return replace(cells, columns=columns)
        for row, cause in sorted(faults.items()):
            self.report.skip(cells.lines[row], cause)
        good = [row not in faults for row in range(len(cells.lines))]
        columns = {name: list(compress(column, good)) for name, column in columns.items()}
        lines: list[Any] = list(compress(cells.lines, good))
        return replace(cells, columns=columns, lines=lines)

    def _column(self, field: str, cells: Cells, faults: dict[int, str]) -> Sequence[Any]:
        column = cells.columns[field]
        read: Callable[[str], Any]
        match field:
            case "user" | "item":
                return self._ids(field, column, faults)
            case "time" | "published" | "expires":
                if ready := as_they_are(column):
                    return ready
                if counted := from_spreadsheet(column):
                    self.report.note(f"{field} is read as a spreadsheet's count of days from 1900")
                    return counted
                self.dates.learn_order(column)
                read = self.dates.respell
            case "rating" | "seconds" | "boost" | "undated" | "value":
                self._learn_mark(column)
                read = self._number
            case "hidden" | "available":
                read = _flag
            case "tags":
                read = _tags
            case _:
                return [None if cell == "" else cell for cell in column]

        known: dict[str, Any] = {}  # a column holds few different values

        def value(row: int, cell: str) -> Any:
            try:
                known[cell] = None if cell in _NOTHING else read(cell)
            except ValueError as error:
                faults.setdefault(row, f"{field} {shown(cell)} {error}")
            except AmbiguousError as error:
                raise FileError(f"line {cells.lines[row]}: {field} {shown(cell)} {error}") from None
            return known.get(cell)

        return [
            cell if type(cell) is not str else known[cell] if cell in known else value(row, cell)
            for row, cell in enumerate(column)
        ]

    def _ids(self, field: str, column: Sequence[Any], faults: dict[int, str]) -> Sequence[Any]:
        if not all(column):
            for row, cell in enumerate(column):
                if cell is None or cell == "":
                    faults.setdefault(row, f"{field} is empty")
        if _ROUNDED_ID.fullmatch(str(column[0])):
            self.report.note(f"a spreadsheet seems to have rounded the {field} ids, as in 1.2E+18")
        if field == "item" and (base := self.options.base_url):
            origin = origin_of(base)
            return [origin + each if str(each).startswith("/") else each for each in column]
        return column

    def _learn_mark(self, column: Sequence[Any]) -> None:
        """One number such as 12,5 settles how the file's 3.400 is read."""
        if self.mark is None:
            found = _FRACTION.search("\n".join(cell for cell in column if type(cell) is str))
            self.mark = found[1] if found else None

    def _number(self, text: str) -> float:
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
        if grouped := _GROUPED.fullmatch(text):
            if self.mark is None and grouped[1] == "," and not grouped[2] and text.count(",") == 1:
                raise AmbiguousError("could be thousands or a fraction: pass --decimal-mark")
            if grouped[2] or grouped[1] != (self.mark or "."):
                text = text.replace(grouped[1], "")
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError("is not a number")
        return number


def _check_type(field: str, column: Sequence[Any], faults: dict[int, str]) -> None:
    """Hold a column to the API's type for its field, with the limits that the type states."""
    kind = _TYPES[field]
    try:
        msgspec.convert(column, list[kind])  # type: ignore[valid-type]
    except msgspec.ValidationError:
        for row, cell in enumerate(column):
            try:
                msgspec.convert(cell, kind)
            except msgspec.ValidationError as error:
                faults.setdefault(row, f"{field}: {error}")


def _flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError("is not true or false")
    return _FLAGS[text.lower()]


def _tags(text: str) -> list[str]:
    tags = text.split("|") if "|" in text else re.split("[,;]", text)
    return [tag for tag in map(str.strip, tags) if tag and tag != "(no genres listed)"]
