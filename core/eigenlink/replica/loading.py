"""Swapping one immutable blob for the next, without holding a request up."""

import logging
import mmap
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from eigenlink.errors import UnavailableError
from eigenlink.storage.blobs import Blobs

log = logging.getLogger("eigenlink.loading")


# Enough for all but a very large blob, so that the request after a refit uses its model.
BRIEF_WAIT_SECONDS = 0.1
RETRY_SECONDS = 10


class Loader[Value]:
    """Holds what was built from one blob, and builds from the next in a thread."""

    def __init__(
        self,
        blobs: Blobs,
        build: Callable[[mmap.mmap], Value],
        on_damage: Callable[[str, str], None],
    ) -> None:
        self.name = ""
        self.value: Value | None = None
        self._blobs, self._build, self._on_damage = blobs, build, on_damage
        self._next: tuple[str, Future[Value]] | None = None
        self._retry_at = 0.0

    def follow(self, name: str, blocking: bool) -> bool:
        """Moves towards the blob of this name. True if the caller should read the site again."""
        if name == self.name:
            return False
        if not name:
            self.name, self.value = name, None
            return True
        if time.monotonic() < self._retry_at:
            return False
        seconds = 0.0
        if not self._next or self._next[0] != name:
            self._next, seconds = (name, Future()), BRIEF_WAIT_SECONDS
            threading.Thread(target=self._load, args=self._next, daemon=True).start()
        future = self._next[1]
        if not wait([future], None if blocking or not self.name else seconds).done:
            return False
        self._next = None
        try:
            self.value, self.name = future.result(), name
        except UnavailableError:
            raise
        except (OSError, MemoryError) as error:  # this host is at fault, and not the blob
            cause = f"this host lacks the memory or cache folder to load {name}: {error!r}"
            if blocking or not self.name:
                raise UnavailableError(cause) from error
            log.error(cause)
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return False
        except Exception as error:
            self._on_damage(name, str(error))
        return True

    def _load(self, name: str, future: Future[Value]) -> None:
        try:
            future.set_result(self._build(self._blobs.open(name)))
        except Exception as error:
            future.set_exception(error)
