"""`backup` and `restore`."""

import os
import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eigenlink.cli.common import data_dir_option, finish_purge, print_fields, site_options
from eigenlink.cli.progress import counted, progress

if TYPE_CHECKING:
    from eigenlink.store.backup_file import Part


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@site_options
def backup(file: Path, data_dir: Path, site_name: str) -> None:
    """Write a whole site to FILE, while it serves."""
    from eigenlink.runtime.service import deployment
    from eigenlink.store.backup_file import Backup, write_backup
    from eigenlink.store.backup_taking import parts_of

    def parts(advance: Callable[[int], None]) -> Iterator["Part"]:
        for part in parts_of(store):
            advance(_events_in(part))
            yield part

    _clean_up_on_sigterm()
    with deployment(data_dir, existing=True) as where:
        store = where.sites.get(site_name).store
        with progress("Backing up", store.work.progress().events) as advance:
            write_backup(file, parts(advance))
    meta = Backup(file).start.meta  # reads the file through, so that what is reported is on disk
    held = f"{counted(int(meta['events']), 'event')} and {counted(int(meta['items']), 'item')}"
    click.echo(f"Wrote {held} of {site_name} to {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--site", "site_name", help="The site's name.  [default: the one in the backup]")
@click.option("--replace", is_flag=True, help="Overwrite the site if it exists.")
@data_dir_option
def restore(file: Path, site_name: str | None, replace: bool, data_dir: Path) -> None:
    """Bring back the site in FILE. The service may be running."""
    from eigenlink.keys import DEFAULT_SITE
    from eigenlink.runtime.service import deployment
    from eigenlink.store import backup_restoring
    from eigenlink.store.backup_file import Backup
    from eigenlink.store.config import read_config

    _clean_up_on_sigterm()
    saved = Backup(file)
    name = site_name or saved.start.site
    with deployment(data_dir) as where:
        sites = where.sites
        with progress("Restoring", int(saved.start.meta["events"])) as advance:
            backup_restoring.restore(
                saved, sites.database, sites.cache, name, replace, lambda p: advance(_events_in(p))
            )
        finish_purge(where)
        store = sites.get(name).store
        events, config = store.work.progress().events, read_config(store.space)[0]
        click.echo(f"Restored {counted(events, 'event')} to {name}.")
        if name == DEFAULT_SITE and (configured := os.environ.get("EIGENLINK_SECRET_KEY")):
            sites.settle_default_key(configured, again=True)
            click.echo("Its secret key is EIGENLINK_SECRET_KEY.")
        elif not config.keys.secret_digest and name != DEFAULT_SITE:
            secret = sites.rotate_key(name, "secret", 0)
            print_fields({"Secret key": secret, "Public key": config.keys.public})
            click.echo("A key names its site, so these are new. The secret one is shown only now.")
        elif name == saved.start.site:
            click.echo("Its keys are those that it had when the backup was made.")
        if name != saved.start.site:
            click.echo("It has its own signing secret, which the dashboard's Keys page shows.")


def _events_in(part: "Part") -> int:
    from eigenlink.store.backup_file import Users
    from eigenlink.store.records import RECORD

    return sum(map(len, part.records.values())) // RECORD.itemsize if isinstance(part, Users) else 0


def _clean_up_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
