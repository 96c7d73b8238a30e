"""First interactions: each user's first event on each item, dislikes aside.

The live counts count only these, so reloading a page never makes it popular.
"""

import numpy as np

from eigenlink.models.events import Ints, Log
from eigenlink.models.graph import Records

DEPTH = 4
# `before` holds the user's preceding items, most recent first, and then -1.
INTERACTION = np.dtype([("item", "<i4"), ("time", "<u4"), ("before", "<i4", (DEPTH,))])
# Either of these may stand in place of the first item of `before`.
VISITOR_ONLY = -2  # it counts a visitor, and adds nothing to popularity or transitions
WITHDRAWN = -3  # it takes a visitor back
# A crawler would wash every trend out, so a user's events past this many are `VISITOR_ONLY`.
CRAWL_EVENTS = 5000


def first_interaction_rows(log: Log) -> Ints:
    visits = np.flatnonzero(log.weights >= 0)
    return np.sort(visits[np.unique(log.pairs()[visits], return_index=True)[1]])


def first_interactions(log: Log) -> Records:
    """The log's first interactions, in order. A dislike is no part of a user's path."""
    if (log.weights < 0).any():
        log = log.take(log.weights >= 0)
    # Lay the users' paths end to end, with a run of events on one item as one visit.
    by_user = log.users.argsort(kind="stable")
    users, items = log.users[by_user], log.items[by_user]
    moved = np.ones(len(log), bool)
    moved[1:] = (users[1:] != users[:-1]) | (items[1:] != items[:-1])
    users, items = users[moved], items[moved]
    visit_of_event = np.empty(len(log), np.int32)
    visit_of_event[by_user] = moved.cumsum() - 1

    rows = first_interaction_rows(log)
    found, visits = np.empty(len(rows), INTERACTION), visit_of_event[rows]
    found["item"], found["time"] = log.items[rows], log.times[rows]
    earlier_visits = (np.arange(len(users)) - users.searchsorted(users))[visits]
    for back in range(DEPTH):
        earlier = items.take(visits - back - 1, mode="clip")
        found["before"][:, back] = np.where(earlier_visits > back, earlier, -1)
    return found


def withdrawals(items: Ints) -> Records:
    """Interactions that take one visitor from each of these items."""
    found = np.zeros(len(items), INTERACTION)
    found["item"], found["before"] = items, WITHDRAWN
    return found
