"""A site's statistics. All of them expire, and none holds anything of one visitor."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from eigenlink.analytics.counts import (
    DAYS_KEPT,
    GROUPS,
    NO_COUNTS,
    ComparisonId,
    Day,
    Rejected,
    Sighting,
    Sold,
    Trial,
    today,
)
from eigenlink.domain.times import DAY, now
from eigenlink.storage.keyspace import Keyspace, lua

PLACEMENTS = 200  # in a day; any more are counted under the empty name
CAUSES_KEPT = 50
CAUSE_SECONDS = 7 * 86_400

_ROWS_PER_SCRIPT = 250
_LIMITS = {"days": DAYS_KEPT, "placements": PLACEMENTS}


class Stats:
    def __init__(self, keyspace: Keyspace) -> None:
        self._keyspace = keyspace
        self._measured_minute = 0

    def count_lists(self, rows: Sequence[Sighting]) -> None:
        for start in range(0, len(rows), _ROWS_PER_SCRIPT):
            some = rows[start : start + _ROWS_PER_SCRIPT]
            self._keyspace.run("count_lists", lua(_LIMITS, some))

    def count_events(self) -> None:
        """Puts the events since the last call down to today. Once a minute, notes memory too."""
        memory = []
        if (minute := now() // 60_000) != self._measured_minute:
            self._measured_minute, memory = minute, [self._keyspace.info("memory")["used_memory"]]
        self._keyspace.run("count_events", today(), _expiry(today()), *memory)

    def count_rejections(self, causes: Mapping[str, int]) -> None:
        pairs = [part for pair in list(causes.items())[:CAUSES_KEPT] for part in pair]
        self._keyspace.run("count_rejections", now() // 1000, CAUSES_KEPT, CAUSE_SECONDS, *pairs)

    def day(self, day: int) -> Day:
        flat = self._keyspace.read("HGETALL", f"day:{day}")
        counts = {name.decode(): int(n) for name, n in zip(flat[::2], flat[1::2], strict=True)}
        names = sorted(name[6:] for name in counts if name.startswith("shown:"))
        lists = {n: (counts[f"shown:{n}"], counts.get(f"clicked:{n}", 0)) for n in names}
        return Day(day, counts.get("events", 0), counts.get("memory", 0), lists, self._sold(day))

    def count_sales(
        self,
        days: Mapping[tuple[int, str | None], Sold],
        groups: Mapping[int, float],
        comparison: str,
    ) -> None:
        """Adds to each day's and placement's sales, and to the value in a comparison's groups."""
        rows = [
            [f"sold:{day}", _expiry(day), "" if placement is None else f"@{placement}", sold]
            for (day, placement), sold in days.items()
        ]
        for start in range(0, len(rows), _ROWS_PER_SCRIPT):
            self._keyspace.run(
                "count_sales", lua(PLACEMENTS, rows[start : start + _ROWS_PER_SCRIPT])
            )
        if groups:
            key = f"trial_value:{comparison}"
            adding = (("HINCRBYFLOAT", key, group, repr(value)) for group, value in groups.items())
            self._keyspace.write(*adding, ("EXPIREAT", key, _expiry(today())))

    def trial_values(self, comparison: ComparisonId) -> NDArray[np.float64]:
        """The value bought: under the secret and the public key, by arm, by group."""
        values, flat = (
            np.zeros(4 * GROUPS),
            self._keyspace.read("HGETALL", f"trial_value:{comparison.name}"),
        )
        values[list(map(int, flat[::2]))] = list(map(float, flat[1::2]))
        return values.reshape(2, 2, GROUPS)

    def _sold(self, day: int) -> dict[str | None, Sold]:
        flat = self._keyspace.read("HGETALL", f"sold:{day}")
        columns: dict[str | None, list[float]] = defaultdict(lambda: [0.0] * 4)
        for field, amount in zip(map(bytes.decode, flat[::2]), flat[1::2], strict=True):
            columns[field[2:] if field[1:] else None][int(field[0]) - 1] = float(amount)
        return {name: Sold(int(a), b, int(c), d) for name, (a, b, c, d) in columns.items()}

    def comparisons(self) -> dict[ComparisonId, int]:
        """Those that have counts, each with the time of its last list, or 0 if that is unknown."""
        flat = self._keyspace.read("ZRANGE", "comparisons", 0, -1, "WITHSCORES")
        undated = dict.fromkeys(filter(None, self._keyspace.meta("trial_share")), 0)
        dated = {name.decode(): int(last) for name, last in zip(flat[::2], flat[1::2], strict=True)}
        return {ComparisonId.named(name): last for name, last in (undated | dated).items()}

    def trial(self, comparison: ComparisonId) -> dict[int, Trial]:
        """A comparison's counts, by day."""
        days = range(today() - DAYS_KEPT + 1, today() + 1)
        keys = (f"{self._keyspace.prefix}trial:{day}:{comparison.name}" for day in days)
        return {
            day: _trial(stored)
            for day, stored in zip(days, self._keyspace.shard.call("MGET", *keys), strict=True)
            if stored
        }

    def rejections(self) -> list[Rejected]:
        """Newest first."""
        since = now() // 1000 - CAUSE_SECONDS
        flat = self._keyspace.read("ZREVRANGEBYSCORE", "rejected_at", "+inf", since, "WITHSCORES")
        counts = self._keyspace.read("HMGET", "rejected", *flat[::2]) if flat else []
        rows = zip(flat[::2], counts, flat[1::2], strict=True)
        return [Rejected(cause.decode(), int(n), int(last)) for cause, n, last in rows if n]

    def put_day(self, day: Day, trial: Trial, comparison: ComparisonId | None) -> None:
        """Replaces a day's counts. The events stored so far are taken to be among them."""
        fields = {"events": day.events, "memory": day.memory, "placements": len(day.lists)}
        for name, (shown, clicked) in day.lists.items():
            fields |= {f"shown:{name}": shown, f"clicked:{name}": clicked}
        key, expiry = f"day:{day.day}", _expiry(day.day)
        self._keyspace.write(
            ("DEL", key),
            ("HSET", key, *(part for pair in fields.items() for part in pair)),
            ("EXPIREAT", key, expiry),
        )
        if comparison and trial.any():
            name, counts = comparison.name, trial.astype(">u4").tobytes()
            self._keyspace.write(
                ("SET", f"trial:{day.day}:{name}", counts, "EXAT", expiry),
                ("ZADD", "comparisons", "GT", min((day.day + 1) * DAY - 1, now()), name),
                ("EXPIREAT", "comparisons", _expiry(today())),
            )
        self._keyspace.set(dated_sequence=self._keyspace.meta("sequence")[0])


def _trial(stored: bytes) -> Trial:
    """Redis stores the counts only as far as the last one that was raised."""
    counts = np.frombuffer(stored.ljust(4 * NO_COUNTS.size, b"\0"), ">u4")
    return counts.astype(np.int64).reshape(NO_COUNTS.shape)


def _expiry(day: int) -> int:
    return (day + DAYS_KEPT) * 86_400
