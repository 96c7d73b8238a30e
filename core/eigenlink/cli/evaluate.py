"""`eigenlink evaluate`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eigenlink.cli.common import json_option, opened, print_json, site_options
from eigenlink.cli.reader_options import reader_options

if TYPE_CHECKING:
    from eigenlink.importers import ReadOptions


@click.command()
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@site_options
@json_option
@click.option(
    "--report",
    metavar="FILE.html",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write one page with tables and plots.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Run only this method and the baseline. Repeat it for more.",
)
@reader_options
def evaluate(
    file: Path | None,
    data_dir: Path,
    site_name: str,
    as_json: bool,
    report: Path | None,
    methods: tuple[str, ...],
    options: ReadOptions,
) -> None:
    """Compare every method on a file of events, or on the site's own."""
    from eigenlink.runtime.roles import ONE_THREAD

    os.environ.update(ONE_THREAD)  # before NumPy loads: two processes' BLAS threads would fight
    from eigenlink.evaluation.comparison import compare
    from eigenlink.evaluation.tables import summary, tables
    from eigenlink.evaluation.terminal import log_of_file, progress_bar, show
    from eigenlink.models.content import NO_CONTENT, Content
    from eigenlink.replica.content import fit_content
    from eigenlink.replica.site_log import read_site_log

    if report and not report.parent.is_dir():
        raise click.BadParameter(f"there is no folder {report.parent}", param_hint="--report")
    with progress_bar() as progress:
        if file:
            log, _, _, catalogue = log_of_file(file, options)
            content = NO_CONTENT
        else:
            with opened(data_dir, site_name) as (site, _):
                log, catalogue = read_site_log(site).log, site.catalogue
                content = Content(fit_content(site.store.items, catalogue))
        result = compare(log, methods, progress, catalogue, content)
    if report:
        from eigenlink.evaluation.report import html_report

        source = file.name if file else f"the site {site_name}"
        report.write_text(html_report(result, source), encoding="utf-8")
    if as_json:
        print_json(result)
        return
    click.echo(summary(result))
    for table in tables(result):
        show(table)
    if report:
        click.echo(f"\nThe report is in {report}")
