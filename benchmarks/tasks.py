"""The accuracy tasks: what is fitted on, what arrives afterwards, and what is asked meanwhile."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.datasets import (
    as_visits,
    clocked,
    drawn,
    read,
    rows_by_user,
    short_visits,
    shuffled,
)
from eigenlink.models.content import Document
from eigenlink.models.events import History, Ints, Log

LIVE_TAIL, YOUNG_TAIL = 4000, 3000
OLDEST = {"wikispeedia": 30_000, "citeulike-t": 10_000}  # the young sites' most events
HELD_USERS = 1000
SESSION_QUESTIONS = 20_000


class Question(NamedTuple):
    arrived: int  # how many of the log's events have arrived when it is asked
    history: History
    wanted: History
    user: int = -1  # if the history is a stored user's


class Task(NamedTuple):
    log: Log
    fitted: int  # the first events of the log
    questions: list[Question]
    measures: Sequence[str] = ("NDCG@10",)
    n: int = 10
    documents: Sequence[Document] = ()
    include_seen: bool = False


def live(folder: Path, name: str) -> Task:
    """The end of a log, replayed with no refit."""
    return _replayed(as_visits(read(folder, name).log), LIVE_TAIL)


def young(folder: Path, name: str, events: str) -> Task:
    """A site that has listed its pages and has had this many events."""
    log, documents, _ = read(folder, name, listed=True)
    log = log if np.ptp(log.times) else short_visits(log)
    log = log.take(slice(-int(events) - YOUNG_TAIL, None))
    return _replayed(log, YOUNG_TAIL)._replace(documents=documents)


def sessions(folder: Path, name: str, only_new: str = "") -> Task:
    """The next click after a sample of the test sessions' prefixes."""
    log, _, cut = read(folder, f"{name}-train", f"{name}-test")
    test = log.take(slice(cut, None))
    clicks = [test.items[rows] for rows in rows_by_user(test)]
    prefixes = [each[: end + 1] for each in clicks for end in range(1, len(each))]
    prefixes = [each for each in prefixes if not (only_new and each[-1] in each[:-1])]
    asked = (prefixes[n] for n in drawn(len(prefixes), SESSION_QUESTIONS))
    questions = [Question(cut, History.of(each[:-1]), History.of(each[-1:])) for each in asked]
    train = clocked(log.take(slice(cut)))
    return Task(train, cut, questions, ("MRR@20", "HR@20"), 20, include_seen=not only_new)


def last(folder: Path, name: str, tagged: str = "") -> Task:
    """Each user's last item, of all items. No user's last two are fitted on."""
    log, documents, _ = read(folder, name, listed=bool(tagged))
    users = rows_by_user(log)
    train = clocked(log.take(np.concatenate([rows[:-2] for rows in users])))
    questions = [
        Question(len(train), History.of(log.items[rows[:-1]]), log.history(rows[-1:]))
        for rows in users
    ]
    return Task(train, len(train), questions, documents=documents)


def newcomers(folder: Path, name: str, given: str) -> Task:
    """Users whom the fit never saw show a few visits, and the rest are to be found."""
    train, held = _without_some_users(shuffled(as_visits(read(folder, name).log)), int(given) + 2)
    return _arriving(train, held, int(given))


def msweb(folder: Path, given: str) -> Task:
    """The GivenK protocol of Breese, Heckerman and Kadie (1998). -1 is their AllBut1."""
    log, _, cut = read(folder, "msweb-train", "msweb-test")
    train, test = shuffled(log.take(slice(cut))), shuffled(log.take(slice(cut, None)))
    held = [test.take(rows) for rows in rows_by_user(test) if len(rows) > abs(int(given))]
    return _arriving(train, held, int(given))._replace(measures=("ranked score",), n=50)


def gowalla(folder: Path, users: str = "3000") -> Task:
    """The split of the LightGCN paper."""
    log, _, cut = read(folder, "gowalla-train", "gowalla-test")
    train, test = shuffled(log.take(slice(cut))), log.take(slice(cut, None))
    wanted = rows_by_user(test)
    asked = [wanted[n] for n in drawn(len(wanted), int(users))]
    return Task(train, cut, _of_known_users(train, test, asked), ("NDCG@20",), 20)


def ratings(folder: Path, name: str) -> Task:
    """A random tenth of the ratings is hidden."""
    log = shuffled(read(folder, name).log)
    test, train = log.take(slice(len(log) // 10)), log.take(slice(len(log) // 10, None))
    return Task(train, len(train), _of_known_users(train, test, rows_by_user(test)), ("RMSE",))


def new_raters(folder: Path, name: str, given: int = 10, hidden: int = 20) -> Task:
    """Users whom the fit never saw rate a few items, and more are to be predicted."""
    train, held = _without_some_users(shuffled(read(folder, name).log), given + 5)
    held = [each.take(slice(given + hidden)) for each in held]
    return _arriving(train, held, given)._replace(measures=("RMSE",))


_KINDS: tuple[Callable[..., Task], ...] = (
    *(live, young, sessions, last, newcomers, msweb, gowalla, ratings, new_raters),
)
NAMES = (
    *("young:wikispeedia:0", "young:wikispeedia:3000", "young:wikispeedia:30000"),
    *("young:citeulike-t:0", "young:citeulike-t:10000"),
    *("live:wikispeedia", "live:deskdrop", "live:movietweetings"),
    *("msweb:2", "msweb:-1", "newcomers:citeulike-a:3", "gowalla", "gowalla:29858"),
    *("last:beauty", "last:beauty:tagged", "sessions:diginetica", "sessions:diginetica:new"),
    *("ratings:ml-latest-small", "ratings:movietweetings", "ratings:filmtrust"),
    "new_raters:movietweetings",
)


def load(folder: Path, name: str) -> Task:
    """A name is the task's function and its arguments, joined by colons."""
    kind, *arguments = name.split(":")
    return {each.__name__: each for each in _KINDS}[kind](folder, *arguments)


def _replayed(log: Log, tail: int) -> Task:
    """Ask whenever a known visitor is about to open a page that is new to them."""
    cut, questions = len(log) - tail, []
    for rows in rows_by_user(log):
        for at in range(max(int(rows.searchsorted(cut)), 1), len(rows)):
            if log.items[rows[at]] not in log.items[rows[:at]]:
                before, event = log.history(rows[:at]), log.history(rows[at : at + 1])
                questions.append(Question(int(rows[at]), before, event))
    return Task(log, cut, sorted(questions, key=lambda question: question.arrived))


def _without_some_users(log: Log, least_events: int) -> tuple[Log, list[Log]]:
    users = [rows for rows in rows_by_user(log) if len(rows) >= least_events]
    held = [users[n] for n in drawn(len(users), min(HELD_USERS, len(users) // 5))]
    kept = np.setdiff1d(np.arange(len(log)), np.concatenate(held))
    return log.take(kept), [log.take(rows) for rows in held]


def _arriving(train: Log, users: Sequence[Log], given: int) -> Task:
    """Each of these users in turn sends their first events, and is asked for the others."""
    parts = [train, *(user.take(slice(given)) for user in users)]
    ends = np.cumsum([len(part) for part in parts]).tolist()
    events = History.joined([part.history(slice(None)) for part in parts])
    log = Log(np.concatenate([part.users for part in parts]), *events, train.n_users, train.n_items)
    questions = [
        Question(
            end, user.history(slice(given)), user.history(slice(given, None)), int(user.users[0])
        )
        for end, user in zip(ends[1:], users, strict=True)
    ]
    return Task(log, len(train), questions)


def _of_known_users(train: Log, test: Log, asked: Sequence[Ints]) -> list[Question]:
    known = {int(train.users[rows[0]]): rows for rows in rows_by_user(train)}
    histories = (train.history(known.get(int(test.users[rows[0]]), rows[:0])) for rows in asked)
    pairs = zip(histories, asked, strict=True)
    return [
        Question(len(train), history, test.history(rows), int(test.users[rows[0]]))
        for history, rows in pairs
    ]
