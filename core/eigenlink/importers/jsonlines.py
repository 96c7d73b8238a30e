"""JSON Lines: one object a line. An export also has lines for the settings and the catalogue."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import msgspec

from eigenlink.domain.items import ItemChange
from eigenlink.importers.cells import Cells
from eigenlink.importers.interpreting import Interpreter
from eigenlink.importers.logs.lines import without_prefix
from eigenlink.importers.objects import Objects
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.runs import Record, chunks
from eigenlink.importers.source import TextFile

# Each of these is the only key of its line.
SECTIONS = "settings", "placement", "catalogue", "withheld", "sourced"
SETTINGS, PLACEMENT, CATALOGUE, WITHHELD, SOURCED = SECTIONS

_decode = msgspec.json.Decoder(Record).decode


@dataclass(frozen=True)
class Saved:
    """An export's line of settings, of a placement, or of an item that is withheld or sourced."""

    section: str
    line: int
    values: Record


def is_json(source: TextFile) -> bool:
    first = without_prefix(source.first_line)
    is_named = source.name.endswith((".json", ".jsonl", ".ndjson"))
    return is_named or first == "[" or first.startswith(("{", "[{"))


def read_json_lines(
    source: TextFile, interpreter: Interpreter, report: FileReport
) -> Iterator[Cells | Saved]:
    report.format = "JSON Lines"
    if source.first_line.startswith("["):
        raise FileError("this is one JSON array: make it one object a line, with jq -c '.[]'")
    if source.first_line == "{":
        raise FileError("this JSON is indented: make it one object a line, with jq -c")
    for section, records in groupby(_records(source, report), _section):
        if section is None:
            yield from interpreter.read(map(Objects.of, chunks(records)), "keys")
        elif section == CATALOGUE:
            for chunk in chunks(records):
                lines, rows = zip(*chunk, strict=True)
                every = ItemChange.__struct_fields__
                fields = {name: [row[CATALOGUE].get(name) for row in rows] for name in every}
                yield Cells(True, fields, lines)
        else:
            yield from (Saved(section, line, row[section]) for line, row in records)


def _records(source: TextFile, report: FileReport) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(source.lines(), 1):
        try:
            yield number, _decode(line if line[0] == "{" else without_prefix(line))
        except (msgspec.DecodeError, RecursionError) as error:
            if line.strip():
                report.skip(number, f"not a JSON object: {error}")


def _section(numbered: tuple[int, Record]) -> str | None:
    if len(record := numbered[1]) == 1:
        ((key, value),) = record.items()
        if key in SECTIONS and isinstance(value, dict):
            return key
    return None
