"""Tell a file's format from its beginning, and hand it to the reader for that."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from eigenlink.domain.items import Entry
from eigenlink.domain.sources import key_of
from eigenlink.importers.archive import ZIP_MAGIC, Archive
from eigenlink.importers.cells import Cells
from eigenlink.importers.feeds import is_feed, read_feed
from eigenlink.importers.formats.merchant_xml import is_merchant_feed, read_merchant_feed
from eigenlink.importers.formats.products import MERCHANT
from eigenlink.importers.interpreting import Interpreter
from eigenlink.importers.jsonlines import Saved, is_json, read_json_lines
from eigenlink.importers.logs.lines import line_format, read_lines, refuse_unknown_log
from eigenlink.importers.logs.visits import Logs
from eigenlink.importers.logs.w3c import is_w3c_log, read_w3c_log
from eigenlink.importers.movielens import movielens_shape, read_movielens
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.pages import html_files, is_html, read_pages
from eigenlink.importers.parquet import PARQUET_MAGIC, read_parquet
from eigenlink.importers.pseudonyms import Pseudonyms
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.runs import chunks
from eigenlink.importers.sitemap import PlacedRow, is_sitemap, read_sitemap
from eigenlink.importers.source import TextFile, open_source
from eigenlink.importers.table import by_column, read_table
from eigenlink.importers.workbook import XLS_MAGIC, sheet_table, sheets

Advance = Callable[[int], object]
# A report starts a member of an archive, or a sheet: the parts that follow belong to it.
Part = Cells | Saved | FileReport


class Reader:
    """Reads the files of one command. Logs share their visitors' ids and their pages' fates."""

    def __init__(
        self,
        options: ReadOptions,
        secret: bytes,
        listed: Callable[[str], Entry] = lambda url: Entry(),
    ) -> None:
        """`listed` gives what the site's catalogue has of a page."""
        self.options, self._pseudonyms = options, Pseudonyms(secret)
        self.logs = Logs(options, self._pseudonyms, lambda url: bool(listed(url).listed))
        self._listed, self._dated = listed, set[str]()

    def read(self, path: Path, report: FileReport, advance: Advance) -> Iterator[Part]:
        """`advance` is told of bytes read."""
        if path.is_dir() or is_html(path):
            yield from self._found(read_pages(path, self.options, report, advance))
            return
        with io.BufferedReader(_CountedFile(path, advance), 1 << 16) as file:
            magic = file.peek()[:4]
            if magic in (PARQUET_MAGIC, XLS_MAGIC, ZIP_MAGIC) and not file.seekable():
                raise FileError("a pipe can't bring a workbook, a zip or Parquet: name the file")
            if magic == PARQUET_MAGIC:
                report.format = "Parquet"
                yield from self._interpreter(report).read(read_parquet(file))
            elif magic == XLS_MAGIC or (magic == ZIP_MAGIC and Archive(file).is_workbook()):
                file.seek(0)
                yield from self._sheets(file, report)
            elif magic == ZIP_MAGIC:
                for name, member in Archive(file).members():
                    yield (own := FileReport(f"{path}/{name}"))
                    yield from self._text(path / name.lstrip("/"), member, own)
            else:
                yield from self._text(path, file, report)

    def _sheets(self, file: IO[bytes], report: FileReport) -> Iterator[Part]:
        """The sheets that hold a table. One that doesn't, such as a page of notes, is named."""
        own, faults = None, {}
        for name, rows in sheets(file):
            try:
                names, below = sheet_table(rows, self.options)
            except FileError as error:
                faults[name] = f"sheet {name!r} can't be read: {error}"
                continue
            yield (own := FileReport(f"{report.file}/{name}", "workbook"))
            yield from self._interpreter(own).read(by_column(below, names, self.options, own))
        if own is None:
            raise FileError(next(iter(faults.values()), "this workbook is empty"))
        own.notes += faults.values()

    def _text(self, path: Path, file: IO[bytes], report: FileReport) -> Iterator[Cells | Saved]:
        with open_source(path, file, self.options.encoding) as source:
            if not self.options.encoding and not source.encoding.startswith("utf"):
                report.note(f"read as {source.encoding}; if that is wrong, pass --encoding")
            yield from self._parts(source, report)

    def _parts(self, source: TextFile, report: FileReport) -> Iterator[Cells | Saved]:
        first, interpreter = source.first_line, self._interpreter(report)
        if not first:
            report.format = "empty"
        elif is_feed(source):
            yield from self._found(read_feed(source, self.options.base_url, report))
        elif is_json(source):
            yield from read_json_lines(source, interpreter, report)
        elif is_merchant_feed(source.head):
            report.format = "XML"
            yield from interpreter.read_as(MERCHANT, read_merchant_feed(source))
        elif is_sitemap(source):
            yield from self._found(read_sitemap(source, report))
        elif first.startswith(("<?xml", "<!")):
            raise FileError("this is markup, but no sitemap or feed, and not named .html")
        elif is_w3c_log(source.head):
            report.format = "W3C"
            yield from interpreter.read(read_w3c_log(source, report))
        elif layout := line_format(source.head):
            yield from self.logs.visits(read_lines(source, layout, self.options, report), report)
        elif shape := movielens_shape(source):
            yield from interpreter.read_plain(read_movielens(source, *shape, report), ReadOptions())
        else:
            try:
                table = read_table(source, self.options, report)
            except FileError:
                refuse_unknown_log(source.head)
                raise
            yield from interpreter.read(table)

    def _found(self, entries: Iterator[PlacedRow]) -> Iterator[Cells]:
        """The time of a page's last change stands in only where nothing gives its own date."""
        for chunk in chunks(entries):
            for _, row in chunk:
                page, modified = row.get("url") or row["item"], row.pop("modified", None)
                if row.get("published"):
                    self._dated.add(key_of(page))
                elif modified and not (key_of(page) in self._dated or self._listed(page).published):
                    row["published"] = modified
            given = [(at, {k: v for k, v in row.items() if v != []}) for at, row in chunk]
            yield replace(Cells.of(True, given), found=True)

    def _interpreter(self, report: FileReport) -> Interpreter:
        return Interpreter(self.options, report, self._pseudonyms, self.logs)


def size_of(path: Path) -> int:
    """The bytes that reading this file or folder will report."""
    return sum(file.stat().st_size for file in (html_files(path) if path.is_dir() else [path]))


class _CountedFile(io.FileIO):
    def __init__(self, path: Path, advance: Advance) -> None:
        super().__init__(path)
        self._advance = advance

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer) or 0
        self._advance(size)
        return size
