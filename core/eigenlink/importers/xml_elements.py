"""The repeated elements of an XML file, one at a time, so that memory stays flat."""

from collections.abc import Container, Iterator
from itertools import dropwhile
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from eigenlink.importers.report import FileError
from eigenlink.importers.source import TextFile

MOST_ELEMENTS = 100_000  # in one entry, which is held whole


def elements(source: TextFile, names: Container[str]) -> Iterator[tuple[int, Element]]:
    """Each element with one of these names in any namespace, and the line on which it ends."""
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    ancestors: list[Element] = []
    held = 0
    try:
        for number in _feed(parser, source):
            for event, element in parser.read_events():  # type: ignore[misc]
                assert isinstance(element, Element)
                if event == "start":
                    ancestors.append(element)
                    if (held := held + 1) > MOST_ELEMENTS:
                        raise FileError(
                            f"line {number}: an entry has over {MOST_ELEMENTS:,} elements"
                        )
                elif local_name(ancestors.pop()) in names and ancestors:
                    yield number, element
                    ancestors[-1].remove(element)
                    held = 0
    except ParseError as error:
        raise FileError(f"this is not well-formed XML: {error}") from error


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _feed(parser: XMLPullParser[Element], source: TextFile) -> Iterator[int]:
    """Feeds the parser, and gives the line's number whenever it may have new events."""
    number = 0
    pieces = dropwhile(lambda piece: piece[1].isspace(), source.pieces())
    for at, (number, line) in enumerate(pieces):
        parser.feed(line if at else line.lstrip())
        yield number
    parser.close()  # since expat 2.6, what follows a long tag or comment can be held back until now
    yield number
