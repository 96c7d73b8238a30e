"""What the pipeline is asked for. Items are given by their numbers in the catalogue."""

from collections.abc import Sequence
from typing import Any

import msgspec

from eigenlink.domain.queries import Kind


class Conditions(msgspec.Struct, frozen=True, omit_defaults=True):
    """What an item must be like, whoever asks. The fields are those of `ListQuery`."""

    max_age: float | None = None
    tag: Sequence[str] | None = None
    any_tag: Sequence[str] | None = None
    not_tag: Sequence[str] | None = None
    language: str | None = None
    filters: Sequence[str] = ()  # the request's own, and its placement's
    current: dict[str, Any] = {}  # the context item's fields that filters and boosts name


class Request(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Everything that shapes a list, apart from the site and the visitor.

    A cached list is used only for an equal request, so a new field needs no change to the cache.
    """

    kind: Kind = "recommended"
    n: int = 10
    item: int | None = None  # the context item: the page that is being read
    history: Sequence[int] = ()  # items that follow the visitor's stored ones
    method: str = "blend"
    by: str = "visits"
    days: float | None = None
    q: str = ""
    conditions: Conditions = Conditions()
    among: Sequence[int] | None = None
    liked: Sequence[int] | None = None  # by the users in `liked_by`
    exclude: Sequence[int] = ()
    include_seen: bool = False
    include_disliked: bool = False
    diversity: float = 0
    rotation: float = 0
    boosts: Sequence[tuple[str, float]] = ()  # a filter, and the factor for the items that pass it
    pins: Sequence[tuple[int, int]] = ()  # a place in this list, from 0, and its item; in order
    explain: bool = False
    public: bool = False  # the caller has only the public key
    seed: int = 0  # keeps a visitor's random choices the same from page to page; 0 for none
