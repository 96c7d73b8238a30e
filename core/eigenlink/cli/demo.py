"""`demo`."""

import os
import sys
import time
import webbrowser
from pathlib import Path
from threading import Thread

import click

from eigenlink.cli.common import describe_fit, opened, print_fields, refit_and_wait
from eigenlink.cli.serving import address_options, announce
from eigenlink.errors import EigenlinkError


@click.command()
@address_options
@click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    default="eigenlink-demo",
    help="Where the demo keeps its data. Unused if REDIS_URL is set.",
)
def demo(host: str, port: int, processes: int | None, data_dir: Path) -> None:
    """Serve a generated link directory, with its traffic, to click through."""
    from eigenlink.demo import SWITCH, filling, visitors
    from eigenlink.demo.directory import ROOT, TOPICS
    from eigenlink.domain.keys import DEFAULT_SITE
    from eigenlink.operations.settings import change_settings
    from eigenlink.operations.status import status_of
    from eigenlink.runtime.roles import ONE_THREAD
    from eigenlink.runtime.service import started

    os.environ.update(ONE_THREAD)  # on a busy machine, threads make so small a fit far slower
    os.environ.setdefault("EIGENLINK_LOG_LEVEL", "warning")
    with opened(data_dir, DEFAULT_SITE) as (site, _):
        filling.refuse_real_data(site)  # before anything listens, or a key is made
    with started(data_dir, (host, port), processes, env={SWITCH: "1"}) as service:
        announce(service)
        click.echo("Preparing a generated link directory and two weeks of its traffic...")
        address = str(service.address).replace("//0.0.0.0", "//127.0.0.1").replace("[::]", "[::1]")
        site = service.deployment.sites.current()
        change_settings(site, {"allowed_origins": [*site.settings.allowed_origins, address]})
        sessions = visitors.sessions(until=int(time.time()))
        filling.add_traffic(site, sessions)
        if not status_of(site).model:
            fit = refit_and_wait(site, service.deployment)
            if fit.status != "serving":
                raise EigenlinkError(describe_fit(fit))
        filling.add_lists(site, sessions)

        page, opened_link = f"{address}{ROOT}/", TOPICS[0].links[0]
        query = f"key={site.config.keys.public}&history={opened_link.item}&n=3&details=true"
        click.echo()
        print_fields({"The directory": page, "Its dashboard": f"{page}dashboard"})
        click.echo(f'\nLinks for someone who has read "{opened_link.title}":')
        click.echo(f"curl -g '{address}/v1/recommendations?{query}'")
        click.echo("\nCtrl-C stops the demo.")
        if _has_screen():
            Thread(target=webbrowser.open, args=[page], daemon=True).start()  # it may not return
        service.run()


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.stdout.isatty() and bool(has_display or sys.platform == "darwin")
