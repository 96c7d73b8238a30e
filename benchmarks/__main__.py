"""`python -m benchmarks`, from the repository's root, with nothing else running."""

from pathlib import Path

import click

from benchmarks import accuracy, crawl, learn, ratings, ratios, shop, size, tasks, width
from benchmarks.harness import print_by_size

data_option = click.option(
    "--data",
    required=True,
    envvar="BENCHMARK_DATA",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of public data sets; see docs/design/benchmarks.md.",
)


@click.group()
def main() -> None:
    """Measure Eigenlink's accuracy and speed."""


@main.command("accuracy")
@data_option
@click.argument("names", nargs=-1, type=click.Choice(tasks.NAMES), metavar="[TASK]...")
@click.option("--peers", is_flag=True, help="Also run the peers, each at its best setting.")
def accuracy_command(data: Path, names: tuple[str, ...], peers: bool) -> None:
    """Score these tasks, or all."""
    accuracy.report(data, names or tasks.NAMES, peers)


@main.command("speed")
@data_option
@click.option("--rounds", default=3, type=click.IntRange(1), help="The median round counts.")
def speed_command(data: Path, rounds: int) -> None:
    """Print the table of ratios to peers."""
    ratios.report(data, rounds)


@main.command("ratings")
@data_option
def ratings_command(data: Path) -> None:
    """Measure the intervals of predicted ratings, and what onboarding gains."""
    ratings.report(data)


@main.command("learn")
@data_option
def learn_command(data: Path) -> None:
    """Learn the ranker's starting weights, and write them into the source."""
    learn.learn(data)


@main.command("width")
@click.argument("events", nargs=-1, type=int)
def width_command(events: tuple[int, ...]) -> None:
    """Time every route and command on generated sites of these sizes."""
    print_by_size(events or (10_000, 1_000_000), width.measure)


@main.command("size")
@click.argument("events", nargs=-1, type=int)
def size_command(events: tuple[int, ...]) -> None:
    """Measure fits, lists and memory on generated sites of these sizes."""
    print_by_size(events or (1_000_000, 10_000_000, 50_000_000), size.measure)


@main.command("crawl")
def crawl_command() -> None:
    """Time the reading of generated sites, and measure its memory."""
    crawl.crawl()


@main.command("together")
def together_command() -> None:
    """Find a hidden item of generated orders, beside simpler ways."""
    shop.report_together()


@main.command("shop")
@click.argument("items", default=100_000)
def shop_command(items: int) -> None:
    """Time filters, rows and the newsletter on a generated shop."""
    shop.report_costs(items)


@main.command("sites")
def sites_command() -> None:
    """Measure the memory that a hundred small sites take."""
    width.report_many_sites()


if __name__ == "__main__":
    main()
