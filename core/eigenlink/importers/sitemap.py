"""A sitemap's pages, or those of an index's sitemaps that lie beside it. Nothing is fetched."""

from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.source import TextFile, open_source

Entry = tuple[Any, dict[str, Any]]  # where a catalogue row stands, and its fields


def read_sitemap(source: TextFile, report: FileReport) -> Iterator[Entry]:
    report.format = "sitemap"
    for line, element in _elements(source):
        if not element.tag.endswith("sitemap"):
            yield line, _page(element)
        elif path := _beside(source.path, _text(element, "loc")):
            with path.open("rb", buffering=0) as file, open_source(path, file, None) as part:
                for number, page in _elements(part):
                    if page.tag.endswith("url"):
                        yield f"{path.name}:{number}", _page(page)
                    else:
                        report.skip(f"{path.name}:{number}", "an index within an index")
        else:
            report.skip(line, f"{_text(element, 'loc')!r} is not beside the index: download it")


def _elements(source: TextFile) -> Iterator[tuple[int, Element]]:
    """Each <url> or <sitemap>, and the line on which it ends."""
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    root = None
    try:
        for number in _feed(parser, source):
            for event, element in parser.read_events():  # type: ignore[misc]
                assert isinstance(element, Element)
                root = element if root is None else root
                if event == "end" and element.tag.rpartition("}")[2] in ("url", "sitemap"):
                    yield number, element
                    root.clear()
    except ParseError as error:
        raise FileError(f"{source.path.name} is not well-formed XML: {error}") from error


def _feed(parser: "XMLPullParser[Element]", source: TextFile) -> Iterator[int]:
    """Feeds the parser, and gives the line's number whenever it may have new events."""
    number = 0
    for number, line in dropwhile(lambda piece: piece[1].isspace(), source.pieces()):
        parser.feed(line)
        yield number
    parser.close()  # since expat 2.6, what follows a long tag or comment can be held back until now
    yield number


def _page(url: Element) -> dict[str, str]:
    return {
        "item": _text(url, "loc"),
        "title": _text(url, "news/{*}title"),
        "image": _text(url, "image/{*}loc"),
        "published": _text(url, "news/{*}publication_date") or _text(url, "lastmod"),
    }


def _text(element: Element, path: str) -> str:
    return element.findtext(f"{{*}}{path}", "").strip()


def _beside(index: Path, url: str) -> Path | None:
    """The file below the index's folder whose path is the longest ending of the URL's."""
    parts = [part for part in PurePosixPath(unquote(url)).parts if part not in ("/", "..")]
    paths = (index.parent.joinpath(*parts[start:]) for start in range(len(parts)))
    return next((path for path in paths if path.is_file()), None)
