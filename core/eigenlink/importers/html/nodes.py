"""Small readings of a parsed page."""

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from eigenlink.domain.ids import is_url, item_id

Tree = LexborHTMLParser | LexborNode

_BLOCKS = "p, li, dd, dt, td, th, div, br, h1, h2, h3, h4, h5, h6, section, blockquote, pre"


def words(node: LexborNode | None) -> str:
    return " ".join(node.text().split()) if node else ""


def space_blocks(tree: Tree) -> None:
    """Minified HTML has nothing between its blocks, whose words would then run together."""
    for node in tree.css(_BLOCKS):
        node.insert_before(" ")
        node.insert_after(" ")


def attribute(tree: Tree, selector: str, name: str) -> str:
    node = tree.css_first(selector)
    return (node.attributes.get(name) or "").strip() if node else ""


def resolve(base: str, reference: str) -> str:
    """An absolute http(s) URL in the form of an item's id, or nothing."""
    try:
        url = join_url(base, reference) if reference else ""
        return item_id(url) if is_url(url) else ""
    except ValueError:
        return ""


def targets(tree: Tree, selector: str, base: str) -> list[str]:
    """The distinct URLs that these elements lead to, in their order."""
    references = ((node.attributes["href"] or "").partition("#")[0] for node in tree.css(selector))
    urls = (resolve(base, reference) for reference in dict.fromkeys(references))
    return list(dict.fromkeys(filter(None, urls)))
