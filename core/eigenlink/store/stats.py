"""A site's statistics. All of them expire, and none holds anything of one visitor."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from eigenlink.store.space import Space, lua
from eigenlink.times import DAY, now

DAYS_KEPT = 400
TOKEN_SECONDS = 86_400  # for so long after it was served, a list can be reported or clicked
PLACEMENTS = 200  # in a day; any more are counted under the empty name
GROUPS = 128  # of visitors, in each arm of the trial
CAUSES_KEPT = 50
CAUSE_SECONDS = 7 * 86_400

_ROWS_PER_SCRIPT = 250
_LIMITS = {"days": DAYS_KEPT, "token_seconds": TOKEN_SECONDS, "placements": PLACEMENTS}

Trial = NDArray[np.int64]  # treated and control, by group, by shown and clicked


class Sighting(msgspec.Struct, gc=False):
    """Either a number of lists `served` to a back end, or the report of one list."""

    day: int
    placement: str
    group: int  # counted through both arms; -1 outside the trial
    trusted: bool  # a back end asked for it, so it was counted as shown then
    served: int = 0
    minute: int = 0
    nonce: int = 0
    clicked: bool = False


class Day(NamedTuple):
    day: int  # since 1970, in UTC
    events: int
    memory: int  # Redis's, in bytes; 0 where it was not measured
    lists: dict[str, tuple[int, int]]  # shown and clicked, by placement


class Rejected(NamedTuple):
    cause: str
    times: int
    last: int  # in seconds


def today() -> int:
    return now() // DAY


class Stats:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._measured_minute = 0

    def count_lists(self, rows: Sequence[Sighting], control_share: float) -> None:
        for start in range(0, len(rows), _ROWS_PER_SCRIPT):
            some = rows[start : start + _ROWS_PER_SCRIPT]
            self._space.run("count_lists", lua(_LIMITS, _name(control_share), some))

    def count_events(self) -> None:
        """Puts the events since the last call down to today. Once a minute, notes memory too."""
        memory = []
        if (minute := now() // 60_000) != self._measured_minute:
            self._measured_minute, memory = minute, [self._space.info("memory")["used_memory"]]
        self._space.run("count_events", today(), _expiry(today()), *memory)

    def count_rejections(self, causes: Mapping[str, int]) -> None:
        pairs = [part for pair in list(causes.items())[:CAUSES_KEPT] for part in pair]
        self._space.run("count_rejections", now() // 1000, CAUSES_KEPT, CAUSE_SECONDS, *pairs)

    def day(self, day: int) -> Day:
        flat = self._space.read("HGETALL", f"day:{day}")
        counts = {name.decode(): int(n) for name, n in zip(flat[::2], flat[1::2], strict=True)}
        names = sorted(name[6:] for name in counts if name.startswith("shown:"))
        lists = {n: (counts[f"shown:{n}"], counts.get(f"clicked:{n}", 0)) for n in names}
        return Day(day, counts.get("events", 0), counts.get("memory", 0), lists)

    def trial(self, days: range, control_share: float) -> Trial:
        """The counts under this share, or if it is 0, under the last one.

        Days with different shares are never added up: a busy season would pass for an effect.
        """
        share = _name(control_share) or self._space.meta("trial_share")[0]
        keys = (f"{self._space.prefix}trial:{day}:{share}" for day in days)
        total = np.zeros(4 * GROUPS, np.int64)
        for stored in filter(None, self._space.shard.call("MGET", *keys)):
            total[: len(stored) // 4] += np.frombuffer(stored, ">u4")
        return total.reshape(2, GROUPS, 2)

    def rejections(self) -> list[Rejected]:
        """Newest first."""
        since = now() // 1000 - CAUSE_SECONDS
        flat = self._space.read("ZREVRANGEBYSCORE", "rejected_at", "+inf", since, "WITHSCORES")
        counts = self._space.read("HMGET", "rejected", *flat[::2]) if flat else []
        rows = zip(flat[::2], counts, flat[1::2], strict=True)
        return [Rejected(cause.decode(), int(n), int(last)) for cause, n, last in rows if n]

    def put_day(self, day: Day, trial: Trial, control_share: float) -> None:
        """Replaces a day's counts. The events stored so far are taken to be among them."""
        fields = {"events": day.events, "memory": day.memory, "placements": len(day.lists)}
        for name, (shown, clicked) in day.lists.items():
            fields |= {f"shown:{name}": shown, f"clicked:{name}": clicked}
        key, share, expiry = f"day:{day.day}", _name(control_share), _expiry(day.day)
        self._space.write(
            ("DEL", key),
            ("HSET", key, *(part for pair in fields.items() for part in pair)),
            ("EXPIREAT", key, expiry),
            ("SET", f"trial:{day.day}:{share}", trial.astype(">u4").tobytes(), "EXAT", expiry),
        )
        self._space.set(trial_share=share, dated_sequence=self._space.meta("sequence")[0])


def _name(control_share: float) -> str:
    return f"{control_share:g}" if control_share else ""


def _expiry(day: int) -> int:
    return (day + DAYS_KEPT) * 86_400
