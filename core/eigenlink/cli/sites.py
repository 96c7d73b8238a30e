"""`sites`: sites and their keys."""

from pathlib import Path

import click

from eigenlink.cli.common import (
    data_dir_option,
    finish_purge,
    json_option,
    print_fields,
    print_json,
)

HOUR = 3_600_000


@click.group()
def sites() -> None:
    """Create, list and delete sites, and rotate their keys."""


@sites.command()
@click.argument("name")
@data_dir_option
@json_option
def create(name: str, data_dir: Path, as_json: bool) -> None:
    """Make a site. It shares nothing with the others."""
    from eigenlink.operations import sites as site_operations
    from eigenlink.runtime.service import deployment

    with deployment(data_dir) as where:
        site_operations.create_site(where.sites, name)
        secret = site_operations.rotate_key(where.sites, name, "secret", 0)
        public = where.sites.current(name).config.keys.public
    if as_json:
        return print_json({"site": name, "secret_key": secret, "public_key": public})
    print_fields({"Site": name, "Secret key": secret, "Public key": public})
    return click.echo("Keep the secret key: it is shown only now.")


@sites.command("list")
@data_dir_option
@json_option
def list_sites(data_dir: Path, as_json: bool) -> None:
    """Show every site."""
    import msgspec

    from eigenlink.operations.status import every_status
    from eigenlink.runtime.service import deployment

    with deployment(data_dir) as where:
        found = every_status(where.sites)
    if as_json:
        return print_json([{"site": n} | msgspec.structs.asdict(s) for n, s in found.items()])
    return print_fields(
        {
            name: f"{status.events:,} events, {status.users:,} users, {status.items:,} items"
            for name, status in found.items()
        }
    )


@sites.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
@data_dir_option
@json_option
def delete(name: str, yes: bool, data_dir: Path, as_json: bool) -> None:
    """Delete a site with all its events, for good."""
    from eigenlink.operations import sites as site_operations
    from eigenlink.operations.status import status_of
    from eigenlink.runtime.service import deployment

    with deployment(data_dir) as where:
        events = status_of(where.sites.get(name)).events
        if not yes:
            click.confirm(f"Delete {name} and its {events:,} events?", abort=True, err=True)
        site_operations.delete_site(where.sites, name)
        finish_purge(where)
    if as_json:
        return print_json({"site": name, "events": events})
    return click.echo(f"Deleted {name} and its {events:,} events.")


@sites.command("rotate-key")
@click.argument("name", required=False)
@click.option("--site", default="default", help="The site, if NAME is not given.")
@click.option("--public", is_flag=True, help="The public key, and not the secret one.")
@click.option("--signing", is_flag=True, help="The secret that signs logged-in users' tokens.")
@click.option(
    "--overlap",
    type=click.FloatRange(0, 24 * 365),
    default=24,
    metavar="HOURS",
    help="How long the old key still works. Give 0 for one that has leaked.",
)
@data_dir_option
@json_option
def rotate_key(
    name: str | None,
    site: str,
    public: bool,
    signing: bool,
    overlap: float,
    data_dir: Path,
    as_json: bool,
) -> None:
    """Give a site a new secret key, public key or signing secret."""
    from eigenlink.operations import sites as site_operations
    from eigenlink.runtime.service import deployment

    if public and signing:
        raise click.UsageError("give --public or --signing, not both")
    name, millis = name or site, round(overlap * HOUR)
    with deployment(data_dir) as where:
        if signing:
            kind, new = (
                "signing secret",
                site_operations.rotate_signing_secret(where.sites, name, millis),
            )
        elif public:
            kind, new = (
                "public key",
                site_operations.rotate_key(where.sites, name, "public", millis),
            )
        else:
            kind, new = (
                "secret key",
                site_operations.rotate_key(where.sites, name, "secret", millis),
            )
    if as_json:
        return print_json({"site": name, kind.replace(" ", "_"): new})
    print_fields({kind.capitalize(): new})
    fate = f"works for {overlap:g} more hours" if overlap else "is void"
    return click.echo(f"The old {kind.split()[-1]} {fate}.")
