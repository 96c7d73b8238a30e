"""Where items are in a model's tables, so that an item of which it knows nothing takes no room."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlink.models.events import Ints


@dataclass(frozen=True)
class ItemRows:
    items: Ints | None = None  # those that have a row, in order; None if each item has its own

    def of(self, items: Ints) -> Ints:
        """Each item's row. For an item that has none, a number past the last row."""
        return items if self._table is None else self._table.take(items, mode="clip")

    def items_at(self, rows: Ints) -> Ints:
        return rows if self.items is None else self.items[rows]

    @cached_property
    def _table(self) -> Ints | None:
        """By item, its row; or None where the rows have no gaps."""
        if self.items is None or not len(self.items) or self.items[-1] == len(self.items) - 1:
            return None
        table = np.full(self.items[-1] + 2, len(self.items), np.int32)
        table[self.items] = np.arange(len(self.items))
        return table
