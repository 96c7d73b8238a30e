"""Checked events from a file, which can be cut into smaller batches."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from eigenlink.domain.events import UNDATED, Batch
from eigenlink.domain.records import ROW, Records
from eigenlink.models.events import Bools, Ints


@dataclass
class Events(Batch):
    # An export's `undated` column: 0, or which of its equals an event that was timed on arrival is.
    ordinals: Ints = field(default_factory=lambda: np.zeros(0, np.uint32))

    @property
    def table(self) -> Records:
        return np.frombuffer(self.rows, ROW)

    @property
    def timeless(self) -> Bools:
        """The rows for which the file has no time."""
        rows: Bools = (self.table["flags"] & UNDATED > 0) & (self.ordinals == 0)
        return rows

    def with_table(self, table: Records) -> Self:
        return replace(self, rows=table.tobytes())

    def take(self, chosen: Bools) -> Self:
        """These rows alone, with only the users and items that they name."""
        if chosen.all():
            return self
        table, places = self.table[chosen], np.cumsum(chosen) - 1
        users, table["user"] = np.unique(table["user"], return_inverse=True)
        items, table["item"] = np.unique(table["item"], return_inverse=True)
        return replace(
            self,
            size=len(table),
            rows=table.tobytes(),
            users=[self.users[user] for user in users.tolist()],
            items=[self.items[item] for item in items.tolist()],
            metadata=[r._replace(row=int(places[r.row])) for r in self.metadata if chosen[r.row]],
            orders={int(places[row]): order for row, order in self.orders.items() if chosen[row]},
            ordinals=self.ordinals[chosen],
        )
