"""The disk under Redis's files. Redis exits when it can't append, so writes must stop sooner."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from eigenlink.errors import FullError

FOLDER_VARIABLE = "EIGENLINK_REDIS_DIR"

_MARGIN_BYTES = 128_000_000  # for writes under way; a tenth of the disk, if that is less
_SLACK_BYTES = 200_000
_TRUST_SECONDS = 0.01  # a measurement is reused for so long


class DiskSpace(NamedTuple):
    """In bytes."""

    free: int
    total: int
    rewrite: int  # about what Redis writes when it compacts its files, or purges them

    @property
    def margin(self) -> int:
        return min(_MARGIN_BYTES, self.total // 10)

    @property
    def needed(self) -> int:
        """With less than this free, new data is refused, so that erased data can still go."""
        return self.rewrite + self.margin

    @property
    def is_full(self) -> bool:
        return self.free < self.needed

    @property
    def is_nearly_full(self) -> bool:
        return self.free < 2 * self.needed

    @property
    def fits_a_rewrite(self) -> bool:
        return self.free > self.rewrite + _SLACK_BYTES

    def warning(self) -> str | None:
        figures = f"{self.free / 1e6:,.1f} MB free, and {self.needed / 1e6:,.1f} MB needed"
        if self.is_full:
            return f"Redis's disk is full ({figures}), so new data is refused: free some space."
        if self.is_nearly_full:
            return f"Redis's disk is nearly full ({figures}): free some space."
        return None


class Disk:
    def __init__(self, folder: Path | None) -> None:
        """`folder` is on the same disk as Redis's files, or None if this host can't see it."""
        self.folder = folder
        self._had_room_at = -_TRUST_SECONDS
        self._free_when_measured = 0

    def space(self, rewrite_bytes: int) -> DiskSpace | None:
        if self.folder:
            with suppress(OSError):
                total, _, free = shutil.disk_usage(self.folder)
                if total:  # some network file systems report no sizes
                    return DiskSpace(free, total, rewrite_bytes)
        return None

    def require_room(self, rewrite_bytes: int, measure_rewrite: Callable[[], int]) -> None:
        """`rewrite_bytes` may be seconds old, in which a bulk load can outgrow the margin."""
        if not self.folder or monotonic() - self._had_room_at < _TRUST_SECONDS:
            return
        if space := self.space(rewrite_bytes):
            if abs(space.free - self._free_when_measured) > space.margin // 8:
                space = space._replace(rewrite=measure_rewrite())
                self._free_when_measured = space.free
            if space.is_full:
                raise FullError(space.warning())
        self._had_room_at = monotonic()
