"""The embedded Redis's append-only files, and whether they are whole.

Redis takes any file that ends early for a write that a crash tore, and a missing manifest for a
new store. So we note how long each file has been, and check that before Redis opens them.
"""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

import msgspec

from eigenlink.errors import EigenlinkError

_TORN_BYTES = 4096  # a disk block: the most that may be missing, and only from the last write
_EMPTY_BASE_BYTES = 200  # an RDB file with no key in it is smaller
_NOTE_BYTES = 512  # it is overwritten in place, which works on a full disk too
_MULTI, _EXEC = b"*1\r\n$5\r\nMULTI\r\n", b"*1\r\n$4\r\nEXEC\r\n"


class RedisFiles:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir, self._folder = data_dir, data_dir / "appendonlydir"
        self._manifest = self._folder / "appendonly.aof.manifest"
        self._note = data_dir / "redis.lengths"
        self._noted: dict[str, int] = {}

    def exist(self) -> bool:
        return self._folder.is_dir() or self._note.exists()

    def in_use(self) -> list[Path]:
        """The files that Redis loads, in order: a base, and the logs of later writes."""
        return self._listed("[bi]")

    def note_lengths(self) -> None:
        """Call it while Redis serves, and once it has stopped. A noted length never falls."""
        with suppress(OSError):  # a rewrite has just replaced the files
            files = self.in_use()
            lengths = {file.name: file.stat().st_size for file in files}
            if files:
                lengths[files[-1].name] = _shortest_torn_length(files[-1])
                self._write_note({n: max(at, self._noted.get(n, 0)) for n, at in lengths.items()})

    def prepare(self) -> None:
        """Before Redis starts: refuses damaged files, and deletes those of a killed rewrite."""
        noted, in_use = self._read_note(), self.in_use()
        self._check_manifest(has_run=bool(noted))
        for file in in_use:
            if not file.exists():
                raise self.damaged(f"{file} is gone")
            if (size := file.stat().st_size) < (least := noted.get(file.name, 0)):
                raise self.damaged(
                    f"{file} is cut short, to {size:,} of at least {least:,} bytes",
                    f"to start with what is left, delete {self._note}",
                )
        # No purge would ever reach these, and they may hold users who are erased later.
        drafts = *self._data_dir.glob("temp-*.aof"), *self._data_dir.glob("temp-*.rdb")
        for file in {*drafts, *self._present("base")} - set(in_use):
            file.unlink()
        self._noted = {}  # Redis may now drop a torn write, which shortens its file

    def damaged(self, fault: str, repair: str | None = None) -> EigenlinkError:
        restore = f"move {self._data_dir} aside and run `eigenlink restore` on a backup"
        remedy = f"{restore}; or, {repair}" if repair else restore
        return EigenlinkError(f"Redis's data is damaged ({fault}): {remedy}")

    def writer(self) -> str | None:
        """Which server wrote the base, if that is in the binary format that others can't read."""
        for file in self.in_use():
            if file.suffix == ".rdb":
                with file.open("rb") as base:
                    named = re.search(rb"(redis|valkey)-ver.(\d+\.\d+)", base.read(64), re.DOTALL)
                return named and f"{named[1].decode()}-server {named[2].decode()}"
        return None

    def _check_manifest(self, has_run: bool) -> None:
        bases, logs, listed = self._present("base"), self._present("incr"), self._listed("[bih]")
        if has_run and not (bases or logs):
            raise self.damaged(
                f"the files in {self._folder} are gone", f"to start empty, delete {self._note}"
            )
        # A killed rewrite may leave an unlisted base beside the listed one, but no unlisted write.
        lost = [log for log in logs if log not in listed and log.stat().st_size]
        if not set(bases) & set(listed):
            lost += [base for base in bases if base.stat().st_size > _EMPTY_BASE_BYTES]
        if lost:
            lines = "".join(
                f"file {file.name} seq {_number(file)} type {'b' if file in bases else 'i'}\\n"
                for file in (*bases[-1:], *logs)
            )
            raise self.damaged(
                f"its manifest is {'incomplete' if self._manifest.exists() else 'gone'}",
                f"to repair it, run: printf '{lines}' > {shlex.quote(str(self._manifest))}",
            )

    def _listed(self, types: str) -> list[Path]:
        """The manifest's files of these types: b for a base, i for a log, h for a replaced one."""
        with suppress(FileNotFoundError):
            text = self._manifest.read_text(errors="replace")
            names = re.findall(rf"^file (\S+) seq \d+ type {types}\b", text, re.MULTILINE)
            return [self._folder / name for name in names]
        return []

    def _present(self, kind: str) -> list[Path]:
        named = self._folder.glob(f"appendonly.aof.*[0-9].{kind}.???")
        return sorted(named, key=_number)

    def _read_note(self) -> dict[str, int]:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(self._note.read_bytes(), type=dict[str, int])
        return {}

    def _write_note(self, lengths: dict[str, int]) -> None:
        if lengths != self._noted:
            self._note.touch()
            with self._note.open("r+b") as note:
                note.write(msgspec.json.encode(lengths).ljust(_NOTE_BYTES))
                note.truncate()
            self._noted = lengths


def _number(file: Path) -> int:
    return int(file.name.split(".")[2])


def _shortest_torn_length(log: Path) -> int:
    """How short the log could be if only its last write were torn."""
    with log.open("rb") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - _TORN_BYTES, 0))
        tail = file.read(_TORN_BYTES)
    if tail.endswith(_EXEC):  # a script's writes are one transaction
        return start + max(tail.rfind(_MULTI), 0)
    return start + max((c.start() for c in re.finditer(rb"\*\d+\r\n\$\d+\r\n", tail)), default=0)
