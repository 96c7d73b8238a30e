"""JSON Lines: one object a line. An export also has lines for the settings and the catalogue."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import Any

import msgspec

from eigenlink.domain.items import ItemChange
from eigenlink.importers.cells import CHUNK, Cells
from eigenlink.importers.columns import find_layout
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.source import TextFile

# Each of these is the only key of its line.
SECTIONS = SETTINGS, CATALOGUE, WITHHELD, SOURCED = "settings", "catalogue", "withheld", "sourced"

Record = dict[str, Any]
_decode = msgspec.json.Decoder(Record).decode


@dataclass(frozen=True)
class Saved:
    """An export's line of settings, of an item that is withheld, or of one from a source."""

    section: str
    line: int
    values: Record


def read_json_lines(
    source: TextFile, options: ReadOptions, report: FileReport
) -> Iterator[Cells | Saved]:
    report.format = "JSON Lines"
    if source.first_line.startswith("["):
        raise FileError("this is one JSON array: make it one object a line, with jq -c '.[]'")
    # The first rows' keys say what the file holds, so that an event with no user is no item.
    names: dict[str, None] = {}
    catalogue = None
    for section, records in groupby(_records(source, report), _section):
        while chunk := list(islice(records, CHUNK)):
            lines, rows = zip(*chunk, strict=True)
            if section in (SETTINGS, WITHHELD, SOURCED):
                yield from (Saved(section, line, row[section]) for line, row in chunk)
            elif section == CATALOGUE:
                every = ItemChange.__struct_fields__
                fields = {name: [row[CATALOGUE].get(name) for row in rows] for name in every}
                yield Cells(True, fields, lines)
            else:
                names |= dict.fromkeys(chain.from_iterable(rows))
                layout = find_layout(list(names), options)
                if catalogue not in (None, layout.catalogue):
                    raise FileError(f"lines {lines[0]} to {lines[-1]}: events among catalogue rows")
                catalogue = layout.catalogue
                if unused := layout.unused(islice(names, 50)):
                    report.note(f"keys not used: {', '.join(unused)}")
                fields = {
                    field: [row.get(name) for row in rows] for field, name in layout.names.items()
                }
                yield Cells(layout.catalogue, fields, lines)


def _records(source: TextFile, report: FileReport) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(source.lines(), 1):
        try:
            yield number, _decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            if line.strip():
                report.skip(number, f"not a JSON object: {error}")


def _section(numbered: tuple[int, Record]) -> str | None:
    if len(record := numbered[1]) == 1:
        ((key, value),) = record.items()
        if key in SECTIONS and isinstance(value, dict):
            return key
    return None
