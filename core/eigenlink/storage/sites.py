"""The sites that one Redis holds, and the format that it holds them in."""

import re
import secrets
from contextlib import suppress

from eigenlink.domain.config import Config
from eigenlink.domain.ids import shown
from eigenlink.domain.keys import SITE_NAME
from eigenlink.errors import ConflictError, EigenlinkError, InvalidError, NotFoundError
from eigenlink.storage.config import config_fields, read_config
from eigenlink.storage.keyspace import Keyspace
from eigenlink.storage.origins import index_origins, unindex_origins
from eigenlink.storage.redis.connection import SITES_KEY, Database

FORMAT = 2

_FORMAT_KEY = "eigenlink:format"
_COUNTERS = (
    *("sequence", "revision", "events", "tallied", "items", "catalogue"),
    *("feed_end", "steps", "steps_dropped"),
)


def check_format(database: Database) -> None:
    """Marks Redis with this release's format, and refuses a newer one untouched."""
    stored = int(database.call("GET", _FORMAT_KEY) or 0)
    if stored < FORMAT:  # before any site is migrated, so that no earlier release starts on it
        database.call_even_if_full("SET", _FORMAT_KEY, FORMAT)
    elif stored > FORMAT:
        raise EigenlinkError(
            f"this Redis holds format {stored}, and this release reads format {FORMAT}: "
            "upgrade Eigenlink"
        )


def all_sites(database: Database) -> list[Keyspace]:
    flat = [part.decode() for part in database.call("HGETALL", SITES_KEY)]
    return [Keyspace(database, *pair) for pair in sorted(zip(flat[::2], flat[1::2], strict=True))]


def find_site(database: Database, name: str) -> Keyspace:
    id = database.call("HGET", SITES_KEY, _checked(name))
    if id is None:
        raise NotFoundError(f"there is no site {name}; `eigenlink sites create {name}` makes it")
    return Keyspace(database, name, id.decode())


def new_keyspace(database: Database, name: str, config: Config) -> Keyspace:
    """An empty site that nobody sees until `open_site` is called."""
    keyspace = Keyspace(database, _checked(name), secrets.token_hex(4))
    fields = dict.fromkeys(_COUNTERS, "0") | {"model": "", "counts": "", "format": str(FORMAT)}
    fields |= config_fields(config)
    database.call(
        "HSET", f"{keyspace.prefix}meta", *(part for pair in fields.items() for part in pair)
    )
    index_origins(keyspace, config.settings.allowed_origins)
    return keyspace


def open_site(keyspace: Keyspace) -> None:
    if not keyspace.database.call("HSETNX", SITES_KEY, keyspace.name, keyspace.id):
        destroy(keyspace)
        raise ConflictError(f"the site {keyspace.name} exists already")


def replace_site(keyspace: Keyspace) -> None:
    """Processes keep to the name's old keyspace until it is destroyed, and then open this one."""
    keyspace.database.call("HSET", SITES_KEY, keyspace.name, keyspace.id)


def delete_site(keyspace: Keyspace) -> None:
    keyspace.database.call("HDEL", SITES_KEY, keyspace.name)
    destroy(keyspace)


def destroy(keyspace: Keyspace) -> None:
    with suppress(NotFoundError):
        unindex_origins(keyspace, read_config(keyspace)[0].settings.allowed_origins)
    keyspace.destroy()


def _checked(name: str) -> str:
    if not re.fullmatch(SITE_NAME, name):
        raise InvalidError(
            f"the site name {shown(name)} is not 1 to 40 lower-case letters, digits, - and _"
        )
    return name
