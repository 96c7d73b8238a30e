"""A page's main content, without what every page of the site repeats."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from eigenlink.importers.html.nodes import space_blocks, words

# How pages mark their content, the narrowest first. A mark counts if just one element has it.
_REGIONS = (
    '[itemprop="articleBody"], .entry-content, .post-content, .post-body, .article-body',
    'main, [role="main"]',
    "article",
)
_NEVER_READ = (
    "script, style, template, noscript, svg, iframe, button, select, dialog, nav, .headerlink, "
    '[role="navigation"], [role="search"], [role="dialog"]'
)
_FRAME = (
    'aside, footer, form, [hidden], [role="banner"], [role="contentinfo"], [role="complementary"], '
    "header:not(main header, article header)"
)
_NAMED_BLOCKS = ":is(div, ul, ol, td):is([class], [id]), section[class]"
_FRAME_NAMES = re.compile(
    r"(^|[\s_-])(nav|navbar|navigation|(top|main|sub)?menu|\w*sidebar|breadcrumbs?|footer|masthead"
    r"|cookies?|consent|share|sharing|social|comments|related|pagination|pager|newsletter|toc"
    r"|ft|hd)($|[\s_-])|(^|\s)(site-)?header($|\s)",
    re.IGNORECASE,
)
MENU_LINKS, MENU_SHARE = 2, 0.8  # a block with so many links, and so much of its text in them


def main_content(page: LexborHTMLParser, keep_link_lists: bool = False) -> LexborNode | None:
    """The element that holds the content. The page is changed, as all else is taken out of it."""
    _remove(page.css(_NEVER_READ))
    marked = (found[0] for found in map(page.css, _REGIONS) if len(found) == 1)
    region = next((node for node in marked if node.text(strip=True)), None)
    if not (content := region or page.body):
        return None
    # A name such as "has-sidebar", or a form, may be around the content and not beside it.
    half = len(content.text(strip=True)) / 2
    frame = content.css(_FRAME) + list(filter(_has_frame_name, content.css(_NAMED_BLOCKS)))
    for node in _innermost_first(content, frame):
        if len(node.text(strip=True)) <= half or _is_menu(node):
            node.remove()
    if not (region or keep_link_lists):
        _remove([node for node in content.css("ul, ol, div, td") if _is_menu(node)])
    space_blocks(content)
    return content


def _has_frame_name(node: LexborNode) -> bool:
    attributes = node.attributes
    return bool(_FRAME_NAMES.search(f"{attributes.get('class')} {attributes.get('id')}"))


def _is_menu(node: LexborNode) -> bool:
    links = node.css("a[href]")
    if len(links) < MENU_LINKS or node.css_first("h1, p"):
        return False
    return sum(len(words(link)) + 3 for link in links) >= MENU_SHARE * len(words(node))


def _innermost_first(content: LexborNode, nodes: list[LexborNode]) -> list[LexborNode]:
    return [node for node in reversed(nodes) if node.mem_id != content.mem_id]


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):
        node.remove()
