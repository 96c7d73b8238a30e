"""A site's settings. None of them tunes a model: they say what the site is and what it may show."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from eigenlink.errors import InvalidError
from eigenlink.ids import is_url, item_id, origin_of, path_of, shown

# In this order for good: a stored event holds its type as a position in this list.
BUILT_IN_WEIGHTS = {"visit": 1.0, "rating": 1.0, "bookmark": 3.0, "dislike": -2.0, "dwell": 2.0}

# Sections whose names are also ordinary words count only at the top, or below a language's code.
_SECTIONS = (
    *("home", "register", "auth", "oauth", "reset", "account", "accounts", "my-account"),
    *("settings", "cart", "checkout", "admin", "administrator", "search"),
    *("legal", "privacy", "terms", "cookies", "imprint", "impressum"),
)
DEFAULT_EXCLUDE_PATTERNS = (
    *("/", "/index.html", "/index.php"),
    *(f"{start}/{section}" for section in _SECTIONS for start in ("", "/[a-z][a-z]")),
    *("*/login", "*/log[-_]in", "*/logout", "*/wp-login", "*/wp-admin", "*/unsubscribe"),
    *("*/signin", "*/signout", "*/signup", "*/sign[-_]in", "*/sign[-_]out", "*/sign[-_]up"),
    *("/password", "*/users/password", "*/reset[-_]password", "*/forgot[-_]password"),
    *("*/password[-_]reset", "*[?&_]token=*", "*[?&]s=*"),
    *("*/privacy-policy", "*/cookie-policy", "*/terms-of-*", "*/terms-and-conditions"),
    *("*/page/[0-9]", "*/page/[0-9][0-9]", "*/page/[0-9][0-9][0-9]"),
    *("*[?&]page=[0-9]*", "*[?&]paged=[0-9]*"),
)

Days = Annotated[float, Meta(gt=0, le=36_500)]
TypeName = Annotated[str, Meta(pattern="^[A-Za-z][A-Za-z0-9_.:-]*$", max_length=40)]
_Bound = Annotated[float, Meta(ge=-1e6, le=1e6)]
_Line = Annotated[str, Meta(min_length=1, max_length=300)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rating_scale: Annotated[
        tuple[_Bound, _Bound], Meta(description="The lowest and the highest rating.")
    ] = (1, 5)
    auto_refit: Annotated[bool, Meta(description="Whether refits come by themselves.")] = True
    allowed_origins: Annotated[
        tuple[_Line, ...],
        Meta(max_length=100, description="The site's own origins, such as https://example.org."),
    ] = ()
    min_visitors: Annotated[
        int, Meta(ge=0, le=10_000, description="Visitors that an unlisted page needs to be shown.")
    ] = 3
    exclude_patterns: Annotated[
        tuple[_Line, ...],
        Meta(max_length=200, description="Unlisted pages that are never shown; * is any text."),
    ] = DEFAULT_EXCLUDE_PATTERNS
    catalogue_only: Annotated[bool, Meta(description="Show only items that were listed.")] = False
    max_age: Annotated[
        Days | None, Meta(description="Show only items published or first seen within these days.")
    ] = None
    event_weights: Annotated[
        dict[TypeName, Annotated[float, Meta(ge=-100, le=100)]],
        Meta(max_length=50, description="The site's own event types. A visit weighs 1."),
    ] = {}
    control_share: Annotated[
        float, Meta(ge=0, le=1, description="The share of visitors who get popular links.")
    ] = 0
    retention_days: Annotated[
        Days | None, Meta(description="Visits older than this are removed.")
    ] = None

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with the changes checked and made."""
        try:
            new = msgspec.convert(msgspec.structs.asdict(self) | dict(changes), Settings)
        except msgspec.ValidationError as error:
            raise InvalidError(str(error)) from None
        low, high = new.rating_scale
        if not low < high:
            raise InvalidError(f"rating_scale must go from low to high, not {low:g} to {high:g}")
        origins = tuple(dict.fromkeys(map(_origin, new.allowed_origins)))
        return msgspec.structs.replace(new, allowed_origins=origins)


def page_matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test of whether an item is a page that one of the patterns covers.

    A pattern is a shell-style glob over a page's path and query, or over its whole URL where it
    starts with a scheme. It also covers what lies below it: /login covers /login/help, /login.php
    and /login?next=1, but not /login-tips. `/` covers the home page alone.
    """

    urls = _any_of(pattern for pattern in patterns if is_url(pattern))
    starts = _any_of(p for p in patterns if p != "/" and not (is_url(p) or p.startswith("*")))
    # One search for all of these is much quicker than a leading wildcard in each.
    parts = _any_of(pattern.lstrip("*") or "*" for pattern in patterns if pattern.startswith("*"))
    home = "/" if "/" in patterns else None

    def matches(item: str) -> bool:
        if (path := path_of(item)) is None:
            return False
        path = path.lower()
        return bool(
            path == home or starts.match(path) or parts.search(path) or urls.match(item.lower())
        )

    return matches


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    """Any of these globs, up to the end of a path's segment."""
    whole = (fnmatch.translate(glob.lower().removesuffix("/")) for glob in globs)
    # Each comes as (?s:…)\Z. Bare, their common start is looked for once.
    bare = "|".join(expression[4:-3] for expression in whole)
    return re.compile(f"(?:{bare})(?![^/?.])" if bare else "(?!)", re.DOTALL)


def _origin(text: str) -> str:
    url = item_id(text, "allowed_origins")
    if not is_url(url) or path_of(url) != "/" or "*" in url:
        raise InvalidError(
            f"allowed_origins holds {shown(text)}, which is no origin such as https://example.org"
        )
    return origin_of(url)
