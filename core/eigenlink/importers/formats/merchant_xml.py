"""A Google Merchant feed in RSS or Atom, as the rows that its TSV form has."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from eigenlink.importers.objects import Objects
from eigenlink.importers.runs import Record, Run, chunks
from eigenlink.importers.source import TextFile
from eigenlink.importers.xml_elements import elements, local_name

_NAMESPACE = "base.google.com/ns/1.0"
_PREFIX = re.compile(rf"""xmlns:(\w+)\s*=\s*["']https?://{re.escape(_NAMESPACE)}""")


def is_merchant_feed(head: str) -> bool:
    """Whether a file that begins so is one. A blog's feed may declare the namespace unused."""
    declared = _PREFIX.search(head) if head.lstrip("\ufeff \t\r\n").startswith("<") else None
    return declared is not None and f"<{declared[1]}:" in head


def read_merchant_feed(source: TextFile) -> Iterator[Run]:
    products = ((line, _product(each)) for line, each in elements(source, ("item", "entry")))
    return map(Objects.of, chunks(products))


def _product(entry: Element) -> Record:
    """Google's elements outrank the feed's own, and the first of several stands."""
    product: Record = {}
    for child in sorted(entry, key=lambda each: _NAMESPACE not in each.tag):
        text = child.get("href") or "".join(child.itertext()).strip()
        if text and child.get("rel", "alternate") == "alternate":
            product.setdefault(local_name(child), text)
    return product
