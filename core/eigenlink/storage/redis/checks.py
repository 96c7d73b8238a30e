"""Whether a Redis that the owner brings can keep the promise that no event is lost."""

from eigenlink.errors import EigenlinkError
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.redis.server import Server

ALLOW_ANY_LOSS = "EIGENLINK_UNSAFE_REDIS"
ALLOW_LAZY_FSYNC = "EIGENLINK_LAZY_FSYNC"

# With any other value, Redis answers before a write is on disk.
_SYNC_SETTINGS = {"appendfsync": "always", "no-appendfsync-on-rewrite": "no"}


def check_version(database: Database) -> None:
    for server in database.topology.servers():
        version = server.info("server")["redis_version"]
        if int(version.partition(".")[0]) < 7:
            raise EigenlinkError(f"this is Redis {version}; install Redis 7.0 or later, or Valkey")


def check_permissions(database: Database) -> None:
    """Tries what an ACL most often forbids, so that it fails now and not at the first event."""
    key = "eigenlink:{permissions}"
    database.send(key, ("EVAL", "return redis.call('EXISTS', KEYS[1])", 1, key))


def check_queue_permissions(database: Database) -> None:
    database.call("EXISTS", "rq:queues")


def check_durability(database: Database, allow_lazy_fsync: bool) -> None:
    for server in database.topology.servers():
        policy, switch = server.info("memory").get("maxmemory_policy", "noeviction"), ALLOW_ANY_LOSS
        if policy != "noeviction":
            fault = f"evicts keys when it is full ({policy}): set `maxmemory-policy noeviction`"
        elif server.info("persistence").get("aof_enabled") != "1":
            fault = "would lose events if it stopped: set `appendonly yes` and `appendfsync always`"
        elif not allow_lazy_fsync and (setting := _missing_sync_setting(server)):
            fault = f"can lose acknowledged events in a crash: set `{setting}`"
            switch = ALLOW_LAZY_FSYNC
        else:
            continue
        raise EigenlinkError(f"the Redis at REDIS_URL {fault}, or accept that with {switch}=1")


def syncs_lazily(database: Database) -> bool:
    """Whether Redis is known to answer before a write is on disk."""
    return any(map(_missing_sync_setting, database.topology.servers()))


def hides_its_sync_setting(database: Database) -> bool:
    return any(server.setting("appendfsync") is None for server in database.topology.servers())


def _missing_sync_setting(server: Server) -> str | None:
    for name, safe in _SYNC_SETTINGS.items():
        if server.setting(name) not in (safe, None):
            return f"{name} {safe}"
    return None
