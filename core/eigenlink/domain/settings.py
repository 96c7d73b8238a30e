"""A site's settings. None of them tunes a model: they say what the site is and what it may show."""

from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from eigenlink.domain.ids import is_url, item_id, origin_of, path_of, shown
from eigenlink.domain.patterns import DEFAULT_EXCLUDE_PATTERNS
from eigenlink.errors import InvalidError

# The first five keep this order for good: a stored event holds its type as a position.
BUILT_IN_WEIGHTS = {
    "visit": 1.0,
    "rating": 1.0,
    "bookmark": 3.0,
    "dislike": -2.0,
    "dwell": 2.0,
    "cart": 3.0,
    "purchase": 5.0,
}
MAX_ORIGINS, MAX_SOURCES = 100, 20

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
        Meta(
            max_length=MAX_ORIGINS,
            description="The site's own origins, such as https://example.org.",
        ),
    ] = ()
    sources: Annotated[
        tuple[str, ...],
        Meta(
            max_length=MAX_SOURCES,
            description="Addresses of the site, or of its sitemaps and feeds, to read items from.",
        ),
    ] = ()
    min_visitors: Annotated[
        int, Meta(ge=0, le=10_000, description="Visitors that an unlisted page needs to be shown.")
    ] = 3
    exclude_patterns: Annotated[
        tuple[_Line, ...],
        Meta(max_length=250, description="Unlisted pages that are never shown; * is any text."),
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

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """These settings with the changes checked and made."""
        try:
            new = msgspec.convert(msgspec.structs.asdict(self) | dict(changes), Settings)
        except msgspec.ValidationError as error:
            raise InvalidError(str(error)) from None
        low, high = new.rating_scale
        if not low < high:
            raise InvalidError(f"rating_scale must go from low to high, not {low:g} to {high:g}")
        origins = tuple(dict.fromkeys(map(_origin, new.allowed_origins)))
        sources = tuple(dict.fromkeys(map(source_url, new.sources)))
        return msgspec.structs.replace(new, allowed_origins=origins, sources=sources)


def source_url(text: str) -> str:
    if not is_url(url := item_id(text.strip(), "sources")):
        raise InvalidError(
            f"sources holds {shown(text)}, which is no URL such as https://example.org"
        )
    if "@" in urlsplit(text.strip()).netloc:
        raise InvalidError("a source must be public, so its URL can't hold a name or a password")
    return url


def _origin(text: str) -> str:
    url = item_id(text, "allowed_origins")
    if not is_url(url) or path_of(url) != "/" or "*" in url:
        raise InvalidError(
            f"allowed_origins holds {shown(text)}, which is no origin such as https://example.org"
        )
    return origin_of(url)
