"""What the commands share: finding a site, waiting for a refit, and printing."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from eigenlink.domain.fits import Fit
    from eigenlink.replica import SiteReplica
    from eigenlink.runtime.service import Deployment


WORKER_WAIT_SECONDS = 1

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    default="eigenlink-data",
    envvar="EIGENLINK_DATA_DIR",
    help="Where the embedded Redis keeps its files. Unused if REDIS_URL is set.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def site_options[Command: Callable[..., object]](command: Command) -> Command:
    """Adds `data_dir` and `site_name`, which `opened` takes."""
    site = click.option("--site", "site_name", default="default", help="The site's name.")
    return data_dir_option(site(command))


@contextmanager
def opened(data_dir: Path, site_name: str) -> Iterator[tuple[SiteReplica, Deployment]]:
    from eigenlink.runtime.service import deployment

    with deployment(data_dir) as where:
        yield where.sites.current(site_name), where


def refit_and_wait(site: SiteReplica, where: Deployment) -> Fit:
    """Has the site refitted: by its workers, or here if none takes the work up."""
    from rich.console import Console

    from eigenlink.errors import EigenlinkError
    from eigenlink.operations import models
    from eigenlink.runtime import roles
    from eigenlink.runtime.supervisor import Supervisor

    ours = None
    ticket, attended = models.ask_refit(site), time.monotonic()
    with ExitStack() as stack:
        if (console := Console(stderr=True)).is_terminal:
            stack.enter_context(console.status("Refitting"))
        supervisor = stack.enter_context(Supervisor())
        while not models.is_refit_done(site, ticket):
            if models.is_refit_running(site) or (ours and ours.is_running):
                attended = time.monotonic()
            elif ours and ours.process and ours.process.returncode:
                raise EigenlinkError(f"the refit's process ended with {ours.process.returncode}")
            elif time.monotonic() - attended > WORKER_WAIT_SECONDS:
                supervisor.start(ours := roles.one_job("refit", site.name, where.env))
            time.sleep(0.05)
    return models.recent_fits(site)[0]


def finish_purge(where: Deployment) -> None:
    """After a site is deleted or replaced: says so if Redis's files still hold it."""
    from eigenlink.errors import EigenlinkError
    from eigenlink.operations.sites import sweep_deleted

    try:
        sweep_deleted(where.sites)
    except EigenlinkError as error:
        click.echo(
            f"Warning: the old data is still in Redis's files, and the service will try again to "
            f"purge it. {error}",
            err=True,
        )


def describe_fit(fit: Fit) -> str:
    if fit.status != "serving":
        return f"The refit {'failed' if fit.status == 'failed' else 'was refused'}: {fit.reason}"
    line = f"Model {fit.model} serves: {fit.events:,} events, fitted in {fit.seconds:.1f} s."
    if (holdout := fit.holdout) and holdout.ndcg is not None and holdout.popular is not None:
        line += f" Hold-out NDCG@10 is {holdout.ndcg:.3f}; popular links get {holdout.popular:.3f}."
    if (test := fit.against_previous) and test.events:
        verdict = "the same as" if test.verdict == "same" else f"{test.verdict} than"
        line += f" It is {verdict} the last model, on the same {test.events:,} visits."
    return line


def print_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def print_fields(fields: Mapping[str, object]) -> None:
    width = max(map(len, fields))
    for name, value in fields.items():
        click.echo(f"{click.style(name.ljust(width), dim=True)}  {value}")


def printable(text: str) -> str:
    """Users' text, with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
