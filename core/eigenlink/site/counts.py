"""A process's live counts: the latest snapshot, and the feed of steps since."""

import mmap
from collections import deque
from dataclasses import dataclass

import numpy as np

from eigenlink.models.events import Ints
from eigenlink.models.live import QUIET, STEP, Counts, Live
from eigenlink.models.packing import pack, unpack
from eigenlink.models.timeline import without_future
from eigenlink.site.catalogue import Catalogue
from eigenlink.site.loading import Loader
from eigenlink.store.caches import NO_FEED, Look
from eigenlink.store.records import Records
from eigenlink.store.site import SiteStore
from eigenlink.store.tallies import TALLY
from eigenlink.times import now

RECENT_STEPS = 256
WITHDRAWN = -3  # in place of the item before a step: it takes one visitor back


@dataclass(frozen=True)
class Snapshot:
    counts: Counts
    feed_end: int  # how many of the feed's entries it holds
    steps_end: int


def publish(store: SiteStore, snapshot: Snapshot) -> None:
    """Makes this the snapshot that every process starts from."""
    name, old = store.snapshots.write(pack(snapshot)), store.work.progress().counts
    store.snapshots.keep(name)
    store.work.note(counts=name, counted_steps=snapshot.steps_end)
    if old:
        store.snapshots.drop(old)


def withdrawals(items: Ints) -> bytes:
    """Steps that take one visitor from each of these items."""
    steps = np.zeros(len(items), STEP)
    steps["item"], steps["before"] = items, WITHDRAWN
    return steps.tobytes()


class Follower:
    def __init__(self, store: SiteStore) -> None:
        self.live = Live(Counts.empty())
        self.feed_end, self.steps_end = NO_FEED, 0
        self.recent: deque[int] = deque(maxlen=RECENT_STEPS)  # the items of the latest steps
        self._store = store
        self._loader = Loader(store.snapshots, _resume, self._discard)

    @property
    def name(self) -> str:
        return self._loader.name

    def switch(self, name: str, patient: bool) -> bool:
        """Moves towards this snapshot. True if the feed must be read again, from `feed_end`."""
        if not self._loader.follow(name, patient) and self.feed_end != NO_FEED:
            return False
        if name == self.name:
            resumed = self._loader.value or (Live(Counts.empty()), 0, 0)
            self.live, self.feed_end, self.steps_end = resumed
        return True

    def catch_up(self, look: Look, catalogue: Catalogue) -> None:
        """Steps that the feed has dropped count as visitors now, and as trends after a recount."""
        self.live.grow(len(catalogue))
        self.feed_end, self.steps_end = look.feed_end, look.steps_end
        self.live.rewind(now() // 1000)
        if look.feed:
            self._count(np.frombuffer(bytearray().join(look.feed), STEP), catalogue)
        if look.tallies:
            self._take_visitors(np.frombuffer(look.tallies, TALLY), look.feed, catalogue)

    def _take_visitors(self, tallies: Records, feed: list[bytes], catalogue: Catalogue) -> None:
        size, counts = len(catalogue), tallies["visitors"][: len(catalogue)]
        visitors = np.bincount(catalogue.merged(np.arange(len(counts))), counts, size).clip(0)
        self.live.visitors[:size] = visitors
        # An item whose every step was dropped is at least as old as the first step that is left.
        times = np.frombuffer(b"".join(feed[:1]), STEP)["time"]
        undated = (visitors > 0) & (self.live.first_seen[:size] == 0)
        self.live.first_seen[:size][undated] = times[0] if len(times) else now() // 1000

    def _count(self, steps: Records, catalogue: Catalogue) -> None:
        steps["time"] = without_future(steps["time"], now() // 1000)
        if catalogue.has_aliases:
            steps["item"], steps["before"] = map(catalogue.merged, (steps["item"], steps["before"]))
        self.recent.extend(steps["item"][-RECENT_STEPS:].tolist())
        special = steps["before"][:, 0]
        if special.min() > QUIET:
            self.live.add(steps)
        else:
            quiet = steps[special == QUIET]
            self.live.add(steps[special > QUIET])
            self.live.count_visitors(quiet["item"], quiet["time"])
            self.live.withdraw(steps["item"][special == WITHDRAWN])

    def _discard(self, name: str, reason: str) -> None:
        self._store.space.swap("counts", name, counts="", counted_steps=0)


def _resume(data: mmap.mmap) -> tuple[Live, int, int]:
    snapshot = unpack(Snapshot, data)
    return Live(snapshot.counts), snapshot.feed_end, snapshot.steps_end
