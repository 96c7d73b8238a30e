"""Every speed target, as a ratio to a peer measured in the same run."""

import csv
import gzip
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import library, ratings
from benchmarks.harness import command, seconds_of, service
from eigenlink.importers import read_log

DATA = library.GOWALLA.parent
# The same stack written the obvious way, and the load that compares the two.
YARDSTICK = DATA.parent / "yardstick" / "speed.py"
LIBRARY_TARGETS = {"A new user's top 10": 2, "First fit": 1, "Routine refit": 1}


class Ratio(NamedTuple):
    work: str
    ours: str
    theirs: str
    ratio: float
    target: float


def over_http() -> Iterator[Ratio]:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name in ("wikispeedia", "gowalla-train"):
        words = [sys.executable, "-B", str(YARDSTICK), name]
        done = subprocess.run(
            words, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        rows = re.findall(r"(.+): (\d+) against (\d+), ([\d.]+)x \(([\d.]+)x\)", done.stdout)
        if not rows:
            raise RuntimeError(done.stderr)
        for work, ours, theirs, ratio, target in rows:
            figures = f"{int(ours):,}", f"{int(theirs):,}", float(ratio), float(target)
            yield Ratio(f"{work[0].upper()}{work[1:]}, {name}", *figures)


def beside_implicit() -> Iterator[Ratio]:
    for work, timing in library.timings(read_log([library.GOWALLA]).log).items():
        times = (f"{s * 1000:.2f} ms" if s < 1 else f"{s:.1f} s" for s in timing)
        yield Ratio(f"{work}, gowalla-train", *times, timing.speedup, LIBRARY_TARGETS[work])


def beside_surprise() -> Iterator[Ratio]:
    speedup = ratings.fit_speedup(read_log([DATA / "ml-latest-small.csv.gz"]).log)
    yield Ratio("Rating fit, ml-latest-small", "", "", speedup, 1)


def importing() -> Iterator[Ratio]:
    """The whole command, start-up included, beside a script that posts the same file."""

    def once() -> tuple[float, float]:
        with service() as served:
            ours = seconds_of(lambda: command(served, "import", library.GOWALLA, "--no-refit"))
        with service() as served, gzip.open(library.GOWALLA, "rt") as file:
            return ours, seconds_of(lambda: served.api.record(list(csv.DictReader(file))))

    ours, theirs = map(median, zip(*(once() for _ in range(3)), strict=True))
    yield Ratio("`import`, gowalla-train", f"{ours:.1f} s", f"{theirs:.1f} s", theirs / ours, 1)


def report() -> None:
    if not DATA.exists():
        sys.exit(f"The data sets are not in {DATA}. `python -m benchmarks width` needs none.")
    print("| Work | Eigenlink | Peer | Ratio | Target |\n|---|--:|--:|--:|--:|")
    for measure, is_here, needs in (
        (over_http, YARDSTICK.exists() and shutil.which("wrk"), f"wrk and {YARDSTICK}"),
        (beside_implicit, find_spec("implicit"), "the `peers` extra"),
        (beside_surprise, find_spec("surprise"), "the `peers` extra"),
        (importing, True, ""),
    ):
        if not is_here:
            print(f"Left out {measure.__name__}, which needs {needs}.", file=sys.stderr)
            continue
        for work, ours, theirs, ratio, target in measure():
            print(f"| {work} | {ours} | {theirs} | {ratio:.2f}× | {target:g}× |", flush=True)
