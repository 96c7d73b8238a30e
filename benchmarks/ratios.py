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
from benchmarks.datasets import read, rows_of
from benchmarks.harness import command, seconds_of, service

SITES = "wikispeedia", "gowalla-train"
ROUNDS = 3  # the median counts
TARGETS = {
    "Bulk events/s": 3,
    "Events per Redis MB": 2,
    "Page views/s": 4,
    "Cached lists/s": 1,
    "Single events/s": 5,
    "A new user's top 10": 4,
    "First fit": 1,
    "Routine refit": 1,
}


class Ratio(NamedTuple):
    work: str
    ours: str
    theirs: str
    ratio: float
    target: float


def over_http(data: Path) -> Iterator[Ratio]:
    for name in SITES:
        events, rounds = [*map(load.as_on_a_site, rows_of(data, name))], []
        for _ in range(ROUNDS):
            with load.eigenlink() as target:
                ours = load.rates(target, events)
            with load.baseline() as target:
                rounds.append((ours, load.rates(target, events)))
        for work in ours:
            figures = sorted((a[work] / b[work], a[work], b[work]) for a, b in rounds)
            ratio, *rates = figures[ROUNDS // 2]
            yield Ratio(f"{work}, {name}", *(f"{r:,.0f}" for r in rates), ratio, TARGETS[work])


def beside_implicit(data: Path) -> Iterator[Ratio]:
    for work, timing in library.timings(read(data, "gowalla-train").log).items():
        times = (f"{s * 1000:.2f} ms" if s < 1 else f"{s:.1f} s" for s in timing)
        yield Ratio(f"{work}, gowalla-train", *times, timing.speedup, TARGETS[work])


def beside_surprise(data: Path) -> Iterator[Ratio]:
    speedup = ratings.fit_speedup(read(data, "ml-latest-small").log)
    yield Ratio("Rating fit, ml-latest-small", "", "", speedup, 1)


def importing(data: Path) -> Iterator[Ratio]:
    """The whole command, start-up included, beside a script that posts the same file."""

    def once() -> tuple[float, float]:
        with service() as served:
            ours = seconds_of(
                lambda: command(served, "import", data / "gowalla-train.csv.gz", "--no-refit")
            )
        with service() as served:
            return ours, seconds_of(lambda: served.api.record(rows_of(data, "gowalla-train")))

    ours, theirs = map(median, zip(*(once() for _ in range(3)), strict=True))
    yield Ratio("`import`, gowalla-train", f"{ours:.1f} s", f"{theirs:.1f} s", theirs / ours, 1)


def report(data: Path) -> None:
    print("| Work | Eigenlink | Peer | Ratio | Target |\n|---|--:|--:|--:|--:|")
    for measure, is_here, needs in (
        (over_http, shutil.which("wrk"), "wrk"),
        (beside_implicit, find_spec("implicit"), "the `peers` extra"),
        (beside_surprise, find_spec("surprise"), "the `peers` extra"),
        (importing, True, ""),
    ):
        if not is_here:
            print(f"Left out {measure.__name__}, which needs {needs}.", file=sys.stderr)
            continue
        for work, ours, theirs, ratio, target in measure(data):
            print(f"| {work} | {ours} | {theirs} | {ratio:.2f}× | {target:g}× |", flush=True)
