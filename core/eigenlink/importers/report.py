"""The account of one file: what was read, and what was skipped and why."""

import re
from dataclasses import dataclass, field

from eigenlink.errors import InvalidError

SHOWN_LINES = 5
MOST_CAUSES = 50
# An unknown type is no mere value: each needs a remedy of its own.
_VALUES = re.compile(r"""^(type '.*')|'.*'|".*"|-?\d[\d.e+]*""")


class FileError(InvalidError):
    """A file can't be read as it is. The message names the cause and what to do about it."""


class AmbiguousError(Exception):
    """A value has two readings. Guessing would spoil the whole file, so reading stops."""


@dataclass
class Skipped:
    """Rows that were left out for one kind of cause, in the words of the first."""

    cause: str
    count: int = 0
    lines: list[int | str] = field(default_factory=list)  # in a folder, the files' names


@dataclass
class FileReport:
    file: str
    format: str = ""
    events: int = 0
    items: int = 0
    skipped: dict[str, Skipped] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def skip(self, line: int | str, cause: str) -> None:
        # Causes that differ only in the value they quote are one kind, so the report stays short.
        kind = cause if cause in self.skipped else _VALUES.sub(r"\1", cause)
        if kind not in self.skipped:
            if len(self.skipped) >= MOST_CAUSES:
                kind = cause = "other causes"
            self.skipped.setdefault(kind, Skipped(cause[:200]))
        skipped = self.skipped[kind]
        skipped.count += 1
        if len(skipped.lines) < SHOWN_LINES:
            skipped.lines.append(line)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
