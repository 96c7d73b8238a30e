"""`eigenlink import`."""

import gc
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eigenlink.cli.common import (
    describe_fit,
    json_option,
    opened,
    print_json,
    printable,
    refit_and_wait,
    site_options,
)
from eigenlink.cli.progress import counted, progress
from eigenlink.cli.reader_options import reader_options
from eigenlink.cli.sources import print_snippet, print_source, read_now

if TYPE_CHECKING:
    from eigenlink.importers import FileReport, ReadOptions
    from eigenlink.operations.import_files import Outcome
    from eigenlink.replica import SiteReplica

_ADDRESS = re.compile("https?://", re.IGNORECASE)


def _weights(_: object, __: object, pairs: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name: float(weight) for name, weight in (pair.split("=") for pair in pairs)}
    except ValueError:
        raise click.BadParameter("write TYPE=WEIGHT, as in share=3") from None


def _files_or_addresses(_: object, __: object, names: tuple[str, ...]) -> list[Path | str]:
    for name in names:
        if not (_ADDRESS.match(name) or Path(name).exists()):
            raise click.BadParameter(f"{name!r} does not exist; an address starts with https://")
    return [name if _ADDRESS.match(name) else Path(name) for name in names]


@click.command("import")
@click.argument("inputs", nargs=-1, required=True, callback=_files_or_addresses)
@click.option("--dry-run", is_flag=True, help="Show what would be read, and store nothing.")
@click.option("--no-refit", is_flag=True, help="Don't fit a new model afterwards.")
@click.option(
    "--rating-scale", type=(float, float), metavar="LOW HIGH", help="Set the site's rating scale."
)
@click.option(
    "--event-weight",
    "event_weights",
    multiple=True,
    callback=_weights,
    metavar="TYPE=WEIGHT",
    help="Add an event type to the site. A visit weighs 1.",
)
@click.option("--catalogue", is_flag=True, help="Read tables as items, not as events.")
@click.option(
    "--attribute",
    "attributes",
    multiple=True,
    metavar="[NAME=]COLUMN",
    help="Take a catalogue's column as an attribute. A NAME that starts with _ is private.",
)
@click.option("--links", is_flag=True, help="From HTML, list the outbound links, not the pages.")
@reader_options
@site_options
@json_option
def import_files(
    inputs: list[Path | str],
    dry_run: bool,
    no_refit: bool,
    catalogue: bool,
    attributes: tuple[str, ...],
    links: bool,
    options: ReadOptions,
    data_dir: Path,
    site_name: str,
    as_json: bool,
    **settings: Any,
) -> None:
    """Read a site, or events or a catalogue from files, then refit.

    An address is that of a site, a sitemap or a feed. It becomes a source, which is kept current.

    Files are tables (CSV, JSON Lines, workbooks, Parquet), exports of shops and analytics tools,
    feeds, access logs, sitemaps or folders of HTML, compressed or not. Nothing of them is stored
    until all are checked, and nothing counts twice.
    """
    files = [each for each in inputs if isinstance(each, Path)]
    addresses = [each for each in inputs if isinstance(each, str)]
    if addresses and (dry_run or links):
        raise click.UsageError("--dry-run and --links are for files, not for an address")
    named = {name: column or name for name, _, column in (a.partition("=") for a in attributes)}
    options = replace(options, catalogue=catalogue, attributes=named, links=links)
    changes = {name: value for name, value in settings.items() if value}
    with opened(data_dir, site_name) as (site, where):
        sources = read_now(site, addresses) if addresses else []
        for source in sources if not as_json else ():
            print_source(source)
        reports, outcome = (
            _import(site, files, options, changes, dry_run, as_json) if files else ([], None)
        )
        rows = sum(r.events + r.items for r in reports) + sum(each.items for each in sources)
        fit = refit_and_wait(site, where) if rows and not (dry_run or no_refit) else None
        public_key = site.config.keys.public
    if as_json:
        read = [asdict(r) | {"skipped": list(r.skipped.values())} for r in reports]
        print_json({"files": read, "sources": sources, "stored": outcome, "fit": fit})
    elif fit:
        click.echo(describe_fit(fit))
    if failed := [source for source in sources if source.error and not source.items]:
        raise click.ClickException(
            printable(f"nothing was read from {failed[0].url}: {failed[0].error}")
        )
    if not rows and not (outcome and outcome.hidden_pages):
        raise click.ClickException("the files hold no row that can be used")
    if fit and fit.status == "failed":
        raise SystemExit(1)
    if sources and not as_json:
        print_snippet(public_key)


def _import(
    site: SiteReplica,
    files: list[Path],
    options: ReadOptions,
    changes: dict[str, Any],
    dry_run: bool,
    is_quiet: bool,
) -> tuple[list[FileReport], Outcome | None]:
    from eigenlink.importers.reading import size_of
    from eigenlink.operations.import_files import Import

    # Rows are many and short-lived: by default, looking for cycles takes a third of the time.
    gc.set_threshold(100_000)
    outcome = None
    with Import(site, options, changes) as run:
        with progress("Reading", sum(map(size_of, files))) as advance:
            run.check(files, advance)
        for report in run.reports if not is_quiet else ():
            _print_report(report)
        run.check_scale()
        if not dry_run:
            rows = sum(report.events + report.items for report in run.reports)
            with progress("Storing", rows) as advance:
                outcome = run.store(advance)
    if not is_quiet:
        click.echo(_describe(outcome) if outcome else "This was a dry run: nothing was stored.")
    return run.reports, outcome


def _print_report(report: FileReport) -> None:
    kinds = (report.events, "event"), (report.items, "item")
    read = " and ".join(counted(*kind) for kind in kinds if kind[0]) or "nothing"
    total = sum(skipped.count for skipped in report.skipped.values())
    name = click.style(printable(report.file), bold=True)
    click.echo(f"{name} ({report.format}): read {read}" + (f", skipped {total:,}" if total else ""))
    for skipped in sorted(report.skipped.values(), key=lambda each: -each.count):
        places = [*map(str, skipped.lines), *["..."] * (skipped.count > len(skipped.lines))]
        label = "in" if isinstance(skipped.lines[0], str) else "lines" if places[1:] else "line"
        where = click.style(printable(f"({label} {', '.join(places)})"), dim=True)
        click.echo(f"  {skipped.count:>{len(f'{total:,}')},}  {printable(skipped.cause)} {where}")
    for note in report.notes:
        click.secho(f"  Note: {printable(note)}", fg="yellow")


def _describe(outcome: Outcome) -> str:
    items = f" and {counted(outcome.items, 'item')}" if outcome.items else ""
    said = [f"Stored {counted(outcome.new_events, 'new event')}{items}."]
    if outcome.repeated_events:
        said.append(f"Left out {counted(outcome.repeated_events, 'repeated event')}.")
    if outcome.replaced_ratings:
        said.append(f"Replaced {counted(outcome.replaced_ratings, 'undated rating')}.")
    if outcome.hidden_pages:
        said.append(f"Hid {counted(outcome.hidden_pages, 'missing or moved page')}.")
    if outcome.settings:
        said.append(f"Set {', '.join(outcome.settings)}.")
    return " ".join(said)
