"""The rules for ids. An id is text, kept exactly, unless it is the address of a page.

A page has two forms. Its id is a working link, cleared of what belongs to one visitor. Its key is
what all of its spellings share, and is only ever compared.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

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
_SESSION = re.compile(
    r"(phpsessid|jsessionid|aspsessionid[a-z]*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid"
    r"|cakephp|cgisessid|force_sid|xtcsid|modsid|eigenlink_list)="
    # These names may also choose a page, as sid=7 does, so their value must look random.
    r"|(sid|\w{0,20}sess(ion)?_?(id|key)?)=(?=[a-z]*[0-9])(?=[0-9]*[a-z])[0-9a-z]{16,}$"
    r"|s=[0-9a-f]{32}$",
    re.IGNORECASE,
)
# Java writes a session into the path as ;jsessionid=…, and ASP.NET as a folder named (S(…)).
_SESSION_IN_PATH = re.compile(
    r";(jsessionid|phpsessid|sessionid)=[^/;]*|/\(S\([0-9a-z]{24}\)\)", re.IGNORECASE
)
# These characters mean something else when they are not escaped.
_RESERVED_IN_PATH = re.compile("%(2F|3F|23|25)", re.IGNORECASE)
_RESERVED_IN_QUERY = re.compile("%(26|3D|2B|23|25)", re.IGNORECASE)


def user_id(value: str | int, field: str = "user") -> str:
    return checked_text(value, field, MAX_USER_BYTES)


@lru_cache(maxsize=1 << 16)
def item_id(value: str | int, field: str = "item") -> str:
    text = checked_text(value, field, MAX_ITEM_BYTES)
    if text.startswith("/"):
        return _without_session(text)
    if not _ABSOLUTE.match(text):
        return text
    try:
        url = normalize_url(text)
    except ValueError:
        raise InvalidError(f"{field} {shown(text)} is not a valid URL") from None
    scheme, host, path = _parts(url.partition("#")[0])
    # A password in a link is never stored. Percent-encoding can make a URL longer than it came.
    canonical = scheme + host.rpartition("@")[2] + without_parameters(path)
    return checked_text(canonical, field, MAX_ITEM_BYTES)


def without_parameters(path: str) -> str:
    """A path and query, without the parameters that track a visitor or hold their session."""
    address, _, query = _without_session(path).partition("?")
    if not query:
        return address
    kept = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    return f"{address}?{kept}" if kept else address


def _without_session(path: str) -> str:
    address, mark, query = path.partition("?")
    if ";" in address or "(" in address:
        address = _SESSION_IN_PATH.sub("", address) or "/"
    if not query:
        return address + mark
    kept = [pair for pair in query.split("&") if not _SESSION.match(pair)]
    return f"{address}?{'&'.join(kept)}" if kept else address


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
    text = repr(value[:80] if isinstance(value, str) else value)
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


def sites_of(origins: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(None, map(site_of, origins)))


def is_within(item: str, folder: str) -> bool:
    """Whether an item is a URL in this folder or below it, whatever its scheme and `www.`."""
    if site_of(item) != site_of(folder):
        return False
    return f"{_parts(item)[2].partition('?')[0]}/".startswith(_parts(folder)[2])


def page_key(item: str, own_sites: frozenset[str] = frozenset()) -> str:
    """What all spellings of a page share. An item that is no page is its own key.

    Percent-encoding never counts. On the site's own hosts, nor do the scheme, `www.`, a trailing
    slash and `index.html`.
    """
    if not (own_sites or "%" in item or "+" in item) or not is_page(item):
        return item
    address, mark, query = item.partition("?")
    address = _decoded(address, _RESERVED_IN_PATH)
    query = _decoded(query.replace("+", " "), _RESERVED_IN_QUERY)
    if (site := site_of(address)) in own_sites:
        folder = _parts(address)[2].removesuffix("/index.html").removesuffix("/")
        address = f"https://{site}{folder}"
    return address + mark + query


def _decoded(text: str, reserved: re.Pattern[str]) -> str:
    if "%" not in text:
        return text
    guarded = reserved.sub(lambda escape: f"%25{escape[1].upper()}", text)
    return unquote(guarded, errors="surrogateescape")


def _parts(url: str) -> tuple[str, str, str]:
    match = _URL.match(url)
    assert match, "only canonical URLs are taken apart"
    return match[1], match[2], match[3]
