"""The sites that one Redis holds, and the format that it holds them in."""

import re
import secrets
from contextlib import suppress

from eigenlink.errors import ConflictError, EigenlinkError, InvalidError, NotFoundError
from eigenlink.ids import shown
from eigenlink.keys import SITE_NAME
from eigenlink.store.config import Config, read_config
from eigenlink.store.connection import SITES_KEY, Database
from eigenlink.store.origins import index_origins, unindex_origins
from eigenlink.store.space import Space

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


def all_sites(database: Database) -> list[Space]:
    flat = [part.decode() for part in database.call("HGETALL", SITES_KEY)]
    return [Space(database, *pair) for pair in sorted(zip(flat[::2], flat[1::2], strict=True))]


def find_site(database: Database, name: str) -> Space:
    id = database.call("HGET", SITES_KEY, _checked(name))
    if id is None:
        raise NotFoundError(f"there is no site {name}; `eigenlink sites create {name}` makes it")
    return Space(database, name, id.decode())


def new_space(database: Database, name: str, config: Config) -> Space:
    """An empty site that nobody sees until `open_site` is called."""
    space = Space(database, _checked(name), secrets.token_hex(4))
    fields = dict.fromkeys(_COUNTERS, "0") | {"model": "", "counts": "", "format": str(FORMAT)}
    fields |= config.stored()
    database.call(
        "HSET", f"{space.prefix}meta", *(part for pair in fields.items() for part in pair)
    )
    index_origins(space, config.settings.allowed_origins)
    return space


def open_site(space: Space) -> None:
    if not space.database.call("HSETNX", SITES_KEY, space.name, space.id):
        destroy(space)
        raise ConflictError(f"the site {space.name} exists already")


def replace_site(space: Space) -> None:
    """Processes keep to the name's old space until it is destroyed, and then open this one."""
    space.database.call("HSET", SITES_KEY, space.name, space.id)


def delete_site(space: Space) -> None:
    space.database.call("HDEL", SITES_KEY, space.name)
    destroy(space)


def destroy(space: Space) -> None:
    with suppress(NotFoundError):
        unindex_origins(space, read_config(space)[0].settings.allowed_origins)
    space.destroy()


def _checked(name: str) -> str:
    if not re.fullmatch(SITE_NAME, name):
        raise InvalidError(
            f"the site name {shown(name)} is not 1 to 40 lower-case letters, digits, - and _"
        )
    return name
