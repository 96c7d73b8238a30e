"""The options of every command that reads files."""

import functools
from collections.abc import Callable
from typing import Any

import click

_OPTIONS = [
    click.option(
        "--column",
        multiple=True,
        metavar="FIELD=NAME",
        help="The column that holds a field, as in user=Visitor. With no NAME, there is none.",
    ),
    click.option(
        "--header", metavar="NAMES", help="Names for a file with no header, as in user,item,-,time."
    ),
    click.option(
        "--type", "event_type", metavar="TYPE", help="The type of the events that name none."
    ),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 03/04/2026."),
    click.option(
        "--decimal-mark", type=click.Choice(["comma", "point"]), help="How to read 1,234."
    ),
    click.option("--encoding", help="Needed only if not UTF-8, UTF-16 or Windows-1252."),
    click.option(
        "--base-url", metavar="URL", help="The site's address, which makes paths into URLs."
    ),
    click.option(
        "--client-field",
        type=int,
        default=1,
        metavar="N",
        help="A log's field with the visitor's address: 1 is the first, -1 the last.",
    ),
]


def reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them to the command as `options: ReadOptions`."""

    @functools.wraps(command)
    def run(column: tuple[str, ...], header: str | None, **given: Any) -> None:
        from eigenlink.importers import ReadOptions

        plain = "event_type", "date_order", "decimal_mark", "encoding", "base_url", "client_field"
        if any("=" not in pair for pair in column):
            raise click.BadParameter("write FIELD=NAME, as in user=Visitor", param_hint="--column")
        options = ReadOptions(
            columns=dict(pair.split("=", 1) for pair in column),
            header=tuple(name.strip() for name in header.split(",")) if header else (),
            **{name: given.pop(name) for name in plain},
        )
        command(options=options, **given)

    for option in reversed(_OPTIONS):
        option(run)
    return run
