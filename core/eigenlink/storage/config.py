"""Reading and changing a site's `Config` in Redis."""

import secrets
from collections.abc import Callable
from contextlib import suppress

import msgspec

from eigenlink.domain.config import Config
from eigenlink.errors import EigenlinkError, NotFoundError
from eigenlink.storage.keyspace import Keyspace
from eigenlink.storage.origins import index_origins, sites_naming, unindex_origins
from eigenlink.storage.redis.connection import Database


def config_fields(config: Config) -> dict[str, str]:
    """The meta hash's fields. The tag tells a process that its copy is outdated."""
    return {"config": msgspec.json.encode(config).decode(), "config_tag": secrets.token_hex(4)}


def read_config(keyspace: Keyspace) -> tuple[Config, str]:
    config, tag = keyspace.meta("config", "config_tag")
    if not config:
        raise NotFoundError(f"there is no site {keyspace.name}")
    return msgspec.json.decode(config, type=Config), tag


def is_allowed_by_any_site(database: Database, origin: str) -> bool:
    for keyspace in sites_naming(database, origin):
        with suppress(EigenlinkError):  # a site that is gone, or is down, stops no other
            if origin in read_config(keyspace)[0].settings.allowed_origins:
                return True
    return False


def change_config(keyspace: Keyspace, change: Callable[[Config], Config]) -> None:
    with keyspace.shard.confirmed():
        while True:
            config, tag = read_config(keyspace)
            changed = change(config)
            old, new = (set(each.settings.allowed_origins) for each in (config, changed))
            index_origins(keyspace, new)
            if changed == config or keyspace.swap("config_tag", tag, **config_fields(changed)):
                return unindex_origins(keyspace, old - new)
