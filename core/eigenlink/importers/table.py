"""CSV, TSV and their kin: find the header and the separator, then read by column."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from eigenlink.importers.formulas import unguard
from eigenlink.importers.interpreting import find_meaning
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.runs import CHUNK, Record, Run
from eigenlink.importers.source import TextFile

SEPARATORS = {",": "CSV", ";": "CSV", "\t": "TSV", "|": "CSV", " ": "table"}
TITLE_LINES = 30  # how far down the header may be
_LINE_END = re.compile(r"\r\n?|\n")
_FOOTER = re.compile(r"```|(grand )?(total|sum)s?:?,[\d.,\s]*", re.IGNORECASE)

Numbered = tuple[Sequence[int], list[list[str]]]  # rows, and the line on which each starts


@dataclass(frozen=True)
class _TextRun:
    names: Sequence[str]
    lines: Sequence[int]
    columns: list[tuple[str, ...]]

    def column(self, name: str) -> Sequence[str]:
        cells = list(map(str.strip, self.columns[self.names.index(name)]))
        return list(map(unguard, cells)) if "'" in "".join(cells) else cells

    def records(self) -> Iterable[Record]:
        rows = zip(*map(self.column, self.names), strict=True)
        return (dict(zip(self.names, row, strict=True)) for row in rows)


def read_table(source: TextFile, options: ReadOptions, report: FileReport) -> Iterator[Run]:
    top = list(islice(io.StringIO(source.head, newline=""), TITLE_LINES))
    if options.header:
        start, names = 0, list(options.header)
        separator = max(SEPARATORS, key=lambda s: sum(len(_split(x, s)) == len(names) for x in top))
    else:
        separators = [max(",;\t|", key=lambda each: len(_split(line, each))) for line in top]
        start, names = find_header(list(map(_split, top, separators, strict=True)), options)
        separator = separators[start - 1]
    report.format = SEPARATORS[separator]
    rows = _records(islice(source.lines(), start, None), separator, start, report)
    return by_column(rows, names, options, report)


def by_column(
    chunks: Iterable[Numbered], names: list[str], options: ReadOptions, report: FileReport
) -> Iterator[Run]:
    """Runs of the rows whose cells have these names."""
    is_catalogue = find_meaning(names, options).catalogue
    for lines, rows in chunks:
        # In a catalogue, this would pass for an item.
        if is_catalogue and rows and _FOOTER.fullmatch(",".join(rows[-1])):
            report.skip(lines[-1], "a footer, not an item")
            lines, rows = lines[:-1], rows[:-1]
        first = next(iter(zip(*rows, strict=False)), [""])
        if set(map(len, rows)) != {len(names)} or not all(map(str.strip, first)):
            lines, rows = _squared(lines, rows, len(names), report)
        if rows:
            yield _TextRun(names, lines, list(zip(*rows, strict=True)))


def find_header(top: list[list[str]], options: ReadOptions) -> tuple[int, list[str]]:
    """The first row that names the needed columns, and its number."""
    widest: list[str] = []
    for number, names in enumerate(top, 1):
        try:
            find_meaning(names, options)
        except FileError:
            widest = max(widest, names, key=lambda cells: len(list(filter(None, cells))))
            continue
        # One word alone may be a title, such as "Product", above a wider table.
        if len(list(filter(None, names))) > 1 or all(len(row) <= 1 for row in top):
            return number, names
    find_meaning(widest, options)  # says what the likeliest header lacks
    raise FileError(f"no header in the first {TITLE_LINES} lines: pass --header user,item,...")


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _records(
    text: Iterator[str], separator: str, start: int, report: FileReport
) -> Iterator[Numbered]:
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        first, fault = start + reader.line_num + 1, None
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, CHUNK))
        except csv.Error as error:
            fault = error
        last = start + reader.line_num
        if last < first:
            return
        starts: Sequence[int] = range(first, last + 2)
        if fault or last - first + 1 != len(rows):  # some cell holds a line break
            heights = (1 + len(_LINE_END.findall(",".join(row))) for row in rows)
            starts = list(accumulate(heights, initial=first))
        if fault and starts[-1] < last:
            raise FileError(f"line {starts[-1]}: a quote opens a cell and never closes it")
        yield starts[:-1], rows
        if fault:
            report.skip(last, "a quote is out of place")


def _squared(
    lines: Sequence[int], rows: list[list[str]], width: int, report: FileReport
) -> Numbered:
    """Drop blank rows and overfull ones, and fill up short ones."""
    kept_lines, kept = [], []
    for line, row in zip(lines, rows, strict=True):
        if "".join(row[width:]).strip():
            report.skip(line, f"{len(row)} cells under a header of {width}")
        elif "".join(row).strip():
            kept_lines.append(line)
            kept.append(row[:width] + [""] * (width - len(row)))
    return kept_lines, kept
