"""A process's live counts: the latest frozen counts, and the stream of interactions since."""

import mmap
from dataclasses import dataclass

import numpy as np

from eigenlink.catalogue.index import Catalogue
from eigenlink.domain.records import Records
from eigenlink.domain.times import now
from eigenlink.models.packing import unpack
from eigenlink.models.popularity.counts import FrozenCounts, LiveCounts
from eigenlink.models.popularity.interactions import INTERACTION
from eigenlink.models.popularity.timeline import without_future
from eigenlink.replica.loading import Loader
from eigenlink.storage.caches import NO_STREAM, SiteRead
from eigenlink.storage.site import SiteStore
from eigenlink.storage.tallies import TALLY


@dataclass(frozen=True)
class Checkpoint:
    """Frozen counts, and how many of the stream's entries and interactions they hold."""

    counts: FrozenCounts
    position: int
    interactions: int


class StreamConsumer:
    def __init__(self, store: SiteStore) -> None:
        self.counts = LiveCounts(FrozenCounts.empty())
        self.position, self.interactions = NO_STREAM, 0
        self._loader = Loader(
            store.counts, _resume, lambda name, _: store.jobs.discard_counts(name)
        )

    @property
    def name(self) -> str:
        """The name of the checkpoint that the counts started from."""
        return self._loader.name

    def switch(self, name: str, blocking: bool) -> bool:
        """Move towards this checkpoint. True if the stream must be read again, from `position`."""
        if not self._loader.follow(name, blocking) and self.position != NO_STREAM:
            return False
        if name == self.name:
            resumed = self._loader.value or (LiveCounts(FrozenCounts.empty()), 0, 0)
            self.counts, self.position, self.interactions = resumed
        return True

    def catch_up(self, read: SiteRead, catalogue: Catalogue) -> None:
        """What the stream has dropped counts as visitors now, and fully after a recount."""
        self.counts.grow(len(catalogue))
        self.position, self.interactions = read.stream_end, read.interactions
        self.counts.rewind(now() // 1000)
        if read.stream:
            self._count(np.frombuffer(bytearray().join(read.stream), INTERACTION), catalogue)
        if read.tallies:
            self._take_visitors(np.frombuffer(read.tallies, TALLY), read.stream, catalogue)

    def _count(self, interactions: Records, catalogue: Catalogue) -> None:
        interactions["time"] = without_future(interactions["time"], now() // 1000)
        if catalogue.has_aliases:
            for column in "item", "before":
                interactions[column] = catalogue.merged(interactions[column])
        self.counts.add(interactions)

    def _take_visitors(self, tallies: Records, stream: list[bytes], catalogue: Catalogue) -> None:
        size, tallied = len(catalogue), tallies["visitors"][: len(catalogue)]
        visitors = np.bincount(catalogue.merged(np.arange(len(tallied))), tallied, size).clip(0)
        self.counts.visitors[:size] = visitors
        # An item whose interactions were all dropped is at least as old as the first that is left.
        times = np.frombuffer(b"".join(stream[:1]), INTERACTION)["time"]
        undated = (visitors > 0) & (self.counts.first_seen[:size] == 0)
        self.counts.first_seen[:size][undated] = times[0] if len(times) else now() // 1000


def _resume(data: mmap.mmap) -> tuple[LiveCounts, int, int]:
    checkpoint = unpack(Checkpoint, data)
    return LiveCounts(checkpoint.counts), checkpoint.position, checkpoint.interactions
