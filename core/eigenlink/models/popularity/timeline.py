"""Rules for event times that are out of line: dated ahead, or far behind the others."""

import numpy as np

from eigenlink.models.events import Ints

HOUR, DAY = 3600, 86_400
CLOCK_SKEW = 60  # seconds by which a sender's clock may be ahead of ours without harm
LONG_GAP = 7 * DAY
# An old log stands in for a site's trends until there is one new event for so many of its own.
OLD_PER_NEW = 20


def without_future(times: Ints, present: int, skew: int = CLOCK_SKEW) -> Ints:
    """These times, which are in order of arrival, with those in the future moved back.

    An event happened before it arrived. So one that is dated ahead takes the time of the next
    event to arrive that is neither dated ahead nor back-filled, or else the present.
    """
    is_ahead = times > present + skew
    if not is_ahead.any():
        return times
    is_current = ~is_ahead & (times >= np.maximum.accumulate(np.where(is_ahead, 0, times)))
    arrivals = np.minimum.accumulate(np.where(is_current, times, present)[::-1])[::-1]
    return np.where(is_ahead, arrivals, times).astype(times.dtype)


def count_bygone(times: Ints) -> int:
    """How many of these times lie before the last long gap that enough events have followed."""
    resumed = np.flatnonzero(np.diff(np.maximum.accumulate(times)) > LONG_GAP) + 1
    return int(resumed[OLD_PER_NEW * (len(times) - resumed) >= resumed].max(initial=0))
