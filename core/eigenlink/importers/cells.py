"""A run of rows, held by column, and the turning of its cells into the API's values."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Annotated, Any, Self

import msgspec

from eigenlink.domain.events import MAX_VALUE, Event
from eigenlink.domain.ids import is_page, origin_of, shown
from eigenlink.domain.items import ItemChange, Time, language_tag
from eigenlink.errors import InvalidError
from eigenlink.importers.commerce import ATTRIBUTE, MONEY, with_attributes, with_line_values
from eigenlink.importers.dates import Dates, as_they_are, from_spreadsheet, in_milliseconds
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import AmbiguousError, FileError, FileReport
from eigenlink.importers.runs import NOTHING, Record, plain

_TIMES = ("time", "published", "expires", "sale_starts", "sale_ends")
_NUMBERS = ("rating", "seconds", "boost", "undated", "stock", "quantity")
_TYPES = {f.name: f.type for row in (ItemChange, Event) for f in msgspec.structs.fields(row)}
_TYPES["undated"] = Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None
# A row is of use without these, and a column of such a name may well mean something else.
_OPTIONAL: dict[str, Any] = {
    **{name: _TYPES[name] for name in ("order", "url", "links", "group", "language", "available")},
    **dict.fromkeys(MONEY, Annotated[float, msgspec.Meta(ge=0, le=MAX_VALUE)] | None),
    **dict.fromkeys(("stock", "quantity"), float | None),
    **dict.fromkeys(("sale_starts", "sale_ends"), Time | None),
    **dict.fromkeys(("currency", "brand", "category"), str | int | list[str] | None),
    "attributes": dict[str, Any] | None,
}
# A spreadsheet writes TRUE and FALSE in its own language.
_YES = "true yes y t 1 wahr vrai verdadero verdadeiro vero waar"
_NO = "false no n f 0 falsch faux falso onwaar"
FLAGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_STOCK = dict.fromkeys(
    ("instock", "available", "limitedavailability", "preorder", "backorder", "onbackorder"), True
) | dict.fromkeys(("outofstock", "soldout", "unavailable", "discontinued"), False)
_CURRENCY_SIGN = re.compile(r"^[^\d\s.,+−-]{1,4}\s*|\s*[^\d\s.,]{1,4}$")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)*")  # 007 is a code
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?")  # as 1.250,5
_FRACTION = re.compile(r"\d([.,])\d\d?( ?[^\d\s.,]{1,4})?$", re.MULTILINE)
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")


@dataclass(frozen=True)
class Cells:
    catalogue: bool  # or else events
    columns: Mapping[str, Sequence[Any]]  # by the API's field
    lines: Sequence[int] | Sequence[str]
    found: bool = False  # pages found on the site, rather than listed by its owner

    @classmethod
    def of(cls, catalogue: bool, numbered: Sequence[tuple[int, Record]]) -> Self:
        lines, rows = zip(*numbered, strict=True)
        fields = dict.fromkeys(chain.from_iterable(rows))
        return cls(catalogue, {field: [row.get(field) for row in rows] for field in fields}, lines)


class Values:
    """Reads one file's cells. An empty cell becomes None."""

    def __init__(self, options: ReadOptions, report: FileReport) -> None:
        self.options, self.report = options, report
        self.dates = Dates(options.date_order)
        self.mark = {"comma": ",", "point": ".", None: None}[options.decimal_mark]
        self._noted: set[str] = set()  # the optional fields of which a cell was left out

    def read(self, cells: Cells) -> Cells:
        """These rows with their values, less those with a cell that can't be read."""
        faults: dict[int, str] = {}
        columns = {
            name: self._optional(name, cells)
            if name in _OPTIONAL
            else self._column(name, cells, faults)
            for name in cells.columns
        }
        columns = with_attributes(columns) if cells.catalogue else with_line_values(columns)
        for name, column in columns.items():
            _check_type(name, _TYPES.get(name, Any), column, faults)
        if not faults:
            return replace(cells, columns=columns)
        for row, cause in sorted(faults.items()):
            self.report.skip(cells.lines[row], cause)
        good = [row not in faults for row in range(len(cells.lines))]
        columns = {name: list(compress(column, good)) for name, column in columns.items()}
        lines: list[Any] = list(compress(cells.lines, good))
        return replace(cells, columns=columns, lines=lines)

    def _optional(self, field: str, cells: Cells) -> Sequence[Any]:
        """A column in which a cell that can't be read is left out, and its row is kept."""
        faults: dict[int, str] = {}
        column = self._column(field, cells, faults)
        _check_type(field, _OPTIONAL[field], column, faults)
        if faults and field not in self._noted:
            self._noted.add(field)
            row, cause = min(faults.items())
            self.report.note(f"line {cells.lines[row]}: {cause}, so such cells are left out")
        return [None if row in faults else cell for row, cell in enumerate(column)]

    def _column(self, field: str, cells: Cells, faults: dict[int, str]) -> Sequence[Any]:
        column = cells.columns[field]
        read: Callable[[str], Any]
        match field:
            case "user" | "item":
                return self._ids(field, column, faults)
            case _ if field in _TIMES:
                if _ROUNDED.fullmatch(str(column[0])):
                    self.report.note(f"a spreadsheet seems to have rounded {field}, as in 1.2E+15")
                if ready := as_they_are(column):
                    return ready
                if counted := from_spreadsheet(column):
                    self.report.note(f"{field} is read as a spreadsheet's count of days from 1900")
                    return counted
                self.dates.learn_order(column)
                column, read = list(map(in_milliseconds, column)), self.dates.respell
            case _ if field in _NUMBERS or field in MONEY:
                self._learn_mark(column)
                read = self._money if field in MONEY else self._number
            case _ if field.startswith(ATTRIBUTE):
                self._learn_mark(column)
                read = self._attribute
            case "hidden":
                read = _flag
            case "available":
                read = _availability
            case "url":
                read = self._url
            case "links":
                read = self._links
            case "language":
                read = _language
            case "attributes":
                read = _object
            case "group" | "order" | "brand" | "category" | "currency":
                read = str
            case "tags":
                read = _tags
            case _:
                return [None if cell == "" else cell for cell in column]

        known: dict[str, Any] = {}  # a column holds few different values

        def value(row: int, cell: str) -> Any:
            try:
                known[cell] = None if cell in NOTHING else read(cell)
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
        if _ROUNDED.fullmatch(str(column[0])):
            self.report.note(f"a spreadsheet seems to have rounded the {field} ids, as in 1.2E+18")
        return self._absolute(column) if field == "item" else column

    def _absolute(self, items: Sequence[Any]) -> Sequence[Any]:
        if not self.options.base_url:
            return items
        origin = origin_of(self.options.base_url)
        return [origin + each if type(each) is str and each[:1] == "/" else each for each in items]

    def _url(self, text: str) -> str:
        if not is_page(text.lower()):
            raise ValueError("is not an http(s) URL or a path")
        return str(self._absolute([text])[0])

    def _links(self, text: str) -> Sequence[str]:
        return self._absolute(text.replace("|", " ").split())

    def _attribute(self, text: str) -> bool | float | str:
        if text.lower() in ("true", "false"):
            return _flag(text)
        if _PLAIN_NUMBER.fullmatch(text):
            with suppress(ValueError):  # as for a version such as 1.2.3
                return self._number(text)
        return text

    def _money(self, text: str) -> float:
        return self._number(_CURRENCY_SIGN.sub("", text))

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


def _check_type(field: str, kind: Any, column: Sequence[Any], faults: dict[int, str]) -> None:
    """Hold a column to the API's type for its field, with the limits that the type states."""
    try:
        msgspec.convert(column, list[kind])
    except msgspec.ValidationError:
        for row, cell in enumerate(column):
            try:
                msgspec.convert(cell, kind)
            except msgspec.ValidationError as error:
                faults.setdefault(row, f"{field}: {error}")


def _flag(text: str) -> bool:
    if (flag := FLAGS.get(text.lower().removesuffix(".0"))) is None:
        raise ValueError("is not true or false")
    return flag


def _availability(text: str) -> bool:
    word = plain(text.rpartition("/")[2])  # schema.org's are URLs
    return _STOCK[word] if word in _STOCK else _flag(text)


def _language(text: str) -> str:
    try:
        return language_tag(text)
    except InvalidError:
        raise ValueError("is not a BCP 47 tag such as en or pt-BR") from None


def _object(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except msgspec.DecodeError, RecursionError:
        raise ValueError("is not a JSON object") from None


def _tags(text: str) -> list[str]:
    tags = text.split("|") if "|" in text else re.split("[,;]", text)
    return [tag for tag in map(str.strip, tags) if tag and tag != "(no genres listed)"]
