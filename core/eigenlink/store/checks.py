"""Whether a Redis that the owner brings can keep the promise that no event is lost."""

from contextlib import suppress

from eigenlink.errors import EigenlinkError, UnavailableError
from eigenlink.store.connection import Database
from eigenlink.store.space import Space

OVERRIDE = "EIGENLINK_UNSAFE_REDIS"


def check_version(database: Database) -> None:
    for server in database.topology.servers():
        version = server.info("server")["redis_version"]
        if int(version.partition(".")[0]) < 7:
            raise EigenlinkError(f"this is Redis {version}; install Redis 7.0 or later, or Valkey")


def check_durability(database: Database) -> None:
    for server in database.topology.servers():
        policy = server.info("memory").get("maxmemory_policy", "noeviction")
        if policy != "noeviction":
            fault = f"evicts keys when it is full ({policy}): set `maxmemory-policy noeviction`"
        elif server.info("persistence").get("aof_enabled") != "1":
            fault = "would lose events if it stopped: set `appendonly yes` and `appendfsync always`"
        else:
            continue
        raise EigenlinkError(f"the Redis at REDIS_URL {fault}, or accept that with {OVERRIDE}=1")


def is_nearly_full(space: Space) -> bool:
    """Near its limit Redis refuses some writes and takes others, as its buffers come and go."""
    memory = space.info("memory")
    return 0 < 0.9 * int(memory.get("maxmemory", 0)) < int(memory["used_memory"])


def syncs_lazily(database: Database) -> bool:
    """Whether Redis is known to answer before a write is on disk. Some hosts forbid asking."""
    with suppress(UnavailableError):
        return any(
            server.call(("CONFIG", "GET", "appendfsync"))[1] != b"always"
            for server in database.topology.servers()
        )
    return False
