"""The `eigenlink` command. Each one imports what it needs as it runs, so --help is quick."""

import click

from eigenlink.cli import (
    asking,
    backups,
    demo,
    evaluate,
    exporting,
    importing,
    serving,
    sites,
    study,
)
from eigenlink.errors import EigenlinkError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except EigenlinkError as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    commands=[
        *(serving.serve, demo.demo, serving.api, serving.worker),
        *(importing.import_files, exporting.export),
        *(backups.backup, backups.restore),
        *(asking.status, asking.refit, asking.recommend),
        *(sites.sites, evaluate.evaluate, study.study),
    ],
)
@click.version_option(package_name="eigenlink")
def main() -> None:
    """Self-hosted link recommendations for websites, with nothing to tune."""
