"""`backup` and `restore`."""

import os
import signal
from pathlib import Path

import click

from eigenlink.cli.common import data_dir_option, finish_purge, print_fields, site_options
from eigenlink.cli.progress import counted, progress


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@site_options
def backup(file: Path, data_dir: Path, site_name: str) -> None:
    """Write a whole site to FILE, while it serves."""
    from eigenlink.operations.backup import back_up
    from eigenlink.operations.status import status_of
    from eigenlink.runtime.service import deployment

    _clean_up_on_sigterm()
    with deployment(data_dir, existing=True) as where:
        site = where.sites.get(site_name)
        with progress("Backing up", status_of(site).events) as advance:
            meta = back_up(site, file, advance).start.meta
    held = f"{counted(int(meta['events']), 'event')} and {counted(int(meta['items']), 'item')}"
    click.echo(f"Wrote {held} of {site_name} to {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--site", "site_name", help="The site's name.  [default: the one in the backup]")
@click.option("--replace", is_flag=True, help="Overwrite the site if it exists.")
@data_dir_option
def restore(file: Path, site_name: str | None, replace: bool, data_dir: Path) -> None:
    """Bring back the site in FILE. The service may be running."""
    from eigenlink.domain.keys import DEFAULT_SITE
    from eigenlink.operations import backup as backups
    from eigenlink.operations.sites import rotate_key, settle_default_key
    from eigenlink.operations.status import status_of
    from eigenlink.runtime.service import deployment

    _clean_up_on_sigterm()
    saved = backups.Backup(file)
    name = site_name or saved.start.site
    with deployment(data_dir) as where:
        sites = where.sites
        with progress("Restoring", int(saved.start.meta["events"])) as advance:
            backups.restore(sites, saved, name, replace, advance)
        finish_purge(where)
        events, config = status_of(sites.get(name)).events, sites.get(name).config
        click.echo(f"Restored {counted(events, 'event')} to {name}.")
        if name == DEFAULT_SITE and (configured := os.environ.get("EIGENLINK_SECRET_KEY")):
            settle_default_key(sites, configured, again=True)
            click.echo("Its secret key is EIGENLINK_SECRET_KEY.")
        elif not config.keys.secret_digest and name != DEFAULT_SITE:
            secret = rotate_key(sites, name, "secret", 0)
            print_fields({"Secret key": secret, "Public key": config.keys.public})
            click.echo("A key names its site, so these are new. The secret one is shown only now.")
        elif name == saved.start.site:
            click.echo("Its keys are those that it had when the backup was made.")
        if name != saved.start.site:
            click.echo("It has its own signing secret, which the dashboard's Keys page shows.")


def _clean_up_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
