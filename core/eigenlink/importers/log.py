"""Files as a model's `Log`, with no site and no Redis."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenlink.catalogue.index import Catalogue
from eigenlink.domain.config import Config
from eigenlink.domain.events import RATING
from eigenlink.domain.keys import Keys
from eigenlink.domain.records import RECORD, Records, millis_of
from eigenlink.domain.settings import Settings
from eigenlink.importers.batches import Events
from eigenlink.importers.checking import Checker
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.reading import Advance, Reader
from eigenlink.importers.report import FileError, FileReport
from eigenlink.models.events import Ints, Log
from eigenlink.replica.decoding import HistoryDecoder


class FileLog(NamedTuple):
    log: Log
    user_ids: list[str]
    item_ids: list[str]
    catalogue: Catalogue  # as a site would have it after an import


def read_log(
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    reports: list[FileReport] | None = None,
    advance: Advance = lambda size: None,
) -> FileLog:
    """The events that importing these files would store, with ratings on any scale.

    Where no row has a time, `log.times` is all 0 and the rows keep their order. Undated rows among
    dated ones come first. Each file's account of what was skipped is added to `reports`.
    """
    checker = Checker(Reader(options or ReadOptions(), b""), Settings())
    users: dict[str, int] = {}
    items: dict[str, int] = {}
    spellings: dict[str, str] = {}
    runs = []
    for events in checker.check([Path(path) for path in paths], advance):
        if isinstance(events, Events) and events.size:
            rows = events.table.copy()
            named = [spellings.setdefault(checker.key_of(item), item) for item in events.items]
            rows["item"] = np.array([items.setdefault(i, len(items)) for i in named])[rows["item"]]
            rows["seconds"][events.timeless] = rows["millis"][events.timeless] = 0
            positions = np.array([users.setdefault(user, len(users)) for user in events.users])
            runs.append((positions[rows["user"]].astype(np.int32), rows, events.ordinals))
    if reports is not None:
        reports += checker.reports
    if not runs:
        causes = [each.cause for report in checker.reports for each in report.skipped.values()]
        raise FileError(": ".join(["no events were found", *causes[:1]]))

    owners, records = _once_each(*map(np.concatenate, zip(*runs, strict=True)))
    config = Config(Keys("", ""), checker.settings, tuple(checker.types))
    numbers, times, weights, ratings = HistoryDecoder(config, Catalogue(Settings())).history(
        records
    )
    if times.any():
        times[times == 0] = times[times > 0].min()
    log = Log(owners, numbers.astype(np.int32), times, weights, ratings, len(users), len(items))
    catalogue = Catalogue(checker.settings)
    catalogue.update(list(items), [], 0)
    return FileLog(log, list(users), list(items), catalogue)


def _once_each(owners: Ints, rows: Records, ordinals: Ints) -> tuple[Ints, Records]:
    """The rows in order of time, less repeats. Of undated ratings of one item, the last stands."""
    millis = millis_of(rows)
    value = np.where((millis == 0) & (rows["type"] == RATING), 0, rows["value"])
    keys = [ordinals, millis, value, rows["type"], rows["item"], owners]
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.r_[True, np.any([np.diff(key[order]) != 0 for key in keys], 0)])
    first, last = order[starts], order[np.r_[starts[1:], len(order)] - 1]
    rows["value"][first] = rows["value"][last]
    kept = first[np.lexsort((first, millis[first]))]
    records = np.zeros(len(kept), RECORD)
    for name in ("item", "seconds", "millis", "value", "type"):
        records[name] = rows[name][kept]
    return owners[kept], records
