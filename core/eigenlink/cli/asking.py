"""`status`, `refit` and `recommend`: the routes of those names, for a terminal."""

from pathlib import Path
from typing import Any

import click

from eigenlink.cli.common import (
    describe_fit,
    json_option,
    opened,
    print_fields,
    print_json,
    printable,
    refit_and_wait,
    site_options,
)


@click.command()
@site_options
@json_option
def status(data_dir: Path, site_name: str, as_json: bool) -> None:
    """Show what a site holds, and what its workers are doing."""
    from eigenlink.operations.status import status_of

    with opened(data_dir, site_name) as (site, _):
        now = status_of(site)
    if as_json:
        return print_json(now)
    fields = {
        "Site": site.name,
        "Events": f"{now.events:,}",
        "Users": f"{now.users:,}",
        "Items": f"{now.items:,}",
        "Model": (now.model or "none yet") + (" (refitting)" if now.refitting else ""),
        "Backlog": f"{now.backlog:,} users wait for a fold-in",
        "Redis": f"{now.redis_bytes / 1e6:,.1f} MB",
    }
    print_fields(fields | ({"Problem": now.problem} if now.problem else {}))
    for warning in now.warnings:
        click.secho(f"Warning: {printable(warning)}", fg="yellow")
    return None


@click.command()
@site_options
@json_option
def refit(data_dir: Path, site_name: str, as_json: bool) -> None:
    """Fit a new model, and wait for it."""
    with opened(data_dir, site_name) as (site, where):
        fit = refit_and_wait(site, where)
    if as_json:
        print_json(fit)
    else:
        click.echo(describe_fit(fit))
    if fit.status == "failed":
        raise SystemExit(1)


@click.command()
@click.argument("user", required=False)
@click.option("--all", "for_all", is_flag=True, help="A list for every user, as CSV or JSON Lines.")
@click.option(
    "--active-days",
    type=click.FloatRange(0, 36_500, min_open=True),
    help="With --all: only users with an event in these days.",
)
@click.option("--placement", help="A name for the list. A saved one brings its fields.")
@click.option("-n", "--n", type=int, help="How many links; by default 10.")
@click.option("--item", help="The page being read now.")
@click.option("--filter", help="An expression such as 'price < 50'.")
@click.option("--language", help="Only items in this language.")
@click.option("--tag", multiple=True, help="Only items with this tag.")
@click.option("--not-tag", multiple=True, help="No item with this tag.")
@click.option("--max-age", type=float, help="Only items from within this many days.")
@click.option("--method", type=click.Choice(["blend", "svd", "neighbours"]))
@click.option("--explain", is_flag=True, help="Say which of the user's items led to each link.")
@site_options
@json_option
def recommend(
    for_all: bool,
    active_days: float | None,
    data_dir: Path,
    site_name: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Show a user's links, or with --all write every user's, for a newsletter."""
    from eigenlink.cli.newsletter import write_all
    from eigenlink.operations.recommend import ListCall
    from eigenlink.operations.requests import row_query

    if for_all == (options["user"] is not None) or (active_days and not for_all):
        raise click.UsageError("give either a USER, or --all and perhaps --active-days")
    fields = {"placement": "newsletter" if for_all else "default", "details": True} | {
        name: value
        for name, value in options.items()
        if value not in (None, ()) and value is not False
    }
    with opened(data_dir, site_name) as (site, where):
        if for_all:
            return write_all(site, where, fields, active_days, as_json)
        links = ListCall.read(site, options["user"]).to(*row_query(site, fields, public=False))
    if as_json:
        return print_json(links)
    if links.source == "popular":
        why = "there is no model yet" if links.model is None else "this user is unknown"
        click.secho(f"These are popular links, since {why}.", dim=True)
    for rank, link in enumerate(links.items, 1):
        title = click.style(f"  {printable(link.title)}", bold=True) if link.title else ""
        click.echo(f"{rank:>3}  {link.score:>8.3f}  {printable(link.item)}{title}")
        if link.because:
            click.secho(f"{'':15}because of {printable(', '.join(link.because))}", dim=True)
    if links.note or not links.items:
        click.echo(links.note or "There is nothing to recommend yet.")
    return None
