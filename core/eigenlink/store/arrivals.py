"""Which networks a site's latest visitors came from, as short hashes that identify nobody."""

from collections.abc import Sequence

from eigenlink.store.space import Space
from eigenlink.times import now

KEPT = 50
KEPT_SECONDS = 7 * 86_400


def add_arrivals(space: Space, arrivals: Sequence[str]) -> None:
    time = now()
    space.write(
        ("ZADD", "arrivals", *(part for arrival in arrivals for part in (time, arrival))),
        ("ZREMRANGEBYRANK", "arrivals", 0, -KEPT - 1),
        ("EXPIRE", "arrivals", KEPT_SECONDS),
    )


def recent_arrivals(space: Space) -> list[str]:
    """Oldest first."""
    since = now() - KEPT_SECONDS * 1000
    return [arrival.decode() for arrival in space.read("ZRANGEBYSCORE", "arrivals", since, "+inf")]
