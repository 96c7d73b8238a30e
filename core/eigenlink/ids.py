"""The rules for ids. An id is text, kept exactly, unless it is an absolute http(s) URL."""

import re
from functools import lru_cache

from ada_url import normalize_url

from eigenlink.errors import InvalidError

MAX_USER_BYTES = 256
MAX_ITEM_BYTES = 2048

_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
_URL = re.compile(r"(https?://)([^/]*)(.*)", re.DOTALL)
_TRACKING = re.compile(
    r"(utm_[^=]*|mtm_[^=]*|pk_campaign|pk_kwd|fbclid|gclid|gclsrc|gad_source|gad_campaignid|gbraid"
    r"|wbraid|dclid|msclkid|yclid|twclid|ttclid|igshid|li_fat_id|srsltid|mc_cid|mc_eid|mkt_tok"
    r"|_ga|_gl|_hsenc|_hsmi)(=|$)",
    re.IGNORECASE,
)


def user_id(value: str | int, field: str = "user") -> str:
    return checked_text(value, field, MAX_USER_BYTES)


@lru_cache(maxsize=1 << 16)
def item_id(value: str | int, field: str = "item") -> str:
    text = checked_text(value, field, MAX_ITEM_BYTES)
    if not _ABSOLUTE.match(text):
        return text
    try:
        url = normalize_url(text)
    except ValueError:
        raise InvalidError(f"{field} {shown(text)} is not a valid URL") from None
    address, _, query = url.partition("#")[0].partition("?")
    scheme, host, path = _parts(address)
    kept = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    # A password in a link is never stored. Percent-encoding can make a URL longer than it came.
    canonical = scheme + host.rpartition("@")[2] + path + (f"?{kept}" if kept else "")
    return checked_text(canonical, field, MAX_ITEM_BYTES)


def checked_text(value: str | int, field: str, max_bytes: int) -> str:
    text = str(value)
    if not text:
        raise InvalidError(f"{field} is empty")
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise InvalidError(f"{field} is not valid Unicode") from None
    if size > max_bytes:
        raise InvalidError(f"{field} is {size:,} bytes long; the limit is {max_bytes:,}")
    return text


def shown(value: object) -> str:
    """A value as an error message quotes it: escaped, and cut short."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def is_url(item: str) -> bool:
    return item.startswith(("http://", "https://"))


def is_page(item: str) -> bool:
    return item.startswith(("/", "http://", "https://"))


def origin_of(url: str) -> str:
    """The scheme, host and port of a canonical URL."""
    scheme, host, _ = _parts(url)
    return scheme + host


def path_of(item: str) -> str | None:
    """A page's path and query, or None where the item is no page."""
    if item.startswith("/"):
        return item
    return _parts(item)[2] if is_url(item) else None


def site_of(item: str) -> str | None:
    """The host that a URL shares with its other spellings."""
    return _parts(item)[1].removeprefix("www.") if is_url(item) else None


def page_key(item: str, own_sites: frozenset[str]) -> str:
    """What all spellings of one of the site's own pages share. Any other item is its own key."""
    if not own_sites or (site := site_of(item)) not in own_sites:
        return item
    path, mark, query = _parts(item)[2].partition("?")
    return f"https://{site}{path.removesuffix('/index.html').removesuffix('/')}{mark}{query}"


def _parts(url: str) -> tuple[str, str, str]:
    match = _URL.match(url)
    assert match, "only canonical URLs are taken apart"
    return match[1], match[2], match[3]
