"""One site's part of Redis."""

from pathlib import Path

from eigenlink.storage.blobs import Blobs
from eigenlink.storage.caches import Caches
from eigenlink.storage.fits import Fits
from eigenlink.storage.histories import Histories
from eigenlink.storage.items import Items
from eigenlink.storage.jobs import Jobs
from eigenlink.storage.keyspace import Keyspace
from eigenlink.storage.orders import Orders
from eigenlink.storage.sources import Sources
from eigenlink.storage.stats import Stats
from eigenlink.storage.traces import Traces


class SiteStore:
    def __init__(self, keyspace: Keyspace, cache: Path) -> None:
        self.keyspace = keyspace
        self.histories = Histories(keyspace)
        self.items = Items(keyspace)
        self.orders = Orders(keyspace)
        self.caches = Caches(keyspace)
        self.jobs = Jobs(keyspace)
        self.sources = Sources(keyspace)
        self.traces = Traces(keyspace)
        self.stats = Stats(keyspace)
        self.models = Blobs(keyspace, "model", cache)
        self.counts = Blobs(keyspace, "counts", cache)
        self.fits = Fits(keyspace, self.models)
