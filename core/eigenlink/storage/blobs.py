"""Models and frozen counts: immutable, in Redis in chunks, and on each host in one shared file."""

import errno
import fcntl
import mmap
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, reduce
from pathlib import Path

from eigenlink.errors import EigenlinkError, FullError
from eigenlink.storage.keyspace import Keyspace

CHUNK_BYTES = 1 << 18  # so that no command holds Redis up
_UPLOAD_SECONDS = 3600  # an upload that is cut off goes by itself
_DROPPED_SECONDS = 60  # a process may still be reading it
_FILES_KEPT = 4  # of each kind


class DamagedError(EigenlinkError):
    """The bytes are not the ones that were written."""


class Blobs:
    """Blobs of one kind. A blob's name ends in its CRC-32."""

    def __init__(self, keyspace: Keyspace, kind: str, cache: Path) -> None:
        self._keyspace, self._kind = keyspace, kind
        self._names = self._key("names")  # of all that have been written and not dropped
        self._folder = site_folder(keyspace, cache) / kind

    def write(self, pieces: Iterable[memoryview]) -> str:
        """Stores a blob, which expires unless it is kept, and gives its name."""
        stem = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(2)}"
        self._keyspace.write(("EXISTS", self._names))  # refused if Redis or its disk is full
        with self._locked():
            name = f"{stem}-{self._stage(pieces)}"
            self._commit(name)
        key = self._key(name)
        self._keyspace.write(("SADD", self._names, name))
        try:
            with (self._folder / name).open("rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    self._keyspace.write(("RPUSH", key, chunk), ("EXPIRE", key, _UPLOAD_SECONDS))
            self._keyspace.write(("EXISTS", key))  # refused if its last chunk has filled Redis
        except FullError:
            self._keyspace.read("UNLINK", key)  # or it would keep events out for an hour
            raise
        return name

    def keep(self, name: str) -> None:
        self._keyspace.read("PERSIST", self._key(name))

    def drop(self, name: str) -> None:
        self._keyspace.read("EXPIRE", self._key(name), _DROPPED_SECONDS, "LT")
        self._keyspace.read("SREM", self._names, name)

    def sweep(self, in_use: Container[str | None]) -> None:
        """Drops what a killed writer has left behind. No other writer may be at work."""
        for name in map(bytes.decode, self._keyspace.read("SMEMBERS", self._names)):
            if name not in in_use:
                self.drop(name)

    def open(self, name: str) -> mmap.mmap:
        """A blob's bytes, checked. They are copied to this host once, for all its processes."""
        try:
            return self._open_file(name)
        except FullError:
            return self._open_in_memory(name)

    def _open_in_memory(self, name: str) -> mmap.mmap:
        """A private copy, so that reads go on while the cache folder's disk is full."""
        whole = b"".join(self._chunks(name))
        if not name.endswith(_checksum([whole])):
            raise DamagedError(f"its bytes in Redis do not match the checksum in {name}")
        data = mmap.mmap(-1, len(whole))
        data[:] = whole
        return data

    def _open_file(self, name: str) -> mmap.mmap:
        with self._locked():
            if not self._is_copied(name):
                if not name.endswith(self._stage(self._chunks(name))):
                    raise DamagedError(f"its bytes in Redis do not match the checksum in {name}")
                self._commit(name)
            with (self._folder / name).open("rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _is_copied(self, name: str) -> bool:
        """It is read and not mapped, so that a job which uses only part of it holds only that."""
        with suppress(FileNotFoundError), (self._folder / name).open("rb") as file:
            return name.endswith(_checksum(iter(partial(file.read, CHUNK_BYTES), b"")))
        return False

    def _chunks(self, name: str) -> Iterator[bytes]:
        if not (length := self._keyspace.read("LLEN", self._key(name))):
            raise DamagedError(f"Redis does not hold {name}")
        for index in range(length):
            yield self._keyspace.read("LINDEX", self._key(name), index) or b""

    def _stage(self, pieces: Iterable[bytes | memoryview]) -> str:
        checksum = 0
        with (self._folder / ".staged").open("wb") as file:
            for piece in pieces:
                checksum = zlib.crc32(piece, checksum)
                file.write(piece)
            file.flush()
            os.fsync(file.fileno())
        return f"{checksum:08x}"

    def _commit(self, name: str) -> None:
        (self._folder / ".staged").rename(self._folder / name)
        by_age = sorted(self._folder.glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns)
        for path in by_age[:-_FILES_KEPT]:
            path.unlink()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(exist_ok=True)
            with (self._folder / ".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                try:
                    yield
                finally:
                    (self._folder / ".staged").unlink(missing_ok=True)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise FullError("the cache folder's disk is full: free some space") from None

    def _key(self, name: str) -> str:
        return f"{self._kind}:{name}"


def _checksum(pieces: Iterable[bytes]) -> str:
    return f"{reduce(lambda checksum, piece: zlib.crc32(piece, checksum), pieces, 0):08x}"


def site_folder(keyspace: Keyspace, cache: Path) -> Path:
    return cache / f"{keyspace.name}-{keyspace.id}"


def remove_site_folder(keyspace: Keyspace, cache: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(site_folder(keyspace, cache))
