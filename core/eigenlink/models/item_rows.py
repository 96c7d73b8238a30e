"""Where items are in a model's tables, so that an item of which it knows nothing takes no room."""

from dataclasses import dataclass

import numpy as np

from eigenlink.models.events import Ints


@dataclass(frozen=True)
class ItemRows:
    items: Ints | None = None  # those that have a row, in order; None if each item has its own

    def of(self, items: Ints) -> Ints:
        """Each item's row. For an item that has none, a number past the last row."""
        if self.items is None or not len(self.items) or self.items[-1] == len(self.items) - 1:
            return items  # the rows have no gaps
        rows = self.items.searchsorted(items)
        return np.where(self.items.take(rows, mode="clip") == items, rows, len(self.items))

    def items_at(self, rows: Ints) -> Ints:
        return rows if self.items is None else self.items[rows]
