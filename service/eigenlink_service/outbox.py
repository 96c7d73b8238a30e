"""Writes that a read would like to make. They go in batches from a thread, and may be lost."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

from eigenlink.errors import EigenlinkError

log = logging.getLogger("eigenlink.api")

FLUSH_SECONDS = 0.1
MOST_WAITING = 2000  # for each writer; more means that Redis is not taking them


class Outbox:
    def __init__(self) -> None:
        self._waiting: dict[Callable[[Any], None], dict[Hashable, Any]] = defaultdict(dict)
        self._lock = threading.Lock()
        self._flushing = threading.Lock()
        self._sender: threading.Thread | None = None

    def put[Row](self, write: Callable[[list[Row]], None], key: Hashable, row: Row) -> None:
        """Has `write` called with this row, which replaces any that waits under the same key."""
        with self._lock:
            if len(rows := self._waiting[write]) < MOST_WAITING:
                rows[key] = row
            if self._sender is None:  # it runs only while there is work, so never before a fork
                sender = threading.Thread(target=self._send, daemon=True)
                with suppress(RuntimeError):  # no thread can be had just now; the next row retries
                    sender.start()
                    self._sender = sender

    def flush(self) -> None:
        """Returns once all that was put before has been written, or lost."""
        with self._flushing:
            with self._lock:
                waiting, self._waiting = self._waiting, defaultdict(dict)
            for write, rows in waiting.items():
                try:
                    write(list(rows.values()))
                except EigenlinkError:
                    pass  # Redis is down or full, which requests report
                except Exception:
                    log.exception("a background write failed")

    def _send(self) -> None:
        while True:
            time.sleep(FLUSH_SECONDS)
            with self._lock:
                if not self._waiting:
                    self._sender = None
                    return
            self.flush()
