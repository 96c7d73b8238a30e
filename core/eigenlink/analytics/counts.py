"""The counts that a site keeps. None holds anything of one visitor."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from eigenlink.domain.times import DAY, now
from eigenlink.domain.tokens import Arm, Served

DAYS_KEPT = 400
TOKEN_SECONDS = 86_400  # for this long after it was served, a list can be reported or clicked
MAILED_SECONDS = 30 * 86_400  # or for this long, if it went out in a newsletter
GROUPS = 128  # of visitors, in each arm of the trial

Trial = NDArray[np.int64]  # treated and control, by group, by shown and clicked
NO_COUNTS: Trial = np.zeros((2, GROUPS, 2), np.int64)


class ComparisonId(NamedTuple):
    """What tells one comparison with popular links from all others."""

    start: int  # in milliseconds; 0 for one from before comparisons were dated
    share: str

    @classmethod
    def of(cls, start: int, control_share: float) -> Self:
        return cls(start, f"{control_share:g}")

    @classmethod
    def named(cls, name: str) -> Self:
        share, _, start = name.partition("@")
        return cls(int(start or 0), share)

    @property
    def name(self) -> str:
        return f"{self.share}@{self.start}" if self.start else self.share


class Sighting(msgspec.Struct, gc=False):
    """Either a number of lists `served` to a back end, or the report of one list."""

    day: int
    placement: str
    comparison: str  # its name; empty outside any
    group: int  # counted through both arms
    time: int  # when it was served, in milliseconds
    trusted: bool  # a back end asked for it, so it was counted as shown then
    served: int = 0
    minute: int = 0
    nonce: int = 0
    clicked: bool = False
    seconds: int = TOKEN_SECONDS  # for which its token counts


class Sold(NamedTuple):
    """Purchases and their value, as the back end and as browsers have reported them."""

    purchases: int = 0
    value: float = 0
    public_purchases: int = 0
    public_value: float = 0


class Day(NamedTuple):
    day: int  # since 1970, in UTC
    events: int
    memory: int  # Redis's, in bytes; 0 where it was not measured
    lists: dict[str, tuple[int, int]]  # shown and clicked, by placement
    sold: Mapping[str | None, Sold] = {}  # by the placement that led to them, or None


class Rejected(NamedTuple):
    cause: str
    times: int
    last: int  # in seconds


def today() -> int:
    return now() // DAY


def seconds_of(served: Served) -> int:
    return MAILED_SECONDS if served.is_mailed else TOKEN_SECONDS


def group_of(visitor: int, arm: int) -> int:
    """The high bits of a visitor's hash choose their arm, and the low ones their group in it."""
    return -1 if arm == Arm.OUTSIDE else (arm == Arm.CONTROL) * GROUPS + visitor % GROUPS
