"""The catalogue's rows: what an owner sends, and what is kept of an item."""

import re
import unicodedata
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType

from eigenlink.domain.attributes import AttributeChanges, Value, attribute_terms
from eigenlink.domain.ids import MAX_ITEM_BYTES, checked_text, is_page, is_url, item_id, shown
from eigenlink.domain.times import parse_time
from eigenlink.errors import InvalidError

MAX_TITLE = 1000
MAX_TEXT = 200_000
MAX_LINKS = 2000
# What describes a listed item, as `ItemChange.checked` names it.
DESCRIBED = (
    *("listed", "title", "text", "has_text", "image", "tags", "published", "url", "links"),
    *("has_links", "attributes", "group", "language", "unavailable"),
)

Title = Annotated[str, Meta(max_length=MAX_TITLE)]
Tag = Annotated[str, Meta(min_length=1, max_length=200)]
Time = int | float | str

_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8}){0,8}", re.ASCII | re.IGNORECASE)


def language_tag(text: str) -> str:
    """A BCP 47 tag, which may be typed with underscores as a locale is."""
    tag = text.strip().replace("_", "-")
    if not _LANGUAGE.fullmatch(tag):
        raise InvalidError(f"language {shown(text)} is not a BCP 47 tag such as en or pt-BR")
    return tag


def primary_language(tag: str) -> str:
    return tag.partition("-")[0].lower()


def tag_key(tag: str) -> str:
    """What a tag shares with its other spellings: case and the form of accents don't count."""
    return unicodedata.normalize("NFC", tag.casefold())


class ItemChange(msgspec.Struct, forbid_unknown_fields=True):
    """Fields left out stay as they are, and null clears one."""

    item: str | int
    title: Title | UnsetType | None = UNSET
    text: Annotated[str, Meta(max_length=MAX_TEXT)] | UnsetType | None = UNSET
    image: Annotated[str, Meta(max_length=2048)] | UnsetType | None = UNSET
    tags: Annotated[list[Tag], Meta(max_length=200)] | UnsetType | None = UNSET
    published: Time | UnsetType | None = UNSET
    hidden: bool | UnsetType | None = UNSET
    expires: Time | UnsetType | None = UNSET
    boost: Annotated[float, Meta(ge=0, le=1_000_000)] | UnsetType | None = UNSET
    url: Annotated[
        str | UnsetType | None, Meta(description="Its page. That address then means this item.")
    ] = UNSET
    links: Annotated[
        Annotated[list[str | int], Meta(max_length=MAX_LINKS)] | UnsetType | None,
        Meta(description="The items that its main text links to."),
    ] = UNSET
    attributes: Annotated[
        AttributeChanges | UnsetType | None,
        Meta(description="Merged by key; null clears one. A name that starts with _ is private."),
    ] = UNSET
    group: Annotated[
        str | int | UnsetType | None, Meta(description="Shared by variants, or by translations.")
    ] = UNSET
    language: Annotated[str | UnsetType | None, Meta(description="A BCP 47 tag.")] = UNSET
    available: Annotated[
        bool | UnsetType | None, Meta(description="False for what is out of stock.")
    ] = UNSET

    def checked(self) -> tuple[str, dict[str, Any]]:
        """The item's id, and the fields to change as `Entry` holds them, with text and links."""
        fields = {k: v for k, v in msgspec.structs.asdict(self).items() if v is not UNSET}
        item = item_id(fields.pop("item"))
        for name, check in _CHECKS.items():
            if fields.get(name) is not None:
                fields[name] = check(fields[name], name)
        for name in fields.keys() & {"text", "links"}:
            fields[f"has_{name}"] = bool(fields[name])
        if "available" in fields:
            fields["unavailable"] = fields.pop("available") is False
        return item, fields


def _image(image: str, field: str) -> str:
    if image and not (is_url(image.lower()) or image.startswith("/")):
        raise InvalidError(f"{field} {shown(image)} is not an http(s) URL or a path")
    return image


def _url(text: str, field: str) -> str:
    # A browser reads a path that starts with // or /\ as the address of another host.
    if not is_page(url := item_id(text, field)) or re.match(r"/\s*[/\\]", url):
        raise InvalidError(f"{field} {shown(text)} is not an http(s) URL or a path")
    return url


_CHECKS: dict[str, Callable[[Any, str], object]] = {
    "published": parse_time,
    "expires": parse_time,
    "image": _image,
    "url": _url,
    "links": lambda links, field: list(dict.fromkeys(item_id(link, field) for link in links)),
    "group": lambda group, field: checked_text(group, field, MAX_ITEM_BYTES),
    "language": lambda text, _: language_tag(text),
}


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """All that is kept of an item but its text and its links. Times are in milliseconds."""

    # What the owner, or one of their sources, has listed
    listed: int | None = None  # when it was first listed
    spelling: str | None = None  # of its id in answers, if not the first one seen
    title: str | None = None
    has_text: bool = False
    image: str | None = None
    tags: tuple[str, ...] = ()
    published: int | None = None
    hidden: bool = False
    expires: int | None = None
    boost: float = 1
    url: str | None = None
    has_links: bool = False
    attributes: dict[str, Value] | None = None
    group: str | None = None
    language: str | None = None
    unavailable: bool = False
    deleted: bool = False
    # What a source has found
    source: str | None = None  # the id of the source that listed it
    edited: tuple[str, ...] = ()  # what the owner has set, and no source may change
    gone: bool = False  # its page is missing, redirected or marked noindex
    # What the page said of itself in an event sent with the secret key
    said_title: str | None = None
    said_published: int | None = None
    # What browsers on several networks agree on
    agreed_title: str | None = None
    agreed_published: int | None = None
    agreed: bool = False  # that the page exists
    # Only the public key has reported it, and anyone can make up that key's visitors.
    unverified: bool = msgspec.field(default=False, name="stranger")
    # What its earliest events said, which have since been removed
    first_seen: int | None = None
    was_shown: bool = False
    forgotten: bool = False  # it went with its last event, and even its id is gone

    def joined(self, other: Entry) -> Entry:
        """One entry for two spellings of a page. Where both have a field, this one's stands."""
        entry = msgspec.convert(msgspec.to_builtins(other) | msgspec.to_builtins(self), Entry)
        return msgspec.structs.replace(entry, unverified=self.unverified and other.unverified)

    @property
    def has_content(self) -> bool:
        """Whether it says anything of itself that the ranker reads."""
        is_described = self.shown_title or self.has_text or self.tags or self.has_links
        return bool(is_described or attribute_terms(self.attributes or {}))

    @property
    def is_listed_by_owner(self) -> bool:
        return bool(self.listed) and (self.source is None or "listed" in self.edited)

    @property
    def shown_title(self) -> str | None:
        return self.title or self.said_title or self.agreed_title

    @property
    def shown_published(self) -> int | None:
        return self.published or self.said_published or self.agreed_published
