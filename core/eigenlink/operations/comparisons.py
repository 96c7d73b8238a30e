"""Comparisons with popular links. One lasts while `control_share` stays the same and above 0.

Two are never added up, even at the same share: the site may have changed between them.
"""

from collections.abc import Sequence

from msgspec.structs import asdict

from eigenlink.analytics.counts import DAYS_KEPT, NO_COUNTS, ComparisonId, today
from eigenlink.analytics.lift import Comparison, lift_of, value_lift_of
from eigenlink.domain.times import DAY, now
from eigenlink.replica import SiteReplica

COMPARISONS_SHOWN = 10


def running(site: SiteReplica) -> ComparisonId | None:
    share = site.settings.control_share
    return ComparisonId.of(site.config.comparison, share) if share else None


def served_under(site: SiteReplica, times: Sequence[int]) -> list[ComparisonId | None]:
    """The comparison of each list, by when it was served, in milliseconds.

    A list may be shown or clicked a day later, when another comparison has begun.
    """
    current, latest_start = running(site), site.config.comparison
    if latest_start > now():  # by a clock that was ahead
        latest_start = 0
    if current and all(time >= latest_start for time in times):
        return [current] * len(times)
    known = _newest_first(site)
    return [
        next((id for id in known if id.start >= latest_start), None)
        if time >= latest_start
        else next((id for id in known if id.start <= time), None)
        for time in times
    ]


def comparisons(
    site: SiteReplica, days: int = DAYS_KEPT, most: int = COMPARISONS_SHOWN
) -> list[Comparison]:
    """The latest comparisons, newest first, each with its counts of the last `days` days."""
    found, current = [], running(site)
    for id, last_list in list(_newest_first(site).items())[:most]:
        by_day = site.store.stats.trial(id)
        recent = [counts for day, counts in by_day.items() if day > today() - days]
        if id != current and not recent:
            continue
        # Counts from before comparisons were dated tell only their days.
        first_day, last_day = min(by_day, default=today()), max(by_day, default=today())
        is_dated = id.start and id.start // DAY <= first_day
        secret, public = site.store.stats.trial_values(id)
        found.append(
            Comparison(
                **asdict(lift_of(sum(recent, NO_COUNTS))),
                control_share=float(id.share),
                value=value_lift_of(secret, float(id.share)),
                public_value=value_lift_of(public, float(id.share)),
                started=(id.start if is_dated else first_day * DAY) // 1000,
                ended=None if id == current else (last_list or last_day * DAY) // 1000,
            )
        )
    return found


def _newest_first(site: SiteReplica) -> dict[ComparisonId, int]:
    """Each comparison, with the time of its last list, or 0 where that is not known."""
    stored = site.store.stats.comparisons()
    first = {current: 0} if (current := running(site)) else {}
    return first | dict(sorted(stored.items(), key=lambda row: (-row[1], -row[0].start)))
