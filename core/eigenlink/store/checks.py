"""Whether a Redis that the owner brings can keep the promise that no event is lost."""

from eigenlink.errors import EigenlinkError
from eigenlink.store.connection import Database

OVERRIDE = "EIGENLINK_UNSAFE_REDIS"


def check_version(database: Database) -> None:
    version = database.info("server")["redis_version"]
    if int(version.partition(".")[0]) < 7:
        raise EigenlinkError(f"this is Redis {version}; install Redis 7.0 or later, or Valkey")


def check_durability(database: Database) -> None:
    policy = database.info("memory").get("maxmemory_policy", "noeviction")
    if policy != "noeviction":
        fault = f"evicts keys when it is full ({policy}): set `maxmemory-policy noeviction`"
    elif database.info("persistence").get("aof_enabled") != "1":
        fault = "would lose events if it stopped: set `appendonly yes` and `appendfsync always`"
    else:
        return
    raise EigenlinkError(f"the Redis at REDIS_URL {fault}, or accept that with {OVERRIDE}=1")
