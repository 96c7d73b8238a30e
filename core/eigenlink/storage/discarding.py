"""Removing the keys of deleted, replaced and half-restored sites, from Redis and from its files.

A keyspace is marked before it can become garbage, and unmarked once Redis's files are rid of it.
So if a command is killed at any point, the next sweep finishes its work.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from eigenlink.errors import EigenlinkError, NotFoundError
from eigenlink.storage import sites
from eigenlink.storage.blobs import remove_site_folder
from eigenlink.storage.jobs import Jobs
from eigenlink.storage.keyspace import Keyspace
from eigenlink.storage.purging import purge_files
from eigenlink.storage.redis.connection import Database

_MARKS_KEY = "eigenlink:restoring"
_LEASE = "restore"


@contextmanager
def discarded_unless_in_use(keyspace: Keyspace, cache: Path) -> Iterator[None]:
    """After this block the keyspace is removed, unless it is then one of the sites."""
    try:
        with ExitStack() as stack:
            with suppress(
                NotFoundError
            ):  # a keyspace that has lost its meta hash can be removed too
                stack.enter_context(Jobs(keyspace).lease(_LEASE))
            keyspace.database.call_even_if_full(
                "SADD", _MARKS_KEY, f"{keyspace.name} {keyspace.id}"
            )
            yield
    finally:
        with suppress(EigenlinkError):  # the mark stays, so a later sweep tries again
            sweep(keyspace.database, cache)


def sweep(database: Database, cache: Path) -> None:
    """Removes the marked spaces that are no site, and that no command is working on."""
    garbage = {}
    for mark in database.call("SMEMBERS", _MARKS_KEY):
        keyspace = Keyspace(database, *mark.decode().split())
        if Jobs(keyspace).is_leased(_LEASE):
            continue
        if keyspace.prefix in (site.prefix for site in sites.all_sites(database)):
            database.call("SREM", _MARKS_KEY, mark)
        else:
            sites.destroy(keyspace)
            remove_site_folder(keyspace, cache)
            garbage[mark] = keyspace
    for one_on_each_server in {
        keyspace.shard.server: keyspace for keyspace in garbage.values()
    }.values():
        purge_files(one_on_each_server)
    if garbage:
        database.call("SREM", _MARKS_KEY, *garbage)
