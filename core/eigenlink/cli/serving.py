"""`serve`, `api` and `worker`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eigenlink.cli.common import data_dir_option
from eigenlink.errors import EigenlinkError

if TYPE_CHECKING:
    from eigenlink.runtime.service import Service


def address_options[Command: Callable[..., object]](command: Command) -> Command:
    host = click.option("--host", default="127.0.0.1", help="The address to listen on.")
    port = click.option("--port", type=click.IntRange(0, 65535), default=8000, help="The port.")
    processes = click.option(
        "--processes",
        type=click.IntRange(1, 256),
        help="API processes.  [default: EIGENLINK_PROCESSES, or one a core, from 2 to 8]",
    )
    return host(port(processes(command)))


@click.command()
@address_options
@data_dir_option
def serve(host: str, port: int, processes: int | None, data_dir: Path) -> None:
    """Run the API, the workers, and Redis unless REDIS_URL is set."""
    from eigenlink.runtime.service import started

    with started(data_dir, (host, port), processes) as service:
        announce(service)
        service.run()


@click.command()
@address_options
@data_dir_option
def api(host: str, port: int, processes: int | None, data_dir: Path) -> None:
    """Run the API alone, against REDIS_URL."""
    from eigenlink.runtime.service import started

    _require_redis_url("api")
    with started(data_dir, (host, port), processes, with_workers=False) as service:
        announce(service)
        service.run()


@click.command()
@data_dir_option
def worker(data_dir: Path) -> None:
    """Run the workers alone, against REDIS_URL."""
    from eigenlink.runtime.service import started

    _require_redis_url("worker")
    with started(data_dir, None) as service:
        service.supervisor.wait_until_ready()
        click.echo("Eigenlink's workers are running.")
        service.run()


def announce(service: Service) -> None:
    """A new key comes first, as it is stored by now and a failed start must not swallow it."""
    if service.new_key:
        click.echo(f"Secret key: {service.new_key}")
        click.echo("Keep it: it is shown only now. `eigenlink sites rotate-key` makes another.")
    service.supervisor.wait_until_ready()
    click.echo(f"Eigenlink is listening on {service.address}")


def _require_redis_url(role: str) -> None:
    if not os.environ.get("REDIS_URL"):
        raise EigenlinkError(
            f"`eigenlink {role}` needs REDIS_URL; `eigenlink serve` brings a Redis of its own"
        )
