"""Rows with named cells, as every kind of table gives them before anything says what they mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, Protocol

CHUNK = 10_000  # rows
NOTHING = ("", "NULL", "null", "\\N", None)  # what stands in an empty cell

Record = dict[str, Any]


class Run(Protocol):
    """Up to `CHUNK` rows."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def lines(self) -> Sequence[int]: ...

    def column(self, name: str) -> Sequence[Any]: ...

    def records(self) -> Iterable[Record]: ...


def chunks[T](rows: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(rows)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk


@lru_cache(maxsize=1 << 14)
def plain(name: str) -> str:
    """What all spellings of a name share: letter case, spaces and punctuation don't count."""
    return re.sub(r"^g:|[\W_]", "", name.casefold())  # g: is the prefix of Google's product feeds
