"""What is stored of a site beside its data: its settings, event types, keys and secrets."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from eigenlink.errors import EigenlinkError, InvalidError, NotFoundError
from eigenlink.keys import Keys, RetiredSecret, new_secret
from eigenlink.settings import BUILT_IN_WEIGHTS, Settings
from eigenlink.store.connection import Database
from eigenlink.store.origins import index_origins, sites_naming, unindex_origins
from eigenlink.store.space import Space
from eigenlink.times import now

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
        return replace(self, settings=settings, types=types, comparison=comparison)

    def stored(self) -> dict[str, str]:
        """The meta hash's fields. The tag tells a process that its copy is outdated."""
        return {"config": msgspec.json.encode(self).decode(), "config_tag": secrets.token_hex(4)}


def read_config(space: Space) -> tuple[Config, str]:
    config, tag = space.meta("config", "config_tag")
    if not config:
        raise NotFoundError(f"there is no site {space.name}")
    return msgspec.json.decode(config, type=Config), tag


def is_allowed_by_any_site(database: Database, origin: str) -> bool:
    for space in sites_naming(database, origin):
        with suppress(
            EigenlinkError
        ):  # a site that is gone, or whose shard is down, stops no other
            if origin in read_config(space)[0].settings.allowed_origins:
                return True
    return False


def change_config(space: Space, change: Callable[[Config], Config]) -> None:
    with space.shard.confirmed():
        while True:
            config, tag = read_config(space)
            changed = change(config)
            old, new = (set(each.settings.allowed_origins) for each in (config, changed))
            index_origins(space, new)
            if changed == config or space.swap("config_tag", tag, **changed.stored()):
                return unindex_origins(space, old - new)
