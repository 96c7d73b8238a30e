"""Which links are worth following. Calendars and facets can make new addresses without end."""

import re
from collections import Counter

from eigenlink.domain.ids import path_of

MOST_HOPS = 2000
QUERY_HOPS = 40  # a link from one query to another counts for so many, so such a chain soon ends
MOST_DATED = 500  # a source's links to days and months
DEEPEST_PATH, MOST_REPEATS = 15, 2

_FILE = re.compile(
    r"\.(jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|css|m?js|map|json|xml|rss|atom|txt|csv|pdf|docx?"
    r"|xlsx?|pptx?|epub|zip|gz|tgz|bz2|xz|7z|rar|tar|dmg|exe|msi|deb|rpm|apk|iso|whl|jar|mp[34]|m4[av]"
    r"|mov|avi|webm|ogg|wav|woff2?|ttf|ics|py|inv)$",
    re.IGNORECASE,
)
# Some sites let a plain link change something, or give each page a copy for every comment.
_ACTION = re.compile(r"[?&](add[-_]to[-_]\w+|remove_item|replytocom|_wpnonce|share|feed)=", re.I)
_PAGINATION = re.compile(r"/page/\d+/?(?=\?|$)|[?&](page|paged)=\d+")
_DATED = re.compile(
    r"[/=](1\d|2\d)\d\d([/-]\d\d?([/-]\d\d?)?/?|/)($|[?&])|[?&](year|month|day|date|week|y|m)=\d"
)


def is_worth_a_request(url: str) -> bool:
    """A name such as /tags/node.js is taken for a file, unless a sitemap or a feed names it."""
    address, _, query = (path_of(url) or "").partition("?")
    folders = [part for part in address.split("/") if part and not part.isdecimal()]
    is_endless = (
        len(folders) > DEEPEST_PATH or max(Counter(folders).values(), default=0) > MOST_REPEATS
    )
    return not (is_endless or _FILE.search(address) or _ACTION.search(f"?{query}"))


def first_page(url: str) -> str:
    """For the second or a later page of an index, the first one. Otherwise the URL itself."""
    return _PAGINATION.sub(lambda found: "/" * found[0].startswith("/"), url)


def is_dated(url: str) -> bool:
    """Whether it looks like a calendar's or an archive's page for one year, month or day."""
    return bool(_DATED.search(path_of(url) or ""))


def hops_to(link: str, page: str, hops: int) -> int | None:
    """How far a link is from the start, if its page is `hops` away. None if it leads too far."""
    (address, _, query), (from_address, _, from_query) = (
        first_page(url).partition("?") for url in (link, page)
    )
    is_between_queries = query and from_query and query != from_query
    if is_between_queries and address == from_address and _terms(query) > _terms(from_query):
        return None  # a filter on top of a filter
    hops += QUERY_HOPS if is_between_queries else 1
    return hops if hops <= MOST_HOPS else None


def _terms(query: str) -> Counter[str]:
    return Counter(re.split(r"[&=,|+]|%2C|%7C", query))
