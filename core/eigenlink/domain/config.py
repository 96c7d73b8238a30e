"""What is kept of a site beside its data: its settings, event types, keys and secrets."""

from collections.abc import Mapping
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from eigenlink.domain.keys import Keys, RetiredSecret, new_secret
from eigenlink.domain.placements import Placement
from eigenlink.domain.settings import BUILT_IN_WEIGHTS, Settings
from eigenlink.domain.times import now
from eigenlink.errors import InvalidError

MAX_TYPES = 256  # a stored event has one byte for its type


class Config(msgspec.Struct, frozen=True):
    keys: Keys
    settings: Settings = Settings()
    types: tuple[str, ...] = tuple(BUILT_IN_WEIGHTS)  # only ever appended to
    signing_secret: str = msgspec.field(default_factory=new_secret)
    secret: str = msgspec.field(default_factory=new_secret)  # never shown
    comparison: int = 0  # when the present control group was started, in milliseconds
    retired_signing_secrets: tuple[RetiredSecret, ...] = ()
    configured_key: str = ""  # the hash of the last EIGENLINK_SECRET_KEY that the site was given
    area_by_source: dict[str, str] = {}  # the folder that each has read to its end, as a URL
    placements: dict[str, Placement] = {}

    def __post_init__(self) -> None:
        # A site may be older than a built-in type, and have types of its own in that one's place.
        types = tuple(dict.fromkeys((*self.types, *BUILT_IN_WEIGHTS)))[:MAX_TYPES]
        msgspec.structs.force_setattr(self, "types", types)

    @property
    def read_areas(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.area_by_source.values())))

    def type_number(self, name: str) -> int:
        """An event type as histories hold it; -1 if the site has none of this name."""
        return self.types.index(name) if name in self.types else -1

    def signing_secrets(self) -> list[str]:
        """Every secret that a user's token may be signed with now, the current one first."""
        retired = (old.secret for old in self.retired_signing_secrets if now() < old.until)
        return [self.signing_secret, *retired]

    def with_signing_secret(self, secret: str, overlap_millis: int) -> Self:
        """With a new signing secret. No earlier one outlasts the overlap."""
        until = now() + overlap_millis
        earlier = (RetiredSecret(self.signing_secret, until), *self.retired_signing_secrets)
        shortened = (replace(old, until=min(old.until, until)) for old in earlier)
        retired = tuple(old for old in shortened if now() < old.until)
        return replace(self, signing_secret=secret, retired_signing_secrets=retired)

    def with_settings(self, changes: Mapping[str, Any]) -> Self:
        settings = self.settings.changed(changes)
        types = tuple(dict.fromkeys((*self.types, *settings.event_weights)))
        if len(types) > MAX_TYPES:
            raise InvalidError(
                f"event_weights: a site may have {MAX_TYPES} event types in its life"
            )
        is_new_group = settings.control_share not in (0, self.settings.control_share)
        comparison = max(now(), self.comparison + 1) if is_new_group else self.comparison
        areas = {url: area for url, area in self.area_by_source.items() if url in settings.sources}
        return replace(
            self, settings=settings, types=types, comparison=comparison, area_by_source=areas
        )
