"""A page's structured data (schema.org), from JSON-LD and from microdata, in one form."""

import html
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from eigenlink.importers.html.nodes import words

Thing = dict[str, Any]

_DEEPEST = 12
_VALUE_ATTRIBUTES = "content", "datetime", "href", "src", "value"


def things_in(page: LexborHTMLParser) -> list[Thing]:
    """What the page describes at its top level."""
    found: list[Any] = []
    for script in page.css('script[type="application/ld+json"]'):
        with suppress(ValueError, RecursionError):
            # Templates often leave a line break inside a string, which strict JSON forbids.
            found += many(json.loads(script.text(), strict=False))
    found += [_scope(node) for node in page.css("[itemscope]:not([itemprop])")]
    things = [each for each in found if isinstance(each, dict)]
    for name in "@graph", "mainEntity":
        things += [inner for thing in things for inner in parts(thing, name)]
    return things


def many(value: Any) -> list[Any]:
    """Any property may hold one value or a list of them."""
    return value if isinstance(value, list) else [] if value is None else [value]


def parts(thing: Thing, name: str) -> list[Thing]:
    return [value for value in many(thing.get(name)) if isinstance(value, dict)]


def texts(thing: Thing, name: str, inner: str = "name") -> list[str]:
    """A property's values as text. One that is a thing of its own gives its `inner` property."""
    values = (each.get(inner) if isinstance(each, dict) else each for each in many(thing.get(name)))
    found = (str(each).strip() for each in values if type(each) in (str, int, float))
    return [html.unescape(each).encode(errors="replace").decode() for each in found if each]


def text(thing: Thing, name: str, inner: str = "name") -> str:
    return next(iter(texts(thing, name, inner)), "")


def types_of(thing: Thing) -> set[str]:
    return {name.rpartition("/")[2] for name in texts(thing, "@type")}


def _scope(node: LexborNode, depth: int = 0) -> Thing:
    thing: Thing = {"@type": (node.attributes.get("itemtype") or "").split()}
    for child in _properties(node) if depth < _DEEPEST else ():
        attributes = child.attributes
        given = next(filter(None, map(attributes.get, _VALUE_ATTRIBUTES)), None)
        value = _scope(child, depth + 1) if "itemscope" in attributes else given or words(child)
        for name in (attributes["itemprop"] or "").split():
            thing.setdefault(name, []).append(value)
    return thing


def _properties(scope: LexborNode) -> Iterator[LexborNode]:
    waiting = list(scope.iter())[::-1]
    while waiting:
        attributes = (node := waiting.pop()).attributes
        if "itemprop" in attributes:
            yield node
        if "itemscope" not in attributes:
            waiting += list(node.iter())[::-1]
