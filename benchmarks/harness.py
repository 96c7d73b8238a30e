"""A service to measure, and the clocks to measure it with."""

import http.client
import re
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any

from tests.support.clients import HttpClient, wait_for
from tests.support.processes import Served, run

Figures = Iterator[tuple[str, float]]

_PEAK = re.compile(r"VmHWM:\s+(\d+) kB")


class KeptOpen(HttpClient):
    """A client that keeps its connection, as a back end or a proxy does."""

    def __init__(self, port: int, key: str | None) -> None:
        super().__init__(port, key)
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600)
        self._used = 0.0
        self.seconds = 0.0  # the last request's, from sending it to having its answer

    def send(self, method: str, target: str, payload: bytes | None, headers: Any) -> Any:
        if (began := time.perf_counter()) - self._used > 30:
            self._connection.close()
        self._connection.request(method, target, payload, headers)
        response = self._connection.getresponse()
        body, self._used = response.read(), time.perf_counter()
        self.seconds = self._used - began
        return response.status, body, dict(response.getheaders())

    def settle(self) -> None:
        wait_for(lambda: not ((status := self.status())["backlog"] or status["refitting"]), 3600)


@contextmanager
def service(data_dir: Path | None = None) -> Iterator[Served]:
    """`eigenlink serve`, by default on an empty folder. It refits only when asked."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Served(data_dir or Path(folder) / "data", {"EIGENLINK_RATE_LIMIT": "0"}) as served,
    ):
        served.api = KeptOpen(served.port, served.api.key)
        served.api.configure(auto_refit=False)
        yield served


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command(served: Served, *words: object) -> None:
    done = run(*words, "--data-dir", served.data_dir, timeout=3600)
    if done.returncode:
        raise RuntimeError(done.stderr)


def median_ms(api: KeptOpen, request: Callable[[], object], count: int = 60) -> float:
    """Of the last request that `request` makes."""
    return median((request(), api.seconds)[1] for _ in range(count)) * 1000


def refit(served: Served, name: str) -> Figures:
    """Its time, and the most memory that its process has had resident, mapped files included."""
    api, peak, began = KeptOpen(served.port, served.api.key), 0, time.perf_counter()
    api.call("POST", "/v1/refit")
    while (status := api.status())["refitting"]:
        for process in served.find("eigenlink_worker refit"):
            with suppress(OSError, TypeError):  # it has ended
                high_water = _PEAK.search(Path(f"/proc/{process.pid}/status").read_text())
                peak = max(peak, 1024 * int(high_water[1]))
        time.sleep(0.2)
    if status["problem"]:
        raise RuntimeError(status["problem"])
    yield f"{name}, s", time.perf_counter() - began
    yield f"{name}, peak MB", peak / 1e6


def print_by_size(sizes: Sequence[int], measure: Callable[[int], Figures]) -> None:
    """A table with a column for each number of events."""
    columns = []
    for size in sizes:
        columns.append(figures := {})
        for name, figure in measure(size):
            print(f"{size:,} events, {name}: {figure:.4g}", file=sys.stderr)
            figures[name] = f"{figure:,.0f}" if figure >= 100 else f"{figure:#.3g}"
    print("| Events |", " | ".join(f"{size:,}" for size in sizes), "|")
    print("|---|" + "--:|" * len(sizes))
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column.get(name, "") for column in columns), "|")


def as_the_script(user: str, page: str, rows: int) -> dict[str, Any]:
    """The call to /v1/lists that the browser script makes on a page with one row or two."""
    rotating = {"n": 5, "rotation": 0.25}
    return {
        "user": user,
        "item": page,
        "events": [{"id": secrets.token_hex(8), "user": user, "item": page}],
        "details": True,
        "defaults": {"recommended": rotating | {"explain": True}, "similar": rotating},
        "lists": [{"placement": kind, "kind": kind} for kind in ("recommended", "similar")[:rows]],
    }
