"""The words of a description that is written in HTML."""

import re

from selectolax.lexbor import LexborHTMLParser

from eigenlink.domain.items import MAX_TEXT
from eigenlink.importers.html.nodes import space_blocks

_MARKUP = re.compile(r"</(p|div|span|li|h\d|a|b|i|em|strong|td)>|<(p|br) ?/?>", re.IGNORECASE)


def plain_text(html: str) -> str:
    if "<" in html or "&" in html:
        page = LexborHTMLParser(html)
        page.strip_tags(["script", "style", "template"])
        space_blocks(page)
        html = page.body.text() if page.body else ""
    return " ".join(html.split())[:MAX_TEXT]


def without_markup(cell: object) -> object:
    """For a column that may as well be plain text, in which a < b is no tag."""
    return plain_text(cell) if isinstance(cell, str) and _MARKUP.search(cell) else cell
