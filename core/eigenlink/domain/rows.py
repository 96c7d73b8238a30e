"""JSON that holds one row or an array of them, where a bad row doesn't spoil the others."""

from collections.abc import Sequence
from typing import Any

import msgspec

from eigenlink.errors import InvalidError, TooLargeError

MAX_ROWS = 10_000


_split = msgspec.json.Decoder(list[msgspec.Raw]).decode


class RowDecoder[Row: msgspec.Struct]:
    def __init__(self, kind: type[Row], plural: str) -> None:
        rows: Any = list.__class_getitem__(kind)
        self._all = msgspec.json.Decoder(rows | kind).decode
        self._one = msgspec.json.Decoder(kind).decode
        self._plural = plural

    def decode(self, body: bytes | msgspec.Raw) -> Sequence[Row | InvalidError]:
        """The rows, with each one of the wrong shape given as its error."""
        try:
            rows = self._all(body)
        except msgspec.ValidationError:
            parts = _split(body) if bytes(body).lstrip().startswith(b"[") else [body]
            check_count(len(parts), self._plural)
            return [self._row(part) for part in parts]
        if not isinstance(rows, list):
            return [rows]
        check_count(len(rows), self._plural)
        return rows

    def _row(self, part: bytes | msgspec.Raw) -> Row | InvalidError:
        try:
            return self._one(part)
        except msgspec.ValidationError as error:
            return InvalidError(str(error)[:300])


def check_count(count: int, plural: str) -> None:
    if count > MAX_ROWS:
        raise TooLargeError(f"{count:,} {plural} in one call; the limit is {MAX_ROWS:,}")
