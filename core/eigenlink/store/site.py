"""One site's part of Redis."""

from pathlib import Path

from eigenlink.store.blobs import Blobs
from eigenlink.store.caches import Caches
from eigenlink.store.fits import Fits
from eigenlink.store.histories import Histories
from eigenlink.store.items import Items
from eigenlink.store.space import Space
from eigenlink.store.stats import Stats
from eigenlink.store.work import Work


class SiteStore:
    def __init__(self, space: Space, cache: Path) -> None:
        self.space = space
        self.histories = Histories(space)
        self.items = Items(space)
        self.caches = Caches(space)
        self.work = Work(space)
        self.stats = Stats(space)
        self.models = Blobs(space, "model", cache)
        self.snapshots = Blobs(space, "counts", cache)
        self.fits = Fits(space, self.models)
