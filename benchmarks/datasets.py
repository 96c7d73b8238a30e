"""Reading the public data sets from a folder. docs/design/benchmarks.md credits each."""

import csv
import gzip
import json
import random
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eigenlink.library.inputs import Ids
from eigenlink.models.content import Document
from eigenlink.models.events import Ints, Log

EPOCH = 1_500_000_000
VISIT_LENGTH = 6


class DataSet(NamedTuple):
    log: Log  # in the files' order
    documents: list[Document]  # by item; the items that only events name come after these
    first_file: int  # how many of the events the first file holds


def read(folder: Path, *names: str, listed: bool = False) -> DataSet:
    """The events of one or more files, and if `listed`, the catalogue that goes with them."""
    users, items, documents = Ids(), Ids(), []
    if listed:
        pages = items_of(folder, names[0])
        items.add([page["item"] for page in pages], "item")
        documents = [
            Document(page.get("title", ""), page.get("text", ""), page.get("tags", ()))
            for page in pages
        ]
    files = [rows_of(folder, name) for name in names]
    rows = [row for file in files for row in file]
    log = Log(
        users.add([row["user"] for row in rows], "user"),
        items.add([row["item"] for row in rows], "item"),
        np.array([row.get("time", EPOCH) for row in rows], float),
        np.ones(len(rows), np.float32),
        np.array([row.get("rating", "nan") for row in rows], np.float32),
        len(users.ids),
        len(items.ids),
    )
    return DataSet(log, documents, len(files[0]))


def rows_of(folder: Path, name: str) -> list[dict[str, str]]:
    with gzip.open(folder / f"{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def items_of(folder: Path, name: str) -> list[dict[str, Any]]:
    with gzip.open(folder / f"{name}-items.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def as_visits(log: Log) -> Log:
    return replace(log, ratings=np.full(len(log), np.nan, np.float32))


def clocked(log: Log) -> Log:
    """For a set with an order and no times: the events, ten seconds apart."""
    return replace(log, times=EPOCH + 10.0 * np.arange(len(log)))


def drawn(size: int, count: int | None = None) -> Ints:
    """A seeded sample of the positions below `size`; by default all of them, shuffled."""
    return np.array(random.Random(0).sample(range(size), size if count is None else count), np.intp)


def shuffled(log: Log) -> Log:
    return log.take(drawn(len(log)))


def rows_by_user(log: Log) -> list[Ints]:
    """Each user's rows, with the users in order of their first event."""
    order = log.users.argsort(kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(log.users[order])) + 1)
    return sorted(groups, key=lambda rows: rows[0])


def short_visits(log: Log) -> Log:
    """For a set with no order: each user in turn opens a few of their items."""
    log = shuffled(log)
    visits = rows_by_user(log)
    return clocked(log.take(np.concatenate([visits[n][:VISIT_LENGTH] for n in drawn(len(visits))])))
