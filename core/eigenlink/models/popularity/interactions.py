"""First interactions: each user's first event on each item, dislikes aside.

The live counts count only these, so reloading a page never makes it popular.
"""

import numpy as np

from eigenlink.models.events import Bools, Ints, Log
from eigenlink.models.graph import Records
from eigenlink.models.grouping import first_rows, rows_by

DEPTH = 4
# `before` holds the user's preceding items, most recent first, and then -1.
INTERACTION = np.dtype([("item", "<i4"), ("time", "<u4"), ("before", "<i4", (DEPTH,))])
# Either of these may stand in place of the first item of `before`.
VISITOR_ONLY = -2  # it counts a visitor, and adds nothing to popularity or transitions
WITHDRAWN = -3  # it takes a visitor back
# A crawler would wash every trend out, so a user's events past this many are `VISITOR_ONLY`.
CRAWL_EVENTS = 5000


def first_interaction_rows(log: Log) -> Ints:
    pairs, is_dislike = log.pairs(), log.weights < 0
    pairs[is_dislike] = -1
    is_first = np.zeros(len(log), bool)
    is_first[first_rows(pairs)] = True
    return np.flatnonzero(is_first & ~is_dislike)


def is_crawled(log: Log) -> Bools:
    """Marks each user's events past the first `CRAWL_EVENTS`."""
    crawled = np.zeros(len(log), bool)
    for user in np.flatnonzero(np.bincount(log.users) > CRAWL_EVENTS):
        crawled[np.flatnonzero(log.users == user)[CRAWL_EVENTS:]] = True
    return crawled


def first_interactions(log: Log) -> Records:
    """The log's first interactions, in order. A dislike is no part of a user's path."""
    if (log.weights < 0).any():
        log = log.take(log.weights >= 0)
    rows = first_interaction_rows(log)
    # Lay the users' paths end to end, with a run of events on one item as one visit.
    by_user = rows_by(log.users)
    users, items = log.users[by_user], log.items[by_user]
    moved = np.ones(len(log), bool)
    moved[1:] = (users[1:] != users[:-1]) | (items[1:] != items[:-1])
    users, items = users[moved], items[moved]
    visit_of_event = np.empty(len(log), np.int32)
    visit_of_event[by_user] = moved.cumsum() - 1

    del by_user, moved
    found, visits = np.empty(len(rows), INTERACTION), visit_of_event[rows]
    found["item"], found["time"] = log.items[rows], log.times[rows]
    owners = users[visits]
    for back in range(DEPTH):
        visits -= 1
        is_own = (visits >= 0) & (users.take(visits, mode="clip") == owners)
        found["before"][:, back] = np.where(is_own, items.take(visits, mode="clip"), -1)
    return found


def withdrawals(items: Ints) -> Records:
    """Interactions that take one visitor from each of these items."""
    found = np.zeros(len(items), INTERACTION)
    found["item"], found["before"] = items, WITHDRAWN
    return found
