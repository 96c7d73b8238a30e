"""Backing a site up, and restoring one."""

from collections.abc import Callable, Iterator
from pathlib import Path

from eigenlink.domain.records import RECORD
from eigenlink.replica import SiteReplica, Sites
from eigenlink.storage.backup import restoring
from eigenlink.storage.backup.file import Backup, Part, Users, write_backup
from eigenlink.storage.backup.taking import parts_of

__all__ = ["Backup", "back_up", "restore"]

Advance = Callable[[int], None]  # is told how many more events are done


def back_up(site: SiteReplica, file: Path, advance: Advance) -> Backup:
    """Gives the file as it reads back, so that what is reported is known to be on disk."""

    def parts() -> Iterator[Part]:
        for part in parts_of(site.store):
            advance(_events_in(part))
            yield part

    write_backup(file, parts())
    return Backup(file)


def restore(sites: Sites, backup: Backup, name: str, replace: bool, advance: Advance) -> None:
    def on_part(part: Part) -> None:
        advance(_events_in(part))

    restoring.restore(backup, sites.database, sites.cache, name, replace, on_part)


def _events_in(part: Part) -> int:
    return sum(map(len, part.records.values())) // RECORD.itemsize if isinstance(part, Users) else 0
