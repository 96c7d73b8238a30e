"""Tell a file's format from its beginning, and hand it to the reader for that."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from eigenlink.importers import access_log
from eigenlink.importers.cells import CHUNK, Cells
from eigenlink.importers.gone import GonePages
from eigenlink.importers.jsonlines import Saved, read_json_lines
from eigenlink.importers.movielens import movielens_shape, read_movielens
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.pages import html_files, is_html, read_pages
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.sitemap import Entry, read_sitemap
from eigenlink.importers.source import TextFile, open_source
from eigenlink.importers.table import read_table

_SITEMAP = re.compile(r"<(\w+:)?(urlset|sitemapindex)\b")

Advance = Callable[[int], object]


@dataclass
class Reader:
    """Reads the files of one command. Logs share their visitors' ids and their pages' fates."""

    options: ReadOptions
    secret: bytes
    gone: GonePages = field(default_factory=GonePages)

    def read(self, path: Path, report: FileReport, advance: Advance) -> Iterator[Cells | Saved]:
        """`advance` is told of bytes read."""
        if path.is_dir() or is_html(path):
            yield from _catalogue(read_pages(path, self.options, report, advance))
            return
        with (
            _CountedFile(path, advance) as file,
            open_source(path, file, self.options.encoding) as source,
        ):
            if not self.options.encoding and not source.encoding.startswith("utf"):
                report.note(f"read as {source.encoding}; if that is wrong, pass --encoding")
            yield from self._parts(source, report)

    def _parts(self, source: TextFile, report: FileReport) -> Iterator[Cells | Saved]:
        first = source.first_line
        if not first:
            report.format = "empty"
        elif first.startswith(("{", "[{")) or source.name.endswith((".json", ".jsonl", ".ndjson")):
            yield from read_json_lines(source, self.options, report)
        elif first.startswith("<") and _SITEMAP.search(source.head):
            yield from _catalogue(read_sitemap(source, report))
        elif first.startswith(("<?xml", "<!")):
            raise FileError("this is markup, but no sitemap and not named .html")
        elif any(map(access_log.LINE.match, source.head[:20_000].splitlines())):
            yield from access_log.read_access_log(
                source, self.options, report, self.secret, self.gone
            )
        elif shape := movielens_shape(source):
            yield from read_movielens(source, *shape, report)
        else:
            yield from read_table(source, self.options, report)


def size_of(path: Path) -> int:
    """The bytes that reading this file or folder will report."""
    return sum(file.stat().st_size for file in (html_files(path) if path.is_dir() else [path]))


def _catalogue(entries: Iterator[Entry]) -> Iterator[Cells]:
    while chunk := list(islice(entries, CHUNK)):
        lines, rows = zip(*chunk, strict=True)
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        yield Cells(True, columns, lines, found=True)


class _CountedFile(io.FileIO):
    def __init__(self, path: Path, advance: Advance) -> None:
        super().__init__(path)
        self._advance = advance

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer) or 0
        self._advance(size)
        return size
