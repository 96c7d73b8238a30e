"""Watching over the embedded Redis's files and disk, from a thread of the process that owns it.

The store refuses new data well before the disk is full, but another program can still take the
rest, and Redis exits when it can't append. So disk blocks are reserved at the end of its log, for
erasures and deletions. If even those run out, Redis is made read-only, and goes on serving.
"""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eigenlink.errors import EigenlinkError
from eigenlink.runtime.redis_files import RedisFiles
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.redis.disk import Disk, DiskSpace
from eigenlink.storage.redis.server import rewrite_bytes

_ROUND_SECONDS = 0.1
_RESERVE_BYTES = 16_000_000  # a sixteenth of the disk, if that is less
_LAST_BYTES = 200_000  # with less room than this, Redis is made read-only
_RETRY_SECONDS = 30  # after a rewrite has failed
_FALLOC_FL_KEEP_SIZE = 1


class Keeper:
    def __init__(self, data_dir: Path, url: str) -> None:
        self._files, self._disk, self._redis = RedisFiles(data_dir), Disk(data_dir), Database(url)
        self._lock = threading.Lock()
        self._applied: dict[str, str] = {}
        self._has_loaded = False
        self._rewrote_at = 0.0

    def before_start(self) -> dict[str, str]:
        """Checks the files, and gives the settings that Redis must start with on this disk."""
        with self._lock:
            self._has_loaded = False
            self._files.prepare()
            self._applied = self._settings(self._space(self._file_bytes()))
            return self._applied

    @contextmanager
    def watching(self) -> Iterator[None]:
        done = threading.Event()

        def watch() -> None:
            while not done.wait(_ROUND_SECONDS):
                self.attend()

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            if self._has_loaded:
                self._files.note_lengths()

    def attend(self) -> None:
        # Redis may be loading, or a rewrite may have just replaced its files: the next round sees.
        with self._lock, suppress(EigenlinkError, OSError):
            if not self._has_loaded:
                self._redis.call("DBSIZE")
                self._has_loaded = True
            self._files.note_lengths()
            space = self._space(self._file_bytes())
            if space.is_nearly_full:  # worth a closer estimate
                space = self._space(rewrite_bytes(self._redis.info("default")))
            self._reserve(space)
            if (settings := self._settings(space)) != self._applied:
                self._redis.call("CONFIG", "SET", *(p for pair in settings.items() for p in pair))
                self._applied = settings
            if self._is_rewrite_due(space):
                self._rewrite()

    def _settings(self, space: DiskSpace) -> dict[str, str]:
        is_read_only = space.free + self._reserved_bytes() < _LAST_BYTES
        return {
            # With `always`, a key that expires would end Redis. It has no replica, so asking for
            # one has it refuse every client's write.
            "appendfsync": "no" if is_read_only else "always",
            "min-replicas-to-write": "1" if is_read_only else "0",
            "auto-aof-rewrite-percentage": "100" if space.fits_a_rewrite else "0",
        }

    def _is_rewrite_due(self, space: DiskSpace) -> bool:
        if not (files := self._files.in_use()):
            return False
        base = files[0].stat().st_size
        # On a full disk the data only shrinks, so the last rewrite's size is worth a try.
        if not space._replace(rewrite=min(space.rewrite, base)).fits_a_rewrite:
            return False
        logged = self._file_bytes() - base
        return (
            files[0].suffix == ".rdb"  # which only its own kind of server reads
            or (space.is_nearly_full and logged > base + space.margin // 4)
            # Erasing many users logs much, and must not use up the room that a rewrite needs.
            or (space.is_full and logged > space.margin // 4)
        )

    def _rewrite(self) -> None:
        state = self._redis.info("persistence")
        pause = _RETRY_SECONDS if state["aof_last_bgrewrite_status"] != "ok" else 0
        if state["aof_rewrite_in_progress"] == "0" and time.monotonic() >= self._rewrote_at + pause:
            self._rewrote_at = time.monotonic()
            self._redis.call("BGREWRITEAOF")

    def _reserve(self, space: DiskSpace) -> None:
        wanted, reserved = min(_RESERVE_BYTES, space.total // 16), self._reserved_bytes()
        if reserved < wanted // 2:
            for log in self._files.in_use()[-1:]:
                _allocate_past_the_end(log, min(wanted, reserved + space.free // 2))

    def _reserved_bytes(self) -> int:
        logs = map(Path.stat, self._files.in_use()[-1:])
        return sum(max(512 * log.st_blocks - log.st_size, 0) for log in logs)

    def _file_bytes(self) -> int:
        return sum(file.stat().st_size for file in self._files.in_use())

    def _space(self, rewrite: int) -> DiskSpace:
        return self._disk.space(rewrite) or DiskSpace(2**60, 2**60, rewrite)  # it reports no size


def _allocate_past_the_end(file: Path, size: int) -> None:
    """Linux's fallocate(2), which leaves the file's length alone. Elsewhere this does nothing."""
    if size and (fallocate := getattr(ctypes.CDLL(None), "fallocate", None)):
        with file.open("r+b") as opened:
            start, length = ctypes.c_long(file.stat().st_size), ctypes.c_long(size)
            fallocate(opened.fileno(), _FALLOC_FL_KEEP_SIZE, start, length)
