"""`eigenlink import` with an address: adding it as a source, and reading it now."""

import time
from typing import TYPE_CHECKING

import click

from eigenlink.cli.common import printable
from eigenlink.cli.progress import counted

if TYPE_CHECKING:
    from eigenlink.operations.sources import SourceStatus
    from eigenlink.replica import SiteReplica


def read_now(site: SiteReplica, addresses: list[str]) -> list[SourceStatus]:
    """Read these sources here, or watch a worker that has begun to."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from eigenlink.operations.read_sources import read_if_free
    from eigenlink.operations.sources import add_source, sources_status

    urls, console = [add_source(site, address) for address in addresses], Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Reading", total=None)

        def show() -> list[SourceStatus]:
            sources = [each for each in sources_status(site).sources if each.url in urls]
            read, waiting = sum(s.read for s in sources), sum(s.waiting for s in sources)
            bar.update(task, completed=read, total=read + waiting or None)
            return sources

        while any(source.reading for source in show()):
            read_if_free(site.store, on_step=show)
            time.sleep(0.1)
        return show()


def print_source(source: SourceStatus) -> None:
    name = click.style(printable(source.url), bold=True)
    skipped = f", skipped {source.skipped:,}" if source.skipped else ""
    click.echo(f"{name} ({source.kind or 'not read'}): {counted(source.items, 'item')}{skipped}")
    for each in source.causes:
        examples = ", ".join([*each.examples[:1], *["..."] * (each.count > 1)])
        where = click.style(printable(f"({examples})"), dim=True)
        click.echo(
            f"  {each.count:>{len(f'{source.skipped:,}')},}  {printable(each.cause)} {where}"
        )
    if source.error:
        click.secho(f"  Note: {printable(source.error)}", fg="yellow")


def print_snippet(public_key: str) -> None:
    script = f'src="http://localhost:8000/eigenlink.js" data-key="{public_key}" async'
    click.echo(
        "\nWhile `eigenlink serve` runs, it keeps up with the site. To show links, paste this into "
        "your pages,\nwith the address at which visitors reach Eigenlink:\n\n"
        f"  <script {script}></script>\n"
        "  <eigenlink-list></eigenlink-list>"
    )
