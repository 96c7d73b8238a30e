"""A file, gzipped or not, as a stream of text whose beginning can be looked at first."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import chardet

from eigenlink.importers.report import FileError

HEAD_BYTES = 1 << 20
LONGEST_LINE = 1 << 22
# What spreadsheets write. Among more code pages than these, detection misreads short files.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")

csv.field_size_limit(LONGEST_LINE)


@dataclass(frozen=True)
class TextFile:
    path: Path
    stream: "io.BufferedReader[io.RawIOBase]"
    encoding: str
    head: str

    @property
    def name(self) -> str:
        return self.path.name.lower().removesuffix(".gz")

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
def open_source(path: Path, file: io.RawIOBase, encoding: str | None) -> Iterator[TextFile]:
    """Read `file`, which was opened from `path`. Faults in its bytes become `FileError`."""
    try:
        stream = io.BufferedReader(file, HEAD_BYTES)
        if stream.peek().startswith(b"\x1f\x8b"):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream), HEAD_BYTES)  # type: ignore[arg-type]
        head = stream.peek()
        if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise FileError("this is a workbook or an archive: save it as CSV, or unpack it")
        encoding = encoding or _encoding(head)
        yield TextFile(path, stream, encoding, head.decode(encoding, "replace"))
    except UnicodeError as error:
        raise FileError(
            f"the text is not all {encoding}: name its encoding, as in --encoding cp1252"
        ) from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FileError(f"the gzip file is cut off or damaged: {error}") from error


def _encoding(head: bytes) -> str:
    found = chardet.detect(head, max_bytes=HEAD_BYTES, include_encodings=ENCODINGS)["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found).lower()
