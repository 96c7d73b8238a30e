"""`python -m benchmarks`, from the repository's root, with nothing else running."""

import click

from benchmarks import ratios, width


@click.group(invoke_without_command=True)
@click.pass_context
def main(context: click.Context) -> None:
    """Print the table of ratios to peers, or run one of the commands."""
    if context.invoked_subcommand is None:
        ratios.report()


@main.command("width")
@click.argument("events", nargs=-1, type=int)
def width_command(events: tuple[int, ...]) -> None:
    """Time every route and command on generated sites of these sizes."""
    width.report(events or (10_000, 1_000_000, 10_000_000))


@main.command("sites")
def sites_command() -> None:
    """Measure the memory that a hundred small sites take."""
    width.report_many_sites()


main()
