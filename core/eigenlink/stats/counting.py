"""From `list` tokens to counts. Of a visitor they say no more than which group is theirs."""

import time
from collections import Counter
from collections.abc import Iterable

from eigenlink.lists import tokens
from eigenlink.lists.tokens import Arm, Served
from eigenlink.site import Site
from eigenlink.store.stats import GROUPS, TOKEN_SECONDS, Sighting


def count_served(site: Site, served: Iterable[str]) -> None:
    """Counts the lists that this process has just given a back end."""
    lists = Counter(map(_place, map(tokens.read_own_list_token, served)))
    rows = [Sighting(*place, trusted=True, served=count) for place, count in lists.items()]
    site.store.stats.count_lists(rows, site.settings.control_share)


def count_shown(site: Site, reported: Iterable[str], clicked: bool = False) -> None:
    """A token that is forged, too old or has been counted before is passed over."""
    rows = [
        Sighting(*_place(s), tokens.is_counted(site, token), 0, s.time // 60, s.nonce, clicked)
        for token in set(reported)
        if (s := countable(site, token))
    ]
    site.store.stats.count_lists(rows, site.settings.control_share)


def count_clicked(site: Site, reported: Iterable[str]) -> None:
    count_shown(site, reported, clicked=True)


def countable(site: Site, token: str) -> Served | None:
    served = tokens.read_list_token(site, token)
    return served if served and time.time() - served.time < TOKEN_SECONDS else None


def group_of(visitor: int, arm: int) -> int:
    """The high bits of a visitor's hash choose their arm, and the low ones their group in it."""
    return -1 if arm == Arm.OUTSIDE else (arm == Arm.CONTROL) * GROUPS + visitor % GROUPS


def _place(served: Served) -> tuple[int, str, int]:
    """A click counts on the day that its list was served, so no day has more clicks than lists."""
    return served.time // 86_400, served.placement, group_of(served.visitor, served.arm)
