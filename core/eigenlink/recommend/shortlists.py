"""Shortlists of the catalogue, kept so that a request never has to read all of it."""

from collections import OrderedDict
from collections.abc import Callable, Hashable

from eigenlink.models.events import Ints
from eigenlink.models.popularity.counts import TOUCHED

SHORTLISTS_KEPT = 256


class Shortlists:
    """A memo for one version of the settings, the catalogue and the model."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[int, Ints]] = OrderedDict()

    def get(self, key: Hashable, build: Callable[[], Ints], interactions: int = 0) -> Ints:
        """The shortlist under this key.

        One that depends on the live counts gives `LiveCounts.added`. It is then built again once
        `LiveCounts.touched` no longer holds every item that has been visited since.
        """
        kept = self._kept.pop(key, None)
        if kept is None or interactions - kept[0] > TOUCHED:
            kept = interactions, build()
        self._kept[key] = kept
        if len(self._kept) > SHORTLISTS_KEPT:
            self._kept.popitem(last=False)
        return kept[1]
