"""A queue on disk, in a file that has no name and so goes with the process."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack


class Spool[T]:
    def __init__(self, owner: ExitStack) -> None:
        self._file = owner.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._count = 0

    def add(self, part: T) -> None:
        pickle.dump(part, self._file)
        self._count += 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))
