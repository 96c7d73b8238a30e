"""A folder of built HTML as a catalogue: of its pages, or of the outbound links on them."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ada_url import URL, join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.sitemap import Entry

LARGEST_PAGE = 20 << 20  # bytes
TITLE_CHARACTERS, TEXT_CHARACTERS = 300, 2_000
MOST_TAGS = 20  # of one link

_FURNITURE = "script, style, template, noscript, svg, nav, aside, footer, button, body > header"
_BLOCKS = "p, li, dd, dt, td, th, div, br, h1, h2, h3, h4, h5, h6, section, blockquote, pre"
_KEPT_IN_PATHS = "/!$&'()*+,;=:@[]"  # as browsers keep them
# `none` stands for `noindex, nofollow`, except as a value, as in `max-image-preview: none`.
_NO_INDEX = re.compile(r"noindex|(^|[,;]|[^:\s]\s)\s*none\b", re.IGNORECASE)
_DATE_PUBLISHED = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')


def is_html(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm") and path.is_file()


def html_files(path: Path) -> list[Path]:
    return sorted(filter(is_html, path.rglob("*"))) if path.is_dir() else [path]


def read_pages(
    path: Path, options: ReadOptions, report: FileReport, advance: Callable[[int], object]
) -> Iterator[Entry]:
    report.format = "links in HTML" if options.links else "HTML"
    if not (files := html_files(path)):
        raise FileError("this folder holds no HTML; name other files one by one")
    if not options.base_url:
        raise FileError("pages need an address: pass --base-url, such as https://example.org")
    links: dict[str, Entry] = {}
    for file in files:
        name = file.relative_to(path).as_posix() if path.is_dir() else file.name
        advance(size := file.stat().st_size)
        if not 0 < size <= LARGEST_PAGE:
            report.skip(name, f"empty, or larger than {LARGEST_PAGE >> 20} MB")
            continue
        page = LexborHTMLParser(file.read_bytes(), encoding=True)
        address = re.sub(r"(?<![^/])index\.html?$", "", name)
        url = f"{options.base_url.rstrip('/')}/{quote(os.fsencode(address), _KEPT_IN_PATHS)}"
        if cause := _unlisted(name, page):
            report.skip(name, cause)
        elif not options.links:
            yield name, _described(page, url)
        else:
            for link in _outbound(page, url):
                tags = links.setdefault(link["item"], (name, link))[1]["tags"]
                tags += [tag for tag in link["tags"] if tag not in tags][: MOST_TAGS - len(tags)]
    yield from links.values()


def _unlisted(name: str, page: LexborHTMLParser) -> str | None:
    if re.search(r"(^|/)(40[0-4]|410|50.)(/index)?\.html?$", name):
        return "an error page"
    robots = page.css('meta[name="robots" i], meta[property="robots" i]')
    if any(_NO_INDEX.search(tag.attributes.get("content") or "") for tag in robots):
        return "marked noindex"
    if "url" in _attribute(page, 'head > meta[http-equiv="refresh" i]', "content").lower():
        return "a redirect"
    return None


def _described(page: LexborHTMLParser, url: str) -> dict[str, Any]:
    # A host that serves a.html as /a says so in the canonical link.
    canonical = _resolve(url, _attribute(page, 'link[rel="canonical"]', "href"))
    scripts = " ".join(node.text() for node in page.css('script[type="application/ld+json"]'))
    published = (
        _meta(page, "article:published_time")
        or "".join(_DATE_PUBLISHED.findall(scripts)[:1])
        or _meta(page, "date")
        or _attribute(page, "time[datetime]", "datetime")
    )
    title = _meta(page, "og:title") or _words(page.css_first("title") or page.css_first("h1"))
    tags = [node.attributes.get("content") for node in page.css('meta[property="article:tag"]')]
    text = f"{_meta(page, 'description')} {_words(_content(page))}".strip()
    return {
        "item": canonical if canonical and _host(canonical) == _host(url) else url,
        "title": title[:TITLE_CHARACTERS],
        "text": text[:TEXT_CHARACTERS],
        "image": _resolve(url, _meta(page, "og:image")),
        "tags": list(filter(None, tags)) or _meta(page, "keywords"),
        # A page is worth listing without its date, so one that is not ISO 8601 is left out.
        "published": published if re.match(r"\d{4}-\d\d-\d\d", published) else "",
    }


def _outbound(page: LexborHTMLParser, url: str) -> Iterator[dict[str, Any]]:
    """Each link to another site, with the words around it and its heading as a tag."""
    heading = ""
    content = _content(page)
    for node in content.css("h1, h2, h3, a[href]") if content else []:
        if node.tag != "a":
            if not node.css_first('a[href*="//"]'):  # or it is one link's own title
                heading = _words(node).strip("#¶ ")
        elif (link := _resolve(url, node.attributes["href"] or "")) and _host(link) != _host(url):
            yield {
                "item": link,
                "title": (_words(node) or node.attributes.get("title") or "")[:TITLE_CHARACTERS],
                "text": _words(_surroundings(node))[:TEXT_CHARACTERS],
                "tags": [heading] if 0 < len(heading) <= 60 else [],
            }


def _surroundings(link: LexborNode) -> LexborNode:
    """The list entry, row or paragraph that describes a link."""
    node = link.parent
    for _ in range(3):
        if node is None or node.tag in ("li", "tr", "p", "dd"):
            break
        node = node.parent
    return node if node and node.tag in ("li", "tr", "p", "dd") else link


def _content(page: LexborHTMLParser) -> LexborNode | None:
    """What the page is about, without what every page of the site repeats."""
    for node in reversed(page.css(_FURNITURE)):
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_after(" ")  # minified HTML has nothing between blocks
    return page.css_first('main, [role="main"]') or page.body


def _words(node: LexborNode | None) -> str:
    return " ".join(node.text().split()) if node else ""


def _meta(page: LexborHTMLParser, name: str) -> str:
    return _attribute(page, f'meta[name="{name}" i], meta[property="{name}"]', "content")


def _attribute(page: LexborHTMLParser, selector: str, name: str) -> str:
    node = page.css_first(selector)
    return (node.attributes.get(name) or "").strip() if node else ""


def _resolve(base: str, reference: str) -> str:
    """An absolute http(s) URL, or nothing."""
    try:
        url = join_url(base, reference) if reference else ""
    except ValueError:
        return ""
    return url if url.startswith(("http://", "https://")) else ""


def _host(url: str) -> str:
    return URL(url).hostname.removeprefix("www.")
