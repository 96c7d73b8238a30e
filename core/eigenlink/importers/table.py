"""CSV, TSV and their kin: find the header and the separator, then read by column."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice

from eigenlink.importers.cells import CHUNK, Cells
from eigenlink.importers.columns import Layout, find_layout
from eigenlink.importers.formulas import unguard
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.source import TextFile

SEPARATORS = {",": "CSV", ";": "CSV", "\t": "TSV", "|": "CSV", " ": "table"}
TITLE_LINES = 30  # how far down the header may be
_LINE_END = re.compile(r"\r\n?|\n")
_FOOTER = re.compile(r"```|(grand )?(total|sum)s?:?,[\d.,\s]*", re.IGNORECASE)

Numbered = tuple[Sequence[int], list[list[str]]]  # rows, and the line on which each starts


def read_table(source: TextFile, options: ReadOptions, report: FileReport) -> Iterator[Cells]:
    top = list(islice(io.StringIO(source.head, newline=""), TITLE_LINES))
    if options.header:
        start, names = 0, list(options.header)
        separator = max(SEPARATORS, key=lambda s: sum(len(_split(x, s)) == len(names) for x in top))
    else:
        start, separator, names = _find_header(top, options)
    report.format = SEPARATORS[separator]
    rows = _records(islice(source.lines(), start, None), separator, start, report)
    yield from by_column(rows, names, find_layout(names, options), report)


def by_column(
    chunks: Iterable[Numbered], names: list[str], layout: Layout, report: FileReport
) -> Iterator[Cells]:
    """The fields' columns of rows whose cells have these names."""
    if unused := layout.unused(names):
        report.note(f"columns not used: {', '.join(unused)}")
    for lines, rows in chunks:
        # In a catalogue, this would pass for an item.
        if layout.catalogue and rows and _FOOTER.fullmatch(",".join(rows[-1])):
            report.skip(lines[-1], "a footer, not an item")
            lines, rows = lines[:-1], rows[:-1]
        first = next(iter(zip(*rows, strict=False)), [""])
        if set(map(len, rows)) != {len(names)} or not all(map(str.strip, first)):
            lines, rows = _squared(lines, rows, len(names), report)
        if not rows:
            continue
        table = list(zip(*rows, strict=True))
        columns = {field: _text(table[names.index(name)]) for field, name in layout.names.items()}
        if layout.date:
            days = _text(table[names.index(layout.date)])
            columns["time"] = list(map(_with_day, days, columns["time"]))
        yield Cells(layout.catalogue, columns, lines)


def _find_header(top: list[str], options: ReadOptions) -> tuple[int, str, list[str]]:
    """The first line that names the needed columns: its number, its separator and the names."""
    widest: list[str] = []
    for number, line in enumerate(top, 1):
        separator = max(",;\t|", key=lambda each: len(_split(line, each)))
        names = _split(line, separator)
        try:
            find_layout(names, options)
        except FileError:
            widest = max(widest, names, key=lambda cells: len(list(filter(None, cells))))
            continue
        # One word alone may be a title, such as "Product", above a wider table.
        if len(list(filter(None, names))) > 1 or not any(re.search("[,;\t|]", x) for x in top):
            return number, separator, names
    find_layout(widest, options)  # says what the likeliest header lacks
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


def _text(column: Sequence[str]) -> list[str]:
    cells = list(map(str.strip, column))
    return list(map(unguard, cells)) if "'" in "".join(cells) else cells


def _with_day(day: str, time: str) -> str:
    return f"{day} {time}".strip() if not time or ":" in time[:3] else time
