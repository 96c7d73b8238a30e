"""A backup file: a line that names its format, and then gzip of MessagePack parts.

Each part has its length in front. They hold a site as the store's format does, so the two share
one format number. Gzip's checksum covers them all.
"""

import fcntl
import gzip
import os
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec

from eigenlink.errors import InvalidError
from eigenlink.storage.sites import FORMAT

_DRAFTS = ".eigenlink-"
_FIRST_LINE = b"eigenlink backup, format %d\n"


class _Part(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass


class Start(_Part, frozen=True):
    site: str
    time: int  # in milliseconds
    meta: dict[str, str]


class Interactions(_Part, frozen=True, tag="Steps"):
    entries: list[bytes]  # of the stream, newest first


class Chunk(_Part, frozen=True):
    key: str  # of the model, or of the frozen counts
    data: bytes


class StoredItem(msgspec.Struct, frozen=True, array_like=True):
    id: str
    entry: bytes | None
    text: bytes | None
    changed: int  # revisions of the catalogue, or 0
    rewritten: int


class CataloguePage(_Part, frozen=True, tag="Catalogue"):
    first: int  # the number of the first of these items
    items: list[StoredItem]


class Users(_Part, frozen=True):
    records: dict[str, bytes]  # where a user comes again, the later history stands


class UserIndexPage(_Part, frozen=True, tag="Places"):
    embeddings: list[tuple[str, bytes]]


class Plain(_Part, frozen=True):
    """Some of a key that is copied as it is."""

    command: Literal["SET", "HSET", "SADD", "ZADD", "RPUSH"]
    key: str
    values: list[bytes]
    expires: int  # in Unix milliseconds, or -1


class End(_Part, frozen=True):
    pass


Part = Start | Interactions | Chunk | CataloguePage | Users | UserIndexPage | Plain | End
_decode = msgspec.msgpack.Decoder(Part).decode


def write_backup(path: Path, parts: Iterable[Part]) -> None:
    """The file appears whole or not at all, and only its owner may read it."""
    if path.exists() and not path.is_file():
        raise InvalidError(f"{path} is not a plain file")
    try:
        _remove_abandoned_drafts(path)
        with tempfile.TemporaryDirectory(prefix=_DRAFTS, dir=path.parent) as folder:
            draft = Path(folder, "backup")
            draft.touch(0o600)
            with draft.open("wb") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                file.write(_FIRST_LINE % FORMAT)
                with gzip.GzipFile("", "wb", 1, file) as packed:
                    for data in map(msgspec.msgpack.encode, parts):
                        packed.write(len(data).to_bytes(4) + data)
                file.flush()
                os.fsync(file.fileno())
                draft.replace(path)
    except OSError as error:
        raise InvalidError(f"can't write {path}: {error.strerror}") from None


def _remove_abandoned_drafts(path: Path) -> None:
    """A killed backup leaves a hidden file of users' data. A running one holds a lock on it."""
    for draft in path.parent.glob(f"{_DRAFTS}*/backup"):
        with suppress(OSError), draft.open("r+b") as file:
            if draft.stat().st_size:  # an empty one may be about to be locked
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                draft.unlink()
                draft.parent.rmdir()


class Backup:
    """A file that has been read through once, and found whole."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._unpacked() as packed:
            while packed.read(1 << 20):
                pass
        start = next(self.parts())
        if not isinstance(start, Start):
            raise self._damaged()
        self.start = start

    def parts(self) -> Iterator[Part]:
        with self._unpacked() as packed:
            while not isinstance(part := _decode(packed.read(int.from_bytes(packed.read(4)))), End):
                yield part

    @contextmanager
    def _unpacked(self) -> Iterator[gzip.GzipFile]:
        try:
            with self._path.open("rb") as file:
                self._check_format(file.readline(len(_FIRST_LINE) + 8))
                with gzip.GzipFile(fileobj=file) as packed:
                    yield packed
        except EOFError, gzip.BadGzipFile, zlib.error, msgspec.DecodeError:
            raise self._damaged() from None
        except OSError as error:
            raise InvalidError(f"can't read {self._path}: {error.strerror}") from None

    def _check_format(self, line: bytes) -> None:
        named = re.fullmatch(_FIRST_LINE.replace(b"%d", rb"([1-9]\d*)"), line)
        if not named:
            raise InvalidError(f"{self._path} is not a file that `eigenlink backup` wrote")
        if int(named[1]) > FORMAT:
            raise InvalidError(
                f"{self._path} is a backup of format {int(named[1])}, and this release reads "
                f"format {FORMAT}: upgrade Eigenlink"
            )

    def _damaged(self) -> InvalidError:
        return InvalidError(f"{self._path} is cut off or damaged; nothing was changed")
