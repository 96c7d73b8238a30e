"""A folder of built HTML as a catalogue: of its pages, or of the outbound links on them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser

from eigenlink.importers.html.outbound import outbound_links
from eigenlink.importers.html.page import INDEX, Page
from eigenlink.importers.html.titles import shared_name
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.sitemap import PlacedRow

LARGEST_PAGE = 20 << 20  # bytes
MOST_TAGS = 20  # of one link
PAGES_AT_ONCE = 200  # their titles together tell the site's name

_KEPT_IN_PATHS = "/!$&'()*+,;=:@[]"  # as browsers keep them
_ERROR_PAGE = re.compile(r"(^|/)(40[0-4]|410|50.)(/index)?\.html?$")


def is_html(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm") and path.is_file()


def html_files(path: Path) -> list[Path]:
    return sorted(filter(is_html, path.rglob("*"))) if path.is_dir() else [path]


def read_pages(
    path: Path, options: ReadOptions, report: FileReport, advance: Callable[[int], object]
) -> Iterator[PlacedRow]:
    report.format = "links in HTML" if options.links else "HTML"
    if not (files := html_files(path)):
        raise FileError("this folder holds no HTML; name other files one by one")
    if not (base := options.base_url):
        raise FileError("pages need an address: pass --base-url, such as https://example.org")

    def pages() -> Iterator[tuple[str, Page, bytes]]:
        for file in files:
            name = file.relative_to(path).as_posix() if path.is_dir() else file.name
            advance(size := file.stat().st_size)
            if not 0 < size <= LARGEST_PAGE:
                report.skip(name, f"empty, or larger than {LARGEST_PAGE >> 20} MB")
                continue
            address = os.fsencode(re.sub(r"(?<![^/])index\.html?$", "", name))
            url, html = f"{base.rstrip('/')}/{quote(address, _KEPT_IN_PATHS)}", file.read_bytes()
            page = Page.parse(LexborHTMLParser(html, encoding=True), url)
            cause = "an error page" if _ERROR_PAGE.search(name) else page.exclusion
            if cause and not (options.links and cause == INDEX):
                report.skip(name, cause)
            else:
                yield name, page, html if options.links else b""

    return _links(pages()) if options.links else _rows(pages())


def _rows(pages: Iterator[tuple[str, Page, bytes]]) -> Iterator[PlacedRow]:
    names = set[str]()
    while some := list(islice(pages, PAGES_AT_ONCE)):
        names.add(shared_name([page.title for _, page, _ in some]) or "")
        yield from ((name, row) for name, page, _ in some for row in page.rows(names))


def _links(pages: Iterable[tuple[str, Page, bytes]]) -> Iterator[PlacedRow]:
    links: dict[str, PlacedRow] = {}
    for name, page, html in pages:
        for link in outbound_links(LexborHTMLParser(html, encoding=True), page.url):
            tags = links.setdefault(link["item"], (name, link))[1]["tags"]
            tags += [tag for tag in link["tags"] if tag not in tags][: MOST_TAGS - len(tags)]
    yield from links.values()
