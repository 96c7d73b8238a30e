"""`eigenlink export`."""

import shlex
from pathlib import Path

import click

from eigenlink.cli.common import opened, printable, site_options
from eigenlink.cli.progress import counted, progress


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@site_options
def export(file: Path, data_dir: Path, site_name: str) -> None:
    """Write a site's events to a file that `import` reads back the same.

    A FILE named .csv or .tsv holds the events alone. Any other is JSON Lines, and holds the
    settings and the catalogue too. Add .gz to compress it.
    """
    from eigenlink.domain.settings import Settings
    from eigenlink.operations.export import custom_weights, export_site, separator_of
    from eigenlink.operations.status import status_of

    with opened(data_dir, site_name) as (site, _):
        total = status_of(site).events
        with progress("Writing", total) as advance:
            events = export_site(site, file, advance)
    click.echo(f"Wrote {counted(events, 'event')} to {printable(str(file))}.")
    if separator_of(file):
        command = ["eigenlink", "import", str(file)]
        if site.settings.rating_scale != Settings().rating_scale:
            command += ["--rating-scale", *(f"{end:g}" for end in site.settings.rating_scale)]
        for name, weight in custom_weights(site).items():
            command += ["--event-weight", f"{name}={weight:g}"]
        click.echo("A table holds no settings or catalogue; a .jsonl file does. To read it back:")
        click.echo(f"  {printable(shlex.join(command))}")
