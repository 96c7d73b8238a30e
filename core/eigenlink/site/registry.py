"""The sites on one Redis, as one process knows them."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from eigenlink.errors import ConflictError, InvalidError, NotFoundError, RewoundError
from eigenlink.keys import DEFAULT_SITE, Keys, Role, digest, new_key, new_secret, site_named_by
from eigenlink.site.site import Site
from eigenlink.store import sites
from eigenlink.store.config import Config, change_config
from eigenlink.store.connection import Database
from eigenlink.store.discarding import discarded_unless_in_use
from eigenlink.store.migrations import migrate
from eigenlink.store.site import SiteStore


class Sites:
    def __init__(self, database: Database, cache: Path | None = None, patient: bool = True) -> None:
        """`cache` is the folder where this host's processes share their copies of models."""
        self.database, self._patient = database, patient
        self.cache = cache or Path(os.environ.get("EIGENLINK_CACHE_DIR") or _user_cache())
        self._open: dict[str, Site] = {}

    def get(self, name: str = DEFAULT_SITE) -> Site:
        """The site, as it was when this process last looked."""
        if name not in self._open:
            store = SiteStore(sites.find_site(self.database, name), self.cache)
            self._open[name] = Site(store, self._patient)
        return self._open[name]

    def current(self, name: str = DEFAULT_SITE) -> Site:
        """The site, up to date, even if it has been restored or Redis has failed over since."""
        try:
            self.get(name).sync()
        except (NotFoundError, RewoundError):
            self._open.pop(name, None)
            self.get(name).sync()
        return self.get(name)

    def stores(self) -> list[SiteStore]:
        return [SiteStore(space, self.cache) for space in sites.all_sites(self.database)]

    def create(self, name: str) -> None:
        """Makes a site, which has no secret key until `rotate_key` gives it one."""
        with self.database.registry.confirmed():
            self._create(name)

    def delete(self, name: str) -> None:
        space = sites.find_site(self.database, name)
        with discarded_unless_in_use(space, self.cache), self.database.registry.confirmed():
            sites.delete_site(space)
        self._open.pop(name, None)

    def rotate_key(self, name: str, role: Role, overlap_millis: int, key: str | None = None) -> str:
        """Gives the new key. A secret one is not stored, so it can't be read again."""
        new = key or new_key(role, name)
        change_config(
            sites.find_site(self.database, name),
            lambda config: replace(config, keys=config.keys.rotated(role, new, overlap_millis)),
        )
        return new

    def rotate_signing_secret(self, name: str, overlap_millis: int) -> str:
        """Gives the new secret. Tokens signed with the old one are accepted for the overlap."""
        new = new_secret()
        change_config(
            sites.find_site(self.database, name),
            lambda config: config.with_signing_secret(new, overlap_millis),
        )
        return new

    def prepare(self) -> None:
        """Migrates the stored sites, and makes the default site if there is none."""
        sites.check_format(self.database)
        for store in self.stores():
            with suppress(NotFoundError):  # it is being deleted
                migrate(store)
        if DEFAULT_SITE not in (space.name for space in sites.all_sites(self.database)):
            with suppress(ConflictError):  # another host was quicker
                self._create(DEFAULT_SITE)

    def settle_default_key(self, configured: str | None, again: bool = False) -> str | None:
        """Gives the default site this secret key, or a first one, which is then returned.

        Unless `again`, a key is given only once, so that a restart can't undo its replacement.
        """
        if configured and site_named_by(configured) != DEFAULT_SITE:
            raise InvalidError(
                f"EIGENLINK_SECRET_KEY is a key of the site {site_named_by(configured)}; "
                f"it must be one for the site {DEFAULT_SITE}"
            )

        def with_key(config: Config) -> Config:
            keys = config.keys
            if not configured or (config.configured_key == digest(configured) and not again):
                return config
            if keys.role_of(configured) != "secret":
                keys = keys.rotated("secret", configured, 0)
            return replace(config, keys=keys, configured_key=digest(configured))

        config = self.current().config
        if with_key(config) != config:
            change_config(self.get().store.space, with_key)
        if configured or config.keys.secret_digest:
            return None
        return self.rotate_key(DEFAULT_SITE, "secret", 0)

    def _create(self, name: str) -> None:
        config = Config(Keys("", new_key("public", name)))
        sites.open_site(sites.new_space(self.database, name, config))


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "eigenlink"
