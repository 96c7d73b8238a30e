"""A service to measure, and the clocks to measure it with."""

import http.client
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.clients import HttpClient, wait_for
from tests.support.processes import Served, run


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
def service() -> Iterator[Served]:
    """`eigenlink serve` on an empty folder, which refits only when asked."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Served(Path(folder) / "data", {"EIGENLINK_RATE_LIMIT": "0"}) as served,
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
