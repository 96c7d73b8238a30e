"""`exclude_patterns`: globs over pages, compared in one form so that no spelling escapes them."""

import fnmatch
import glob
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from urllib.parse import unquote

from ada_url import URL

from eigenlink.domain.ids import is_url, path_of, site_of, sites_of, without_parameters

_LANGUAGE = "{,[a-z][a-z]/,[a-z][a-z][-_][a-z][a-z]/,zh[-_]han[st]/}"
_FILE = "{,.html,.htm,.php}"

DEFAULT_EXCLUDE_PATTERNS = (
    "/",
    "/index.{html,htm,php}$",
    f"/{_LANGUAGE}home{_FILE}$",
    # These names are also ordinary words, so they count only near the top of a site.
    f"/{_LANGUAGE}{{,shop/,store/,user/,app/,index.php/}}{{account,accounts,settings,cart,basket}}",
    f"/{_LANGUAGE}{{,index.php/}}{{register,auth,oauth,reset,password,admin,administrator,search}}",
    f"/{_LANGUAGE}{{,legal/}}{{legal,privacy,terms,cookies,imprint,impressum}}{_FILE}$",
    "*/{login,logout,signin,signout,signup,unsubscribe,wp-login,wp-admin}",
    "*/{log,sign}[-_]{in,out,up}",
    "*/{reset[-_]password,forgot[-_]password,password[-_]reset,users/password}",
    "*/{checkout,checkouts,my-account,customer/account,account/orders,order-received}",
    "*/{privacy-policy,cookie-policy,terms-of-use,terms-of-service,terms-and-conditions}",
    "*/page/{[0-9],[0-9][0-9],[0-9][0-9][0-9]}",
    "*[?&]{page,paged}=[0-9]*",
    "*[?&]{s,search}=*",
    "*[?&_]{token,nonce,password,email,signature}=*",
    "*[?&_-]preview{=,_id=,_key=,_theme_id=}*",
    "*[?&]preview$",
    # The same pages on sites that route everything through index.php.
    "*[?&]action={edit,login,logout}*",
    "*[?&]route={account,checkout}/*",
    "*[?&]controller={authentication,cart,history,identity,my-account,order,password}*",
    "*[?&]option=com_users*",
    "*[/=]special:*",
)

MAX_CHOICES = 4  # sets of braces in a pattern; each one multiplies the cost of a failed match

_CHOICE = re.compile(r"\{([^{}*]*,[^{}*]*)\}")
_CHOICE_MARK = "\ue000"  # a private-use character stands in for a choice while fnmatch runs
_ESCAPES = re.compile("(?:%[0-9A-Fa-f]{2})+")
_URL = re.compile("https?://([^/]*)(.*)", re.IGNORECASE | re.DOTALL)
# What servers ignore in a path: parameters after a semicolon, and a doubled slash.
_IGNORED = re.compile(";[^/]*|/(?=/)")


class PagePatterns:
    """Tells which pages a list of patterns covers.

    A pattern is a shell-style glob over a page's path and query, or over its whole URL where it
    starts with a scheme. It also covers what lies below it, unless it ends in `$`: /login covers
    /login/help, /login.php and /login?next=1, but not /login-tips. `/` covers the home page alone.
    """

    def __init__(self, patterns: Sequence[str], origins: Sequence[str] = ()) -> None:
        """An item that is a bare path counts as a page on each of the site's `origins`."""
        self._patterns, self._origins, self._own_sites = patterns, origins, sites_of(origins)
        globs = [each for pattern in patterns for each in _globs(pattern.strip())]
        self._urls = _any_of(each.removeprefix("//") for each in globs if each.startswith("//"))
        self._has_urls = any(each.startswith("//") for each in globs)
        self._starts = _any_of(each for each in globs if not each.startswith(("//", "*")))
        # A search is much quicker than a leading wildcard, if all that it seeks starts alike.
        parts = sorted(each.lstrip("*") or "*" for each in globs if each.startswith("*"))
        self._parts = [_any_of(alike) for _, alike in groupby(parts, _first_character)]

    def covers(self, item: str) -> bool:
        if (path := path_of(item)) is None:
            return False
        for spelling in _spellings(path):
            if (
                self._starts.match(spelling)
                or any(part.search(spelling) for part in self._parts)
                or (
                    self._has_urls
                    and any(self._urls.match(h + spelling) for h in self._hosts(item))
                )
            ):
                return True
        return False

    def first_match(self, item: str) -> str | None:
        """The first pattern that covers this item. It is slow, and meant for explaining one."""
        matching = (p for p in self._patterns if PagePatterns([p], self._origins).covers(item))
        return next(matching, None) if self.covers(item) else None

    def _hosts(self, item: str) -> list[str]:
        sites = [site] if (site := site_of(item)) else self._own_sites
        return [f"{prefix}{site}" for site in sites for prefix in ("", "www.")]


def why_never_matches(pattern: str, origins: Sequence[str] = ()) -> str | None:
    """What keeps this pattern from covering any of the site's pages, as the end of a sentence."""
    text = pattern.strip()
    if text.startswith("^") or "\\" in text or "|" in text:
        return "it looks like a regular expression, but a pattern is plain text with * for any text"
    if not (text.startswith(("/", "*", "?", "[", "{")) or is_url(text.lower())):
        return "it must start with /, with * or with https://"
    if "#" in text:
        return "what follows # is never part of a page's address"
    parameter = re.search(r"[?&;\]*](\w+)[=*]", text)
    if parameter and without_parameters(f"/?{parameter[1]}=1") == "/":
        return f"the parameter {parameter[1]} is taken off every address before it is compared"
    if (url := _URL.match(text)) and origins:
        whole_site = PagePatterns([f"https://{url[1]}"])
        if not any(whole_site.covers(f"{origin}/") for origin in origins):
            return f"{url[1]} is not one of this site's addresses"
    return None


def _plain(text: str) -> str:
    """Text without regard to case, or to how its accents are composed."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def _spellings(path: str) -> set[str]:
    """A page's path and query as they came, and as they are with or without a folder's slash."""
    given = _plain(unquote(path))
    address, mark, query = given.partition("?")
    if ";" in address or "//" in address:
        address = _IGNORED.sub("", address)
    folder = address.removesuffix("/index.html").removesuffix("/")
    if query:
        return {given, f"{folder}{mark}{query}", f"{folder}/{mark}{query}"}
    return {given, folder or "/"}


def _globs(pattern: str) -> list[str]:
    """A pattern in the form that pages are compared in. One over whole URLs starts with //."""
    if url := _URL.match(pattern):
        host = url[1]
        with suppress(ValueError):  # a host with a wildcard stays as it was typed
            host = URL(pattern[: url.end(1)]).host
        pattern = f"//{host}{url[2]}"
    pattern = _plain(_ESCAPES.sub(lambda run: glob.escape(unquote(run[0])), pattern))
    if pattern == "/":
        return ["/$"]
    if pattern.endswith("/index.html") and "*" not in pattern:
        return [pattern, pattern.removesuffix("index.html") + "$"]
    return [pattern]


def _first_character(pattern: str) -> str:
    return pattern.partition("]")[0] if pattern.startswith("[") else pattern[0]


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    """Any of these globs, up to the end of a segment of the path."""
    return re.compile(f"(?:{'|'.join(map(_expression, globs)) or '(?!)'})(?![^/?.])", re.DOTALL)


def _expression(pattern: str) -> str:
    body = pattern.removesuffix("$").removesuffix("/")
    choices = _CHOICE.findall(body)[:MAX_CHOICES]
    expression = _translated(_CHOICE.sub(_CHOICE_MARK, body, count=MAX_CHOICES))
    for choice in choices:
        options = "|".join(map(_translated, choice.split(",")))
        expression = expression.replace(_CHOICE_MARK, f"(?:{options})", 1)
    return expression + r"/?\Z" if pattern.endswith("$") else expression


def _translated(pattern: str) -> str:
    """fnmatch's regular expression, without the group and the anchor that it puts around it."""
    return fnmatch.translate(pattern).removeprefix("(?s:").rpartition(")")[0]
