"""Adding to a site's statistics. Of a visitor, they keep no more than which group is theirs."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence

from eigenlink.analytics.counts import Sighting, group_of, seconds_of
from eigenlink.analytics.rejections import tally_causes
from eigenlink.domain.tokens import Arm, Served, read_own_list_token
from eigenlink.operations.comparisons import served_under
from eigenlink.replica import SiteReplica


def count_served(site: SiteReplica, served: Iterable[str]) -> None:
    """Counts the lists that this process has just given a back end."""
    lists = [read_own_list_token(token) for token in served]
    cells = _cells(site, lists)
    counts, last = Counter(cells), dict(zip(cells, lists, strict=True))
    site.store.stats.count_lists(
        [Sighting(*cell, last[cell].millis, trusted=True, served=n) for cell, n in counts.items()]
    )


def count_shown(site: SiteReplica, reported: Iterable[str], clicked: bool = False) -> None:
    """A token that is forged, too old or has been counted before is passed over."""
    lists = {token: served for token in set(reported) if (served := countable(site, token))}
    cells = _cells(site, list(lists.values()))
    rows = [
        Sighting(
            *cell,
            s.millis,
            site.signer.is_counted(token),
            0,
            s.time // 60,
            s.nonce,
            clicked,
            seconds_of(s),
        )
        for (token, s), cell in zip(lists.items(), cells, strict=True)
    ]
    site.store.stats.count_lists(rows)


def count_clicked(site: SiteReplica, reported: Iterable[str]) -> None:
    count_shown(site, reported, clicked=True)


def countable(site: SiteReplica, token: str) -> Served | None:
    served = site.signer.read_list_token(token)
    return served if served and time.time() - served.time < seconds_of(served) else None


def count_rejected(site: SiteReplica, causes: Iterable[str]) -> None:
    site.store.stats.count_rejections(tally_causes(causes))


def count_events(site: SiteReplica) -> None:
    site.store.stats.count_events()


def _cells(site: SiteReplica, lists: Sequence[Served]) -> list[tuple[int, str, str, int]]:
    """Each list's day, placement, comparison and group.

    A click counts on the day that its list was served, so no day has more clicks than lists.
    """
    compared = [served for served in lists if served.arm != Arm.OUTSIDE]
    ids = served_under(site, [served.millis for served in compared]) if compared else []
    names = {served: id.name for served, id in zip(compared, ids, strict=True) if id}
    return [
        (s.time // 86_400, s.placement, names.get(s, ""), group_of(s.visitor, s.arm)) for s in lists
    ]
