"""The catalogue's rows: what an owner sends, and what is kept of an item."""

import unicodedata
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType

from eigenlink.domain.ids import is_url, item_id, shown
from eigenlink.domain.times import parse_time
from eigenlink.errors import InvalidError

MAX_TITLE = 1000
MAX_TEXT = 200_000

Title = Annotated[str, Meta(max_length=MAX_TITLE)]
Tag = Annotated[str, Meta(min_length=1, max_length=200)]
Time = int | float | str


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

    def checked(self) -> tuple[str, dict[str, Any]]:
        """The item's id, and the fields to change as `Entry` holds them."""
        fields = {k: v for k, v in msgspec.structs.asdict(self).items() if v is not UNSET}
        item = item_id(fields.pop("item"))
        for name in ("published", "expires"):
            if fields.get(name) is not None:
                fields[name] = parse_time(fields[name], name)
        image = fields.get("image")
        if image and not (is_url(image.lower()) or image.startswith("/")):
            raise InvalidError(f"image {shown(image)} is not an http(s) URL or a path")
        return item, fields


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """All that is kept of an item but its text. Times are in milliseconds."""

    # What the owner has listed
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
    deleted: bool = False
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

    def joined(self, other: "Entry") -> "Entry":
        """One entry for two spellings of a page. Where both have a field, this one's stands."""
        entry = msgspec.convert(msgspec.to_builtins(other) | msgspec.to_builtins(self), Entry)
        return msgspec.structs.replace(entry, unverified=self.unverified and other.unverified)

    @property
    def shown_title(self) -> str | None:
        return self.title or self.said_title or self.agreed_title

    @property
    def shown_published(self) -> int | None:
        return self.published or self.said_published or self.agreed_published
