"""Files as a model's `Log`, with no site and no Redis."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenlink.events import RATING, UNDATED, Batch
from eigenlink.files.checking import Checker
from eigenlink.files.options import ReadOptions
from eigenlink.files.reading import Advance, Reader
from eigenlink.files.report import FileError, Report
from eigenlink.models.events import Log
from eigenlink.settings import BUILT_IN_WEIGHTS, Settings
from eigenlink.store.records import ROW, millis_of


class FileLog(NamedTuple):
    log: Log
    user_ids: list[str]
    item_ids: list[str]


def read_log(
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    reports: list[Report] | None = None,
    advance: Advance = lambda size: None,
) -> FileLog:
    """The events that importing these files would store, with ratings on any scale.

    Where no row has a time, `log.times` is all 0 and the rows keep their order. Undated rows among
    dated ones come first. Each file's account of what was skipped is added to `reports`.
    """
    checker = Checker(Reader(options or ReadOptions(), b"", advance), Settings())
    users: dict[str, int] = {}
    items: dict[str, int] = {}
    spellings: dict[str, str] = {}
    user_runs, runs = [], [np.empty(0, ROW)]
    for batch in checker.check([Path(path) for path in paths]):
        if isinstance(batch, Batch) and batch.size:
            rows = np.frombuffer(batch.rows, ROW).copy()
            named = [spellings.setdefault(checker.key_of(item), item) for item in batch.items]
            rows["item"] = np.array([items.setdefault(i, len(items)) for i in named])[rows["item"]]
            positions = np.array([users.setdefault(user, len(users)) for user in batch.users])
            user_runs.append(positions[rows["user"]])
            runs.append(rows)
    if reports is not None:
        reports += checker.reports
    if not user_runs:
        causes = [each.cause for report in checker.reports for each in report.skipped.values()]
        raise FileError(": ".join(["no events were found", *causes[:1]]))

    who, rows = np.concatenate(user_runs), np.concatenate(runs)
    undated = rows["flags"] & UNDATED > 0
    millis = np.where(undated, 0, millis_of(rows))
    # A repeated row counts once, and of a user's undated ratings of an item, the last.
    value = np.where(undated, 0, rows["value"])
    keys = [millis, value, rows["type"], rows["item"], who]
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.r_[True, np.any([np.diff(key[order]) != 0 for key in keys], 0)])
    first, last = order[starts], order[np.r_[starts[1:], len(order)] - 1]
    rows["value"][first] = rows["value"][last]
    kept = first[np.lexsort((first, millis[first]))]

    rows, times = rows[kept], millis[kept] / 1000
    if times.any():
        times[times == 0] = times[times > 0].min()
    by_name = BUILT_IN_WEIGHTS | checker.settings.event_weights
    weights = np.array([by_name.get(name, 0) for name in checker.types], np.float32)[rows["type"]]
    ratings = np.where(rows["type"] == RATING, rows["value"], np.float32("nan"))
    columns = who[kept].astype(np.int32), rows["item"].astype(np.int32), times, weights, ratings
    return FileLog(Log(*columns, len(users), len(items)), list(users), list(items))
