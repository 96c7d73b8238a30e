"""Which sites allow an origin, found without reading every site's settings.

An origin is indexed before its site allows it, and leaves afterwards. So the index may name a site
too many and never one too few, and the site's settings have the last word.
"""

from collections.abc import Iterable

from eigenlink.storage.keyspace import Keyspace
from eigenlink.storage.redis.connection import Database

_KEY = "eigenlink:origins"  # a sorted set of "ORIGIN SITE ID", all with the score 0


def index_origins(keyspace: Keyspace, origins: Iterable[str]) -> None:
    if scored := [part for origin in origins for part in ("0", _member(keyspace, origin))]:
        keyspace.database.call_even_if_full("ZADD", _KEY, *scored)


def unindex_origins(keyspace: Keyspace, origins: Iterable[str]) -> None:
    for origin in origins:
        keyspace.database.call("ZREM", _KEY, _member(keyspace, origin))


def sites_naming(database: Database, origin: str) -> list[Keyspace]:
    members = database.call("ZRANGE", _KEY, f"[{origin} ", f"({origin}!", "BYLEX")
    return [Keyspace(database, *member.decode().split()[1:]) for member in members]


def _member(keyspace: Keyspace, origin: str) -> str:
    return f"{origin} {keyspace.name} {keyspace.id}"
