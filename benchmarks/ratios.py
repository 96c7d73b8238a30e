"""Every speed target, as a ratio to a peer measured in the same run."""

import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import library, ratings
from benchmarks.baseline import load
from benchmarks.datasets import items_of, read, rows_of
from benchmarks.harness import command, seconds_of, service

SITES = {"wikispeedia": True, "gowalla-train": False}  # and whether each has a catalogue
TARGETS = {
    "Bulk events/s": 3,
    "Events per Redis MB": 2,
    "Page views/s from a back end": 3,
    "Page views/s by the script, one list": 4,
    "Page views/s by the script, two rows": 4,
    "Cached lists/s": 1,
    "Single events/s": 5,
    "A new user's top 10": 4,
    "First fit": 2,
    "Routine refit": 2.5,
}


class Ratio(NamedTuple):
    work: str
    ours: str
    theirs: str
    ratio: float
    target: float


def over_http(data: Path, rounds: int) -> Iterator[Ratio]:
    for name, is_listed in SITES.items():
        events, results = [*map(load.as_on_a_site, rows_of(data, name))], []
        pages = items_of(data, name) if is_listed else []
        items = [page | {"item": load.as_url(page["item"])} for page in pages]
        for _ in range(rounds):
            with load.eigenlink() as target:
                ours = load.rates(target, events) | load.script_rates(target, events, items)
            with load.baseline() as target:
                theirs = load.rates(target, events)
            # The baseline has no call for a script, so its plain page view stands beside ours.
            results.append((ours, dict.fromkeys(ours, theirs[load.BACK_END]) | theirs))
        for work in ours:
            figures = sorted((a[work] / b[work], a[work], b[work]) for a, b in results)
            ratio, *rates = figures[rounds // 2]
            yield Ratio(f"{work}, {name}", *(f"{r:,.0f}" for r in rates), ratio, TARGETS[work])


def beside_implicit(data: Path) -> Iterator[Ratio]:
    for work, timing in library.timings(read(data, "gowalla-train").log).items():
        times = (f"{s * 1000:.2f} ms" if s < 1 else f"{s:.1f} s" for s in timing)
        yield Ratio(f"{work}, gowalla-train", *times, timing.speedup, TARGETS[work])


def beside_surprise(data: Path) -> Iterator[Ratio]:
    speedup = ratings.fit_speedup(read(data, "ml-latest-small").log)
    yield Ratio("Rating fit, ml-latest-small", "", "", speedup, 1)


def importing(data: Path, rounds: int) -> Iterator[Ratio]:
    """The whole command, start-up included, beside a script that posts the same file."""

    def once() -> tuple[float, float]:
        with service() as served:
            ours = seconds_of(
                lambda: command(served, "import", data / "gowalla-train.csv.gz", "--no-refit")
            )
        with service() as served:
            return ours, seconds_of(lambda: served.api.record(rows_of(data, "gowalla-train")))

    ours, theirs = map(median, zip(*(once() for _ in range(rounds)), strict=True))
    yield Ratio("`import`, gowalla-train", f"{ours:.1f} s", f"{theirs:.1f} s", theirs / ours, 1.5)


def report(data: Path, rounds: int) -> None:
    print("| Work | Eigenlink | Peer | Ratio | Target |\n|---|--:|--:|--:|--:|")
    for ratios, is_here, needs in (
        (over_http(data, rounds), shutil.which("wrk"), "wrk"),
        (beside_implicit(data), find_spec("implicit"), "implicit"),
        (beside_surprise(data), find_spec("surprise"), "Surprise"),
        (importing(data, rounds), True, ""),
    ):
        if not is_here:
            print(f"Left out the rows that need {needs}.", file=sys.stderr)
            continue
        for work, ours, theirs, ratio, target in ratios:
            print(f"| {work} | {ours} | {theirs} | {ratio:.2f}× | {target:g}× |", flush=True)
