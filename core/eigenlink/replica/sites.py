"""The sites on one Redis, as one process knows them."""

import os
from pathlib import Path
from typing import Self

from eigenlink.domain.keys import (
    DEFAULT_SITE,
)
from eigenlink.errors import NotFoundError, RewoundError
from eigenlink.replica.site import SiteReplica
from eigenlink.storage import sites
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.site import SiteStore


class Sites:
    def __init__(
        self, database: Database, cache: Path | None = None, blocking: bool = True
    ) -> None:
        """`cache` is the folder where this host's processes share their copies of models."""
        self.database, self._blocking = database, blocking
        self.cache = cache or Path(os.environ.get("EIGENLINK_CACHE_DIR") or _user_cache())
        self._open: dict[str, SiteReplica] = {}

    @classmethod
    def at(cls, url: str, cache: Path | None = None, blocking: bool = True) -> Self:
        return cls(Database(url), cache, blocking)

    def get(self, name: str = DEFAULT_SITE) -> SiteReplica:
        """The site, as it was when this process last read it."""
        if name not in self._open:
            store = SiteStore(sites.find_site(self.database, name), self.cache)
            self._open[name] = SiteReplica(store, self._blocking)
        return self._open[name]

    def current(self, name: str = DEFAULT_SITE) -> SiteReplica:
        """The site, up to date, even if it has been restored or Redis has failed over since."""
        try:
            self.get(name).sync()
        except NotFoundError, RewoundError:
            self.close(name)
            self.get(name).sync()
        return self.get(name)

    def close(self, name: str) -> None:
        self._open.pop(name, None)

    def stores(self) -> list[SiteStore]:
        return [SiteStore(space, self.cache) for space in sites.all_sites(self.database)]


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "eigenlink"
