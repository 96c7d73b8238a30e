"""Catching up with a change of any size, without holding a request up."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from eigenlink.replica.loading import BRIEF_WAIT_SECONDS

log = logging.getLogger("eigenlink.backlog")


PAUSE_SECONDS = 0.001  # between results, so that a request soon gets the interpreter back


class Backlog[Result]:
    """Work that a request does for a moment, and then leaves to a thread.

    The thread only prepares results. The requests take them in, so nothing else is shared.
    """

    def __init__(self, blocking: bool) -> None:
        """A backlog that is `blocking`, as in a worker or a command, is always done to its end."""
        self._blocking = blocking
        self._ready: deque[Result] = deque()
        self._thread: threading.Thread | None = None

    def results(self, work: Callable[[], Iterator[Result]]) -> Iterator[Result]:
        """Gives what the thread has prepared and then, unless it is still busy, starts `work`.

        `work` must go on from the last result that was taken in.
        """
        is_busy = self._thread and self._thread.is_alive()
        while self._ready:
            yield self._ready.popleft()
        if is_busy:
            return
        deadline, rest = time.thread_time() + BRIEF_WAIT_SECONDS, work()
        for result in rest:
            yield result
            if not self._blocking and time.thread_time() > deadline:
                self._thread = threading.Thread(target=self._finish, args=[rest], daemon=True)
                self._thread.start()
                return

    def _finish(self, rest: Iterator[Result]) -> None:
        try:
            for result in rest:
                self._ready.append(result)
                time.sleep(PAUSE_SECONDS)
        except Exception as error:  # the next request starts the work again, and meets it itself
            log.warning(f"catching up was cut short: {error!r}")
