"""The store beside a plain list of events, under ingest, merge, erase and refit."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from eigenlink.storage.tallies import TALLY

T = 1_700_000_000
USERS, ITEMS = ["ann", "bo", "cy"], ["a", "b", "c", "d"]
users, items = st.sampled_from(USERS), st.sampled_from(ITEMS)
rows = st.fixed_dictionaries(
    {"user": users, "item": items},
    optional={
        "rating": st.integers(1, 2),
        "time": st.integers(T, T + 3),
        "id": st.sampled_from(["x", "y", "z"]),
    },
)


class Held(NamedTuple):
    user: str
    item: str
    rating: int | None
    time: int | None


class Machine(RuleBasedStateMachine):
    def __init__(self, api):
        super().__init__()
        self.api, self.held, self.ids = api, [], set()

    def hold(self, event):
        if event.time is None or event not in self.held:
            self.held.append(event)

    @rule(batch=st.lists(rows, min_size=1, max_size=6))
    def ingest(self, batch):
        self.api.record(batch)
        for row in batch:
            if row.get("id") not in self.ids:
                self.ids |= {row["id"]} if "id" in row else set()
                self.hold(Held(row["user"], row["item"], row.get("rating"), row.get("time")))

    @rule(user=users, item=items, start=st.sampled_from([-200, 0, 100]))
    def ingest_enough_to_seal(self, user, item, start):
        self.ingest([{"user": user, "item": item, "time": T + start + n} for n in range(280)])

    @rule(source=users, into=users)
    def merge(self, source, into):
        if source != into:
            self.api.call("POST", "/v1/users/merge", {"from": source, "into": into})
            theirs = {event for event in self.held if event.user == into and event.time}
            moved = ((e, e._replace(user=into) if e.user == source else e) for e in self.held)
            self.held = [new for old, new in moved if old.user != source or new not in theirs]

    @rule(user=users)
    def erase(self, user):
        self.api.call("DELETE", "/v1/users", user=user)
        self.held = [event for event in self.held if event.user != user]

    @rule(user=users, item=items)
    def take_back_ratings(self, user, item):
        self.api.call("DELETE", "/v1/events", user=user, item=item, type="rating")
        self.held = [e for e in self.held if (e.user, e.item) != (user, item) or not e.rating]

    @rule(job=st.sampled_from(["refit", "recount", "fold_in"]))
    def work(self, job):
        getattr(self.api, job)()

    @invariant()
    def agrees(self):
        status, owners = self.api.status(), {event.user for event in self.held}
        assert (status["events"], status["users"]) == (len(self.held), len(owners))
        assert status["backlog"] <= len(owners)
        visitors = Counter(item for _, item in {(e.user, e.item) for e in self.held})
        known = self.api.get("/v1/items")["items"]
        assert {item["item"]: item["visitors"] for item in known} == visitors
        site, events = self.api.site, Counter(event.item for event in self.held)
        tallies = np.frombuffer(site.store.keyspace.read("GET", "tallies") or b"", TALLY).tolist()
        tallied = {id: tally for id, tally in zip(site.catalogue.ids, tallies, strict=False) if id}
        assert tallied == {item: (visitors[item], events[item]) for item in events}
        for user in USERS:
            mine = sorted((e for e in self.held if e.user == user), key=lambda e: e.time or 2 * T)
            stored = [(e["item"], e["rating"]) for e in self.api.events_of(user)]
            assert stored == [(event.item, event.rating) for event in mine]
            assert set(self.api.links(user=user)) == set(visitors) - {e.item for e in mine}


def test_the_store_agrees_with_a_plain_model(new_site):
    run_state_machine_as_test(
        lambda: Machine(new_site()), settings=settings(max_examples=12, stateful_step_count=15)
    )
