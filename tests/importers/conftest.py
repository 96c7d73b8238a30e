import gzip
from dataclasses import dataclass

import msgspec
import numpy as np
import pytest

from eigenlink.domain.events import UNDATED, Batch
from eigenlink.domain.records import ROW, millis_of
from eigenlink.domain.settings import Settings
from eigenlink.importers import ReadOptions
from eigenlink.importers.checking import Checker
from eigenlink.importers.reading import Reader


@dataclass
class Reading:
    events: list  # (user, item, type, value, Unix seconds or None)
    items: list
    checker: Checker
    orders: list  # of each event
    titles: list  # that events bring

    @property
    def by_id(self):
        return {row["item"]: row for row in self.items}

    @property
    def skipped(self):
        return {s.cause: s.lines for r in self.checker.reports for s in r.skipped.values()}

    @property
    def notes(self):
        return " ".join(note for report in self.checker.reports for note in report.notes)


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, gzipped where its name says so."""

    def write(content, name="events.csv"):
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


@pytest.fixture
def read():
    """What importing these files would store."""

    def read(*paths, secret=b"secret", weights=(), **options):
        settings = Settings().changed({"event_weights": dict(weights)})
        checker = Checker(Reader(ReadOptions(**options), secret), settings)
        events, items, orders, titles = [], [], [], []
        for part in checker.check(paths, lambda size: None):
            if not isinstance(part, Batch):
                items += msgspec.to_builtins(part)
                continue
            orders += map(part.orders.get, range(part.size))
            titles += [page.title for page in part.metadata]
            rows = np.frombuffer(part.rows, ROW)
            for row, millis in zip(rows, millis_of(rows).tolist(), strict=True):
                names = part.users[row["user"]], part.items[row["item"]], checker.types[row["type"]]
                time = None if row["flags"] & UNDATED else millis / 1000
                events.append((*names, float(row["value"]), time))
        return Reading(events, items, checker, orders, titles)

    return read
