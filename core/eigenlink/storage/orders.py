"""The orders that purchases name. scripts/_orders.lua keeps them in step with the histories."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from eigenlink.domain.events import IN_ORDER
from eigenlink.domain.records import Records
from eigenlink.storage.keyspace import Keyspace

_PAGE = 2000
SALE = np.dtype([("item", "<u4"), ("seconds", "<u4"), ("sequence", "<u4")])
_LINE = np.dtype([("sequence", "<u4"), ("rest", "V9")])
_decode = msgspec.msgpack.Decoder(tuple[str, str]).decode


class Orders:
    def __init__(self, keyspace: Keyspace) -> None:
        self._keyspace = keyspace

    def of(self, records: Records) -> list[str | None]:
        """Each record's order, if it has one."""
        orders: list[str | None] = [None] * len(records)
        places = np.flatnonzero(records["flags"] & IN_ORDER)
        for place, order in zip(places, self.at(records["sequence"][places].tolist()), strict=True):
            orders[place] = order
        return orders

    def at(self, sequences: Sequence[int]) -> Iterator[str | None]:
        for start in range(0, len(sequences), _PAGE):
            for stored in self._keyspace.read("HMGET", "orders", *sequences[start : start + _PAGE]):
                yield _decode(stored)[1] if stored else None

    def sales_after(self, sequence: int) -> Records:
        """Buyers' first purchases of items, of the latest ones that came after this point."""
        packed = self._keyspace.read("ZRANGE", "sales", f"({sequence}", "+inf", "BYSCORE")
        return np.frombuffer(b"".join(packed), SALE)

    def pages_until(self, last: int) -> Iterator[tuple[str, list[tuple[bytes, bytes]]]]:
        """Both hashes as of a point in the site's sequence, a page at a time, for a backup.

        A later order must not be in it, or its retry after a restore would be taken for a repeat.
        """
        for page in self._keyspace.scan("orders"):
            yield "orders", [(sequence, value) for sequence, value in page if int(sequence) <= last]
        for page in self._keyspace.scan("order_lines"):
            tables = ((order, np.frombuffer(packed, _LINE)) for order, packed in page)
            kept = ((order, lines[lines["sequence"] <= last].tobytes()) for order, lines in tables)
            yield "order_lines", [(order, packed) for order, packed in kept if packed]
