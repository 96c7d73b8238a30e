"""Shortlists of the catalogue, kept so that a request never has to read all of it."""

from collections import OrderedDict
from collections.abc import Callable, Hashable

from eigenlink.models.events import Ints
from eigenlink.site.counts import RECENT_STEPS

POOLS_KEPT = 256


class Pools:
    """A pool lasts while the site's stamp does and `Follower.recent` makes up for its age."""

    def __init__(self) -> None:
        self._pools: OrderedDict[Hashable, tuple[int, int, Ints]] = OrderedDict()

    def get(self, key: Hashable, stamp: int, steps: int, build: Callable[[], Ints]) -> Ints:
        held = self._pools.pop(key, None)
        if held is None or held[0] != stamp or steps - held[1] > RECENT_STEPS:
            held = stamp, steps, build()
        self._pools[key] = held
        if len(self._pools) > POOLS_KEPT:
            self._pools.popitem(last=False)
        return held[2]
