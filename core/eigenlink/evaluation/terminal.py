"""What the `evaluate` and `study` commands show on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rich.progress
import rich.table
from rich import box
from rich.console import Console

from eigenlink.evaluation.comparison import Progress
from eigenlink.evaluation.tables import Table
from eigenlink.importers import FileReport, ReadOptions, read_log
from eigenlink.importers.log import FileLog


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    columns = (
        rich.progress.TextColumn("{task.description:<20}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    hidden = not console.is_terminal
    with rich.progress.Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda work, done: bar.update(task, description=work, completed=done)


def log_of_file(file: Path, options: ReadOptions) -> FileLog:
    """The file's events. Rows that were left out are named on standard error."""
    reports: list[FileReport] = []
    log = read_log([file], options, reports)
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    for skipped in (each for report in reports for each in report.skipped.values()):
        console.print(
            f"Skipped {skipped.count:,}, first at line {skipped.lines[0]}: {skipped.cause}"
        )
    return log


def show(table: Table) -> None:
    shown = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for place, name in enumerate(table.header):
        numeric = bool(place and table.caption)
        shown.add_column(name, justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        shown.add_row(*row)
    console = Console(markup=False, highlight=False)
    console.print(f"\n{table.title}", style="bold")
    console.print(shown)
    if table.caption:
        console.print(table.caption, style="dim")
