"""One page: whether it may be listed, where it leads, and the items that describe it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from selectolax.lexbor import LexborHTMLParser, LexborNode

from eigenlink.domain.ids import page_key, path_of, site_of, sites_of
from eigenlink.domain.items import language_tag
from eigenlink.domain.times import parse_time
from eigenlink.errors import InvalidError
from eigenlink.importers.html.content import main_content
from eigenlink.importers.html.nodes import attribute, resolve, targets, words
from eigenlink.importers.html.products import Product, product_in
from eigenlink.importers.html.structured import Thing, text, texts, things_in, types_of
from eigenlink.importers.html.text import plain_text
from eigenlink.importers.html.titles import without_name

TITLE_CHARACTERS, TEXT_CHARACTERS = 300, 5000
MOST_TAGS, MOST_LINKS = 30, 200
SHELL_CHARACTERS = 80  # an app's page shows no more than this before its script has run

NO_INDEX, REDIRECT, INDEX, NOT_HTML = (
    *("marked noindex", "a redirect", "an index of other pages", "not a page of HTML"),
)

Row = dict[str, Any]  # as `PUT /v1/items` takes it
Metas = dict[str, list[str]]

# `none` stands for `noindex, nofollow`, except as a value, as in `max-image-preview: none`.
_NONE = r"(^|[,;]|[^:\s]\s)\s*none\b"
_NO_INDEX, _NO_FOLLOW = (re.compile(f"{word}|{_NONE}", re.I) for word in ("noindex", "nofollow"))
_DATE_METAS = "article:published_time", "datepublished", "dc.date.issued", "dcterms.created", "date"
_FEEDS = ", ".join(
    f'link[rel~="alternate"][type="application/{kind}"][href]'
    for kind in ("rss+xml", "atom+xml", "feed+json")
)
_WORDPRESS_INDEX = "body.archive, body.blog, body.search, body.attachment"
_INDEX_PATH = re.compile(
    r"/(genindex(-[^/]*)?|py-modindex)(\.html|/)?$"
    r"|^(/[^/]+)?/(tags?|categor(y|ies)|authors?|product-(category|tag))(/[^/]+)?/?$"
)
_LANGUAGE_HOME = re.compile(r"/([a-z]{2}([-_][a-z]{2,4})?/?)?(index\.html)?", re.IGNORECASE)


@dataclass(frozen=True)
class Page:
    url: str  # its canonical one
    title: str  # with the site's name, if it carries that
    heading: str
    site_names: list[str]  # as the page itself gives them
    fields: Row
    product: Product | None
    exclusion: str | None  # why it is not to be listed
    is_article: bool  # by its own word
    is_shell: bool  # a script draws its content
    onward: list[str]  # every link that a search engine would follow
    feeds: list[str]

    @classmethod
    def parse(cls, tree: LexborHTMLParser, url: str, robots: str = "") -> Self:
        """`robots` is what the answer's X-Robots-Tag says. The tree is changed."""
        base = resolve(url, attribute(tree, "base[href]", "href")) or url
        metas, things = _metas(tree), things_in(tree)
        robots = ",".join([robots, *metas["robots"], *metas["eigenlink"]])
        refresh = attribute(tree, 'head > meta[http-equiv="refresh" i]', "content")
        moved = resolve(base, "".join(re.findall(r"(?i)url\s*=\s*['\"]?([^'\"]+)", refresh)[:1]))
        onward = [moved] if moved else targets(tree, 'a[href]:not([rel~="nofollow" i])', base)
        url, heading = _canonical(tree, url, base), words(tree.css_first("h1")).rstrip("¶ #")
        title = _first(metas["og:title"]) or words(tree.css_first("title")) or heading
        product = product_in(things, f"{title} {heading}")
        sites = (text(thing, "name") for thing in things if "WebSite" in types_of(thing))
        site_names = [*metas["og:site_name"], *sites, site_of(url) or ""]
        feeds = targets(tree, _FEEDS, base)
        stated: Row = {
            "published": _published(tree, metas, things, url),
            "tags": _tags(tree, metas, things),
            "language": _language(tree, metas),
            "group": _translations(tree, url, base),
        }
        exclusion, is_article = None, _is_article(tree, things)
        if moved or _NO_INDEX.search(robots):
            exclusion = REDIRECT if moved else NO_INDEX
        elif tree.css_first("body > :is(rss, feed, urlset, sitemapindex)"):
            exclusion = NOT_HTML
        elif not (product or is_article) and _is_index(tree, url):
            exclusion = INDEX
        has_app = bool(tree.css_first("script") and not heading) and (
            not onward or bool(tree.css_first("div[id]:empty, app-root"))
        )
        content = main_content(tree)
        prose, description = words(content), _first(metas["description"])
        links = targets(content, "a[href]", base) if content else []
        fields = stated | {
            "text": (prose if description in prose else f"{description} {prose}").strip(),
            "image": resolve(base, _image(metas, things, content)),
            "links": [link for link in links if site_of(link) == site_of(url) and link != url],
        }
        for name, most in ("text", TEXT_CHARACTERS), ("links", MOST_LINKS), ("tags", MOST_TAGS):
            fields[name] = fields[name][:most]
        return cls(
            url,
            " ".join(title.split())[:TITLE_CHARACTERS],
            heading,
            site_names,
            fields,
            product,
            exclusion,
            is_article,
            is_shell=has_app and len(prose) < SHELL_CHARACTERS,
            onward=[] if _NO_FOLLOW.search(robots) else onward,
            feeds=feeds,
        )

    def rows(self, site_names: Iterable[str]) -> list[Row]:
        """The page as an item or, if it sells a product, as one for each SKU."""
        title = without_name(self.title, [*site_names, *self.site_names])
        row = {"item": self.url, "title": title} | self.fields
        if not self.product:
            return [row]
        thing, group, variants = self.product
        row["title"] = text(thing, "name")[:TITLE_CHARACTERS] or title
        row["group"] = row["group"] or group or (self.url if len(variants) > 1 else None)
        if (description := plain_text(text(thing, "description"))) not in row["text"]:
            row["text"] = f"{description} {row['text']}"[:TEXT_CHARACTERS].strip()
        return [
            row
            | ({"item": sku, "url": self.url} if sku else {})
            | {"attributes": attributes, "available": available}
            for sku, attributes, available in variants
        ]


def _metas(tree: LexborHTMLParser) -> Metas:
    metas: Metas = defaultdict(list)
    for attributes in (node.attributes for node in tree.css("meta[content]")):
        names = {(attributes.get(key) or "").lower() for key in ("name", "property", "itemprop")}
        if content := (attributes["content"] or "").strip():
            for name in names:
                metas[name].append(content)
    return metas


def _first(*choices: Iterable[str]) -> str:
    return next((value for choice in choices for value in choice if value), "")


def _canonical(tree: LexborHTMLParser, url: str, base: str) -> str:
    """A theme that names the home page on every page is wrong, and so is not believed."""
    named = resolve(base, attribute(tree, 'link[rel~="canonical" i]', "href"))
    is_home = path_of(named) == "/" and not re.match(r"/(index\.\w+)?(\?|$)", path_of(url) or "")
    return named if site_of(named) == site_of(url) and not is_home else url


def _published(tree: LexborHTMLParser, metas: Metas, things: list[Thing], url: str) -> str | None:
    """The first date that can be read. A page is worth listing without one."""

    def candidates() -> Iterator[str]:
        yield from metas[_DATE_METAS[0]]
        yield from (text(thing, "datePublished") for thing in things)
        yield from (value for name in _DATE_METAS for value in metas[name])
        beside = ":is(aside, nav, #comments, .comments, body > footer) *"
        yield attribute(tree, f"time[datetime]:not({beside}, .updated:not(.published))", "datetime")
        yield from map("-".join, re.findall(r"/(\d{4})[/-](\d\d)[/-](\d\d)\b", url))

    for date in candidates():
        with suppress(InvalidError):
            if re.match(r"\d{4}-\d\d-\d\d", date) and parse_time(date):
                return date
    return None


def _tags(tree: LexborHTMLParser, metas: Metas, things: list[Thing]) -> list[str]:
    linked = list(map(words, tree.css('a[rel~="tag"]:not(aside *, nav *)')))
    keywords = [each for thing in things for each in texts(thing, "keywords")] or metas["keywords"]
    tags = metas["article:tag"] or linked or re.split("[,;|]", ",".join(keywords))
    return list(dict.fromkeys(tag for tag in map(str.strip, tags) if 0 < len(tag) <= 200))


def _image(metas: Metas, things: list[Thing], content: LexborNode | None) -> str:
    def shown() -> Iterator[str]:
        for attributes in (node.attributes for node in content.css("img")) if content else ():
            is_icon = re.fullmatch(r"\d\d?", attributes.get("width") or "")
            source = attributes.get("data-src") or attributes.get("src") or ""
            if not (is_icon or source.startswith("data:")):
                yield source

    own = (thing for thing in things if not types_of(thing) & {"Organization", "Person", "WebSite"})
    described = (text(thing, "image", "url") for thing in own)
    return _first(metas["og:image"], described, metas["twitter:image"], shown())


def _language(tree: LexborHTMLParser, metas: Metas) -> str | None:
    with suppress(InvalidError):
        return language_tag(_first([attribute(tree, "html", "lang")], metas["og:locale"]))
    return None


def _translations(tree: LexborHTMLParser, url: str, base: str) -> str | None:
    """What a page shares with its translations: the first of their addresses.

    Some themes name each language's home page instead, which would make one group of the site.
    """
    named = targets(
        tree, 'link[rel~="alternate"][hreflang]:not([hreflang="x-default"])[href]', base
    )
    others = [each for each in named if not _LANGUAGE_HOME.fullmatch(path_of(each) or "")]
    keys = {page_key(each, sites_of([each])) for each in (url, *others)}
    return min(keys).encode(errors="replace").decode() if len(keys) > 1 else None


def _is_article(tree: LexborHTMLParser, things: list[Thing]) -> bool:
    types = (name for thing in things for name in types_of(thing))
    is_marked = tree.css_first('meta[property="article:published_time"], body.single')
    return bool(is_marked) or sum(name.endswith(("Article", "Posting")) for name in types) == 1


def _is_index(tree: LexborHTMLParser, url: str) -> bool:
    """Whether a site's software made this page to list others, as for a tag or a month."""
    is_wordpress = tree.css_first('link[href*="/wp-"], link[rel="https://api.w.org/"]')
    is_archive = is_wordpress and tree.css_first(_WORDPRESS_INDEX)
    return bool(is_archive or _INDEX_PATH.search(path_of(url) or ""))
