"""A spreadsheet's sheets, each read as the CSV file that saving it would give."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError
from eigenlink.importers.runs import chunks
from eigenlink.importers.table import TITLE_LINES, Numbered, find_header

XLS_MAGIC = b"\xd0\xcf\x11\xe0"
LARGEST_WORKBOOK = 500 << 20  # bytes, unpacked

Rows = Iterator[list[str]]


def sheets(file: IO[bytes]) -> Iterator[tuple[str, Rows]]:
    """The sheets that are shown and not empty, with their names."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                continue
            if (sheet := book.get_sheet_by_name(about.name, load_merged_cells=False)).height:
                rows = sheet.iter_rows(preserve_errors=True)
                yield about.name, (list(map(_text, row)) for row in rows)
    except CalamineError as error:
        raise FileError(f"this workbook can't be read ({error}): save it as CSV") from error


def sheet_table(rows: Rows, options: ReadOptions) -> tuple[list[str], Iterator[Numbered]]:
    """The names of a sheet's columns, and the rows below them."""
    top = list(islice(rows, TITLE_LINES))
    start, names = (0, list(options.header)) if options.header else find_header(top, options)
    below = chunks(enumerate(chain(top[start:], rows), start + 1))
    return names, (([line for line, _ in chunk], [row for _, row in chunk]) for chunk in below)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        # A number this long has lost its last digits, and is written so that this is noticed.
        return str(int(cell)) if abs(cell) < 2**53 else f"{cell:.14E}"
    return str(getattr(cell, "value", cell)).strip()  # an error has a value, such as #N/A
