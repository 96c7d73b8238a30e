"""Removing the keys of deleted, replaced and half-restored sites, from Redis and from its files.

A space is marked before it can become garbage, and unmarked only once Redis's files are rid of it.
So if a command is killed at any point, the next sweep finishes its work.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from eigenlink.errors import EigenlinkError, NotFoundError
from eigenlink.store import sites
from eigenlink.store.blobs import remove_site_folder
from eigenlink.store.connection import Database
from eigenlink.store.purging import purge_files
from eigenlink.store.space import Space
from eigenlink.store.work import Work

_MARKS_KEY = "eigenlink:restoring"
_LEASE = "restore"


@contextmanager
def discarded_unless_in_use(space: Space, cache: Path) -> Iterator[None]:
    """After this block the space is removed, unless it is then one of the sites."""
    try:
        with ExitStack() as stack:
            with suppress(NotFoundError):  # a space that has lost its meta hash can be removed too
                stack.enter_context(Work(space).lease(_LEASE))
            space.database.call_even_if_full("SADD", _MARKS_KEY, f"{space.name} {space.id}")
            yield
    finally:
        with suppress(EigenlinkError):  # the mark stays, so a later sweep tries again
            sweep(space.database, cache)


def sweep(database: Database, cache: Path) -> None:
    """Removes the marked spaces that are no site, and that no command is working on."""
    garbage = {}
    for mark in database.call("SMEMBERS", _MARKS_KEY):
        space = Space(database, *mark.decode().split())
        if Work(space).is_leased(_LEASE):
            continue
        if space.prefix in (site.prefix for site in sites.all_sites(database)):
            database.call("SREM", _MARKS_KEY, mark)
        else:
            sites.destroy(space)
            remove_site_folder(space, cache)
            garbage[mark] = space
    for one_on_each_server in {space.shard.server: space for space in garbage.values()}.values():
        purge_files(one_on_each_server)
    if garbage:
        database.call("SREM", _MARKS_KEY, *garbage)
