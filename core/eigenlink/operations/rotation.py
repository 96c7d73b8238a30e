"""The links that each visitor has lately been shown, so that those they pass over can give way."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eigenlink.models.events import NO_ITEMS, Ints
from eigenlink.replica import SiteReplica
from eigenlink.storage.caches import SiteRead

LINKS_OF_A_LIST = 20  # few visitors look further


def shown_to(site: SiteReplica, user: str | None, read: SiteRead) -> Ints:
    packed = (read.shown or b"") + site.store.traces.unsent(user or "")
    return np.frombuffer(packed, "<u4").astype(np.intp) if packed else NO_ITEMS


def note_shown(
    site: SiteReplica, user: str, read: SiteRead, items: Sequence[int], defer: Callable[..., Any]
) -> None:
    """A read never waits on a write, so this process remembers the links until they are stored."""
    packed = np.array(items[:LINKS_OF_A_LIST], "<u4").tobytes()
    site.store.traces.add_shown(user, packed, has_history=read.head.revision > 0)
    defer(_send, site, site)


def _send(sites: list[SiteReplica]) -> None:
    for site in sites:
        site.store.traces.send_shown()
