"""`eigenlink study`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from eigenlink.cli.reader_options import reader_options

if TYPE_CHECKING:
    from eigenlink.importers import ReadOptions


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="The folder for the four plots and their tables.",
)
@click.option(
    "--users",
    type=click.IntRange(10, 1000),
    default=250,
    show_default=True,
    help="How many users to sample. The default is the thesis's.",
)
@reader_options
def study(file: Path, out: Path, users: int, options: ReadOptions) -> None:
    """Repeat the thesis's four experiments on a file of events."""
    from eigenlink.evaluation.study import run_study
    from eigenlink.evaluation.study_files import best_scores, write_study
    from eigenlink.evaluation.terminal import log_of_file, progress_bar, show

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise click.BadParameter(f"{out}: {error.strerror}", param_hint="--out") from None
    with progress_bar() as progress:
        log = log_of_file(file, options).log
        result = run_study(log, users, lambda done: progress("Predicting visits", done))
        write_study(result, out)
    show(best_scores(result))
    click.echo(f"\nThe plots and their tables are in {out}")
