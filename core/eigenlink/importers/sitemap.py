"""Sitemaps, as XML or as text: their pages, and the other sitemaps that an index names."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from eigenlink.domain.times import parse_time
from eigenlink.errors import InvalidError
from eigenlink.importers.report import FileReport
from eigenlink.importers.source import TextFile, open_source
from eigenlink.importers.xml_elements import elements

PlacedRow = tuple[Any, dict[str, Any]]  # where a catalogue row stands, and its fields

_ROOT = re.compile(r"<(\w+:)?(urlset|sitemapindex)\b")
_URL = re.compile(r"https?://[^\s,;]\S*", re.IGNORECASE)


class SitemapEntry(NamedTuple):
    line: int
    url: str
    is_sitemap: bool = False
    lastmod: str = ""
    fields: dict[str, str] = {}  # noqa: RUF012


def is_sitemap(source: TextFile) -> bool:
    if source.first_line.startswith("<"):
        return bool(_ROOT.search(source.head[:20_000]))
    # A table with no header may start with a URL too, but has a separator on every line.
    lines = source.head[:20_000].split()
    is_list = all(map(_URL.fullmatch, lines[:-1] or lines))
    return bool(lines) and is_list and not all(re.search("[,;|]", line) for line in lines)


def sitemap_entries(source: TextFile) -> Iterator[SitemapEntry]:
    if not source.first_line.startswith("<"):
        lines = enumerate(map(str.strip, source.lines()), 1)
        yield from (SitemapEntry(number, url) for number, url in lines if url)
        return
    for line, element in elements(source, ("url", "sitemap")):
        fields = {
            "title": _text(element, "news/{*}title"),
            "image": _text(element, "image/{*}loc"),
            "published": _date(_text(element, "news/{*}publication_date")),
        }
        is_index = element.tag.endswith("sitemap")
        yield SitemapEntry(line, _text(element, "loc"), is_index, _text(element, "lastmod"), fields)


def read_sitemap(source: TextFile, report: FileReport) -> Iterator[PlacedRow]:
    """A file's pages, or those of an index's sitemaps that lie beside it. Nothing is fetched."""
    report.format = "sitemap"
    for entry in sitemap_entries(source):
        if not entry.is_sitemap:
            yield entry.line, _row(entry)
        elif path := _beside(source.path, entry.url):
            with path.open("rb", buffering=0) as file, open_source(path, file, None) as part:
                for page in sitemap_entries(part):
                    if page.is_sitemap:
                        report.skip(f"{path.name}:{page.line}", "an index within an index")
                    else:
                        yield f"{path.name}:{page.line}", _row(page)
        else:
            report.skip(entry.line, f"{entry.url!r} is not beside the index: download it")


def _row(entry: SitemapEntry) -> dict[str, str]:
    return {"item": entry.url, **entry.fields, "modified": _date(entry.lastmod)}


def _date(text: str) -> str:
    """A W3C date, which may lack its day or month. A placeholder such as 1970-01-01 is no date."""
    whole = (text + "-01-01")[:10] if re.fullmatch(r"\d{4}(-\d\d)?", text) else text
    with suppress(InvalidError):
        return whole if parse_time(whole) else ""
    return ""


def _text(element: Element, path: str) -> str:
    return element.findtext(f"{{*}}{path}", "").strip()


def _beside(index: Path, url: str) -> Path | None:
    """The file below the index's folder whose path is the longest ending of the URL's.

    It may have been saved with the URL's query in its name, or without.
    """
    for name in url, url.partition("?")[0]:
        parts = [part for part in PurePosixPath(unquote(name)).parts if part not in ("/", "..")]
        for path in (index.parent.joinpath(*parts[start:]) for start in range(len(parts))):
            if os.path.isfile(path) and not path.samefile(index):  # noqa: PTH113
                return path
    return None
