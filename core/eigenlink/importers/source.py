"""A file, compressed or not, as a stream of text whose beginning can be looked at first."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

import chardet
from xopen import xopen

from eigenlink.importers.report import FileError

HEAD_BYTES = 1 << 20
LONGEST_LINE = 1 << 22
# What spreadsheets write. Among more code pages than these, detection misreads short files.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a]")

csv.field_size_limit(LONGEST_LINE)


@dataclass(frozen=True)
class TextFile:
    path: Path
    stream: io.BufferedReader[io.RawIOBase]
    encoding: str
    head: str

    @property
    def name(self) -> str:
        return re.sub(r"\.(gz|bz2|xz|zst)$", "", self.path.name.lower())

    @property
    def first_line(self) -> str:
        """The first that is not blank."""
        return next(iter(self.head.lstrip()[:10_000].splitlines()), "").strip()

    def lines(self, errors: str = "strict") -> Iterator[str]:
        """The lines with their ends, refusing one that would fill the memory."""
        return chain.from_iterable(self._blocks(errors))

    def pieces(self) -> Iterator[tuple[int, str]]:
        """The lines with their numbers, a long one in parts."""
        number = 1
        with io.TextIOWrapper(self.stream, self.encoding) as text:
            while piece := text.readline(1 << 16):
                yield number, piece
                number += piece.endswith("\n")

    def _blocks(self, errors: str) -> Iterator[io.StringIO]:
        with io.TextIOWrapper(self.stream, self.encoding, errors, newline="") as text:
            while block := text.read(1 << 16):
                rest = text.readline(LONGEST_LINE)
                if len(rest) == LONGEST_LINE:
                    raise FileError(f"a line is longer than {LONGEST_LINE:,} characters")
                yield io.StringIO(block + rest, newline="")


@contextmanager
def open_source(
    path: Path, file: io.RawIOBase | IO[bytes], encoding: str | None
) -> Iterator[TextFile]:
    """Read `file`, which was opened from `path`. Faults in its bytes become `FileError`."""
    try:
        unpacked = xopen(io.BufferedReader(_Guarded(file), HEAD_BYTES), "rb", threads=0)
        stream: io.BufferedReader[io.RawIOBase] = io.BufferedReader(_Guarded(unpacked), HEAD_BYTES)
        head = stream.peek()
        encoding = encoding or _encoding(head)
        text = head.decode(encoding, "replace")
        if len(_CONTROL.findall(text[:1000].lstrip("\0"))) > len(text[:1000]) / 20:
            raise FileError(
                "this is not text: unpack it if it is an archive or lies in one, save it as CSV, "
                "or name its --encoding"
            )
        yield TextFile(path, stream, encoding, text)
    except UnicodeError as error:
        raise FileError(
            f"the text is not all {encoding}: name its encoding, as in --encoding cp1252"
        ) from error


class _Guarded(io.RawIOBase):
    """A stream whose faults are `FileError`, since each decompressor has exceptions of its own."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._file.readinto(buffer))
        except FileError:
            raise
        except Exception as error:
            raise FileError(f"the file is cut off or damaged: {error}") from error


def _encoding(head: bytes) -> str:
    found = chardet.detect(head, max_bytes=HEAD_BYTES, include_encodings=ENCODINGS)["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found).lower()
