"""Creating, preparing and deleting sites, and replacing their keys."""

from contextlib import suppress

from msgspec.structs import replace

from eigenlink.domain.config import Config
from eigenlink.domain.keys import (
    DEFAULT_SITE,
    Keys,
    Role,
    digest,
    new_key,
    new_secret,
    site_named_by,
)
from eigenlink.errors import ConflictError, InvalidError, NotFoundError
from eigenlink.replica import Sites
from eigenlink.storage import discarding
from eigenlink.storage import sites as registry
from eigenlink.storage.config import change_config, is_allowed_by_any_site
from eigenlink.storage.migrations import migrate


def create_site(sites: Sites, name: str) -> None:
    """Makes a site, which has no secret key until `rotate_key` gives it one."""
    with sites.database.registry.confirmed():
        _create(sites, name)


def delete_site(sites: Sites, name: str) -> None:
    keyspace = registry.find_site(sites.database, name)
    with (
        discarding.discarded_unless_in_use(keyspace, sites.cache),
        sites.database.registry.confirmed(),
    ):
        registry.delete_site(keyspace)
    sites.close(name)


def rotate_key(
    sites: Sites, name: str, role: Role, overlap_millis: int, key: str | None = None
) -> str:
    """Gives the new key. A secret one is not stored, so it can't be read again."""
    new = key or new_key(role, name)
    change_config(
        registry.find_site(sites.database, name),
        lambda config: replace(config, keys=config.keys.rotated(role, new, overlap_millis)),
    )
    return new


def rotate_signing_secret(sites: Sites, name: str, overlap_millis: int) -> str:
    """Gives the new secret. Tokens signed with the old one are accepted for the overlap."""
    new = new_secret()
    change_config(
        registry.find_site(sites.database, name),
        lambda config: config.with_signing_secret(new, overlap_millis),
    )
    return new


def prepare(sites: Sites) -> None:
    """Migrates the stored sites, and makes the default site if there is none."""
    registry.check_format(sites.database)
    for store in sites.stores():
        with suppress(NotFoundError):  # it is being deleted
            migrate(store)
    if DEFAULT_SITE not in (keyspace.name for keyspace in registry.all_sites(sites.database)):
        with suppress(ConflictError):  # another host was quicker
            _create(sites, DEFAULT_SITE)


def settle_default_key(sites: Sites, configured: str | None, again: bool = False) -> str | None:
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

    config = sites.current().config
    if with_key(config) != config:
        change_config(sites.get().store.keyspace, with_key)
    if configured or config.keys.secret_digest:
        return None
    return rotate_key(sites, DEFAULT_SITE, "secret", 0)


def _create(sites: Sites, name: str) -> None:
    config = Config(Keys("", new_key("public", name)))
    registry.open_site(registry.new_keyspace(sites.database, name, config))


def sweep_deleted(sites: Sites) -> None:
    """Finish a deletion or a restore that was killed, or that could not purge Redis's files."""
    discarding.sweep(sites.database, sites.cache)


def is_any_sites_origin(sites: Sites, origin: str) -> bool:
    return is_allowed_by_any_site(sites.database, origin)
