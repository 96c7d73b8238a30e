"""MovieLens's files that have no header. Its CSV files are ordinary tables."""

import re
from collections.abc import Iterator
from itertools import compress, islice

from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileReport
from eigenlink.importers.runs import CHUNK, Run
from eigenlink.importers.source import TextFile
from eigenlink.importers.table import Numbered, by_column

RATINGS = ["user", "item", "rating", "time"]
MOVIES = ["item", "title", "tags"]
# u.item ends in one flag for each of these.
GENRES = (
    "unknown|Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|"
    "Film-Noir|Horror|Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)

_U_RATINGS = re.compile(r"u(\.data|\w\.(base|test))")
_FIRST_LINES = (
    (re.compile(r"\d+::\d+::[\d.]+::\d+"), "::", RATINGS),  # ratings.dat
    (re.compile(r"\d+::(?!(.*::){2}).+::.*"), "::", MOVIES),  # movies.dat
    (re.compile(r"\d+(\|[^|]*){4}(\|[01]){19}"), "|", MOVIES),  # u.item
)


def movielens_shape(source: TextFile) -> tuple[str, list[str]] | None:
    """The separator and the columns, if this is one of those files."""
    # Four numbers between tabs could be anything, so only its name tells u.data.
    if _U_RATINGS.fullmatch(source.name) and source.head[:1].isdigit():
        return "\t", RATINGS
    for pattern, separator, names in _FIRST_LINES:
        if pattern.fullmatch(source.first_line):
            return separator, names
    return None


def read_movielens(
    source: TextFile, separator: str, names: list[str], report: FileReport
) -> Iterator[Run]:
    report.format = "MovieLens"
    return by_column(_records(source.lines(), separator), names, ReadOptions(), report)


def _records(text: Iterator[str], separator: str) -> Iterator[Numbered]:
    first = 1
    while rows := [line.split(separator) for line in islice(text, CHUNK)]:
        if separator == "|":
            rows = [[*row[:2], _genres(row[5:])] for row in rows]
        yield range(first, first + len(rows)), rows
        first += len(rows)


def _genres(flags: list[str]) -> str:
    return "|".join(compress(GENRES.split("|"), (flag.strip() == "1" for flag in flags)))
