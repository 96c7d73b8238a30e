"""How fast a site is asked: a few requests at a time, and fewer when it slows or says so."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

MOST_AT_ONCE = 4
SLOW_SECONDS = 2
SLOWER = 3  # times the site's quickest answer, and a little more for jitter
JITTER_SECONDS = 0.1


class OutOfTimeError(Exception):
    """The turn ends before this request could be sent. It will be sent in a later one."""


class Pace:
    """Additive increase and multiplicative decrease, as in TCP's congestion control."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline  # on the monotonic clock, as all times here
        self.delay = 0.0  # between requests, as robots.txt asks
        self.next_at = 0.0
        self._window, self._running, self._quickest = 1.0, 0, math.inf
        self._freed = asyncio.Condition()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Room for one address, with its redirects and retries. Once begun, those are finished."""
        async with self._freed:
            await self._freed.wait_for(
                lambda: self._running < (1 if self.delay else int(self._window))
            )
            if max(self.next_at, time.monotonic()) > self.deadline:
                raise OutOfTimeError
            self._running += 1
        try:
            yield
        finally:
            async with self._freed:
                self._running -= 1
                self._freed.notify_all()

    async def wait(self) -> None:
        """Until the next request may be sent."""
        while (left := self.next_at - time.monotonic()) > 0:
            await asyncio.sleep(left)
        self.next_at = time.monotonic() + self.delay

    def answered(self, seconds: float) -> None:
        self._quickest = min(self._quickest, seconds)
        if seconds > min(SLOW_SECONDS, SLOWER * self._quickest + JITTER_SECONDS):
            self._window = max(self._window / 2, 1)
        else:
            self._window = min(self._window + 1 / self._window, MOST_AT_ONCE)

    def back_off(self, seconds: float = 0) -> None:
        self._window, self.next_at = 1, max(self.next_at, time.monotonic() + seconds)
