"""From `list` tokens to counts. Of a visitor they say no more than which group is theirs."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence

from eigenlink.lists import tokens
from eigenlink.lists.tokens import Arm, Served
from eigenlink.site import Site
from eigenlink.stats.comparisons import served_under
from eigenlink.store.stats import GROUPS, TOKEN_SECONDS, Sighting


def count_served(site: Site, served: Iterable[str]) -> None:
    """Counts the lists that this process has just given a back end."""
    lists = [tokens.read_own_list_token(token) for token in served]
    places = _places(site, lists)
    counts, last = Counter(places), dict(zip(places, lists, strict=True))
    site.store.stats.count_lists(
        [
            Sighting(*place, last[place].millis, trusted=True, served=n)
            for place, n in counts.items()
        ]
    )


def count_shown(site: Site, reported: Iterable[str], clicked: bool = False) -> None:
    """A token that is forged, too old or has been counted before is passed over."""
    lists = {token: served for token in set(reported) if (served := countable(site, token))}
    places = _places(site, list(lists.values()))
    rows = [
        Sighting(
            *place, s.millis, tokens.is_counted(site, token), 0, s.time // 60, s.nonce, clicked
        )
        for (token, s), place in zip(lists.items(), places, strict=True)
    ]
    site.store.stats.count_lists(rows)


def count_clicked(site: Site, reported: Iterable[str]) -> None:
    count_shown(site, reported, clicked=True)


def countable(site: Site, token: str) -> Served | None:
    served = tokens.read_list_token(site, token)
    return served if served and time.time() - served.time < TOKEN_SECONDS else None


def group_of(visitor: int, arm: int) -> int:
    """The high bits of a visitor's hash choose their arm, and the low ones their group in it."""
    return -1 if arm == Arm.OUTSIDE else (arm == Arm.CONTROL) * GROUPS + visitor % GROUPS


def _places(site: Site, lists: Sequence[Served]) -> list[tuple[int, str, str, int]]:
    """Each list's day, placement, comparison and group.

    A click counts on the day that its list was served, so no day has more clicks than lists.
    """
    compared = [served for served in lists if served.arm != Arm.OUTSIDE]
    ids = served_under(site, [served.millis for served in compared]) if compared else []
    names = {served: id.name for served, id in zip(compared, ids, strict=True) if id}
    return [
        (s.time // 86_400, s.placement, names.get(s, ""), group_of(s.visitor, s.arm)) for s in lists
    ]
