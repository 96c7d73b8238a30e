"""Which networks a site's latest visitors came from, as short hashes that identify nobody."""

from collections.abc import Sequence

from eigenlink.domain.times import now
from eigenlink.storage.keyspace import Keyspace

KEPT = 50
KEPT_SECONDS = 7 * 86_400


def add_arrivals(keyspace: Keyspace, arrivals: Sequence[str]) -> None:
    time = now()
    keyspace.write(
        ("ZADD", "arrivals", *(part for arrival in arrivals for part in (time, arrival))),
        ("ZREMRANGEBYRANK", "arrivals", 0, -KEPT - 1),
        ("EXPIRE", "arrivals", KEPT_SECONDS),
    )


def recent_arrivals(keyspace: Keyspace) -> list[str]:
    """Oldest first."""
    since = now() - KEPT_SECONDS * 1000
    return [
        arrival.decode() for arrival in keyspace.read("ZRANGEBYSCORE", "arrivals", since, "+inf")
    ]
