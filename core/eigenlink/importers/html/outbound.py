"""The links on a page that lead to other sites, as the items of a link directory."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from eigenlink.domain.ids import site_of
from eigenlink.importers.html.content import main_content
from eigenlink.importers.html.nodes import resolve, words
from eigenlink.importers.html.page import TEXT_CHARACTERS, TITLE_CHARACTERS, Row

_ENTRIES = "li", "tr", "p", "dd"


def outbound_links(page: LexborHTMLParser, url: str) -> Iterator[Row]:
    """Each link, with the words around it and its heading as a tag."""
    heading, content = "", main_content(page, keep_link_lists=True)
    for node in content.css("h1, h2, h3, a[href]") if content else []:
        if node.tag != "a":
            if not node.css_first('a[href*="//"]'):  # or it is one link's own title
                heading = words(node).strip("#¶ ")
        elif (link := resolve(url, node.attributes["href"] or "")) and site_of(link) != site_of(
            url
        ):
            yield {
                "item": link,
                "title": (words(node) or node.attributes.get("title") or "")[:TITLE_CHARACTERS],
                "text": words(_surroundings(node))[:TEXT_CHARACTERS],
                "tags": [heading] if 0 < len(heading) <= 60 else [],
            }


def _surroundings(link: LexborNode) -> LexborNode:
    """The list entry, row or paragraph that describes a link."""
    node = link.parent
    for _ in range(3):
        if node is None or node.tag in _ENTRIES:
            break
        node = node.parent
    return node if node and node.tag in _ENTRIES else link
