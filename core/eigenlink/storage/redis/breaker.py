"""Failing at once while Redis is stalled, so that requests don't each wait their turn for it."""

import threading
import time
from collections.abc import Callable

from eigenlink.errors import EigenlinkError, UnavailableError

SLOW_SECONDS = 0.5
PROBE_SECONDS = 60  # then one caller waits again, so that no thread outlives a retired server


class Breaker:
    """After a slow failure, one thread does the waiting for everyone."""

    def __init__(self) -> None:
        self._prober: threading.Thread | None = None
        self._cause = ""

    def check(self) -> None:
        if self._prober and self._prober.is_alive():
            raise UnavailableError(self._cause)

    def failed(self, error: EigenlinkError, started: float, attempt: Callable[[], object]) -> None:
        """If this failure was slow, `check` repeats it until `attempt` works or fails quickly."""
        if _is_slow(started) and not (self._prober and self._prober.is_alive()):
            self._cause = str(error)
            self._prober = threading.Thread(target=_probe, args=[attempt], daemon=True)
            self._prober.start()


def _probe(attempt: Callable[[], object]) -> None:
    deadline = time.monotonic() + PROBE_SECONDS
    while (started := time.monotonic()) < deadline:
        try:
            attempt()
            return
        except EigenlinkError:
            if not _is_slow(started):
                return


def _is_slow(started: float) -> bool:
    return time.monotonic() - started >= SLOW_SECONDS
