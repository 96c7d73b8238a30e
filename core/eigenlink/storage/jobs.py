"""The state of a site's background work. It is kept here, so a lost RQ job loses nothing."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import msgspec
from msgspec import field

from eigenlink.errors import EigenlinkError, NotFoundError, RewoundError
from eigenlink.storage.keyspace import Keyspace

LEASE_SECONDS = 15


# These are groups of fields in the site's meta hash. Their times are in milliseconds.
class Counters(msgspec.Struct):
    """What the scripts keep as data arrives, and the names of the model and counts in use."""

    model: str = ""
    counts: str = ""
    sequence: int = 0  # how many events have ever arrived
    revision: int = 0  # rises with every change to a history
    rewrites: int = 0
    events: int = 0
    items: int = 0
    forgotten: int = 0  # of those items
    catalogue: int = 0  # its revision
    stream_end: int = field(default=0, name="feed_end")
    interactions: int = field(default=0, name="steps")
    dropped_interactions: int = field(default=0, name="steps_dropped")
    frozen_interactions: int = field(default=0, name="counted_steps")

    @property
    def stream_has_gap(self) -> bool:
        """Whether the stream has dropped interactions that the frozen counts lack."""
        return self.frozen_interactions < self.dropped_interactions


class RefitQueue(msgspec.Struct):
    asked: int = field(default=0, name="refits_asked")
    done: int = field(default=0, name="refits_done")
    starts: int = field(default=0, name="refit_starts")  # since one last came to an end
    crashes: int = field(default=0, name="refit_crashes")

    @property
    def is_pending(self) -> bool:
        return self.asked > self.done


class LastRefit(msgspec.Struct, rename=lambda name: f"tried_{name}"):
    """When the last refit ended, whatever came of it, and the counters at its start."""

    at: int = 0
    millis: int = 0
    sequence: int = 0
    revision: int = 0
    events: int = 0
    catalogue: int = 0
    model_version: str = ""


class LastTraining(msgspec.Struct, rename=lambda name: f"learned_{name}"):
    """When a refit last trained the ranker's MLP, and the sequence at that time."""

    at: int = 0
    sequence: int = 0


class Upkeep(msgspec.Struct):
    indexed_model: str = field(default="", name="placed")  # the active users are embedded by it
    erased_at: int = 0  # the first erasure that Redis's files may still hold
    purging: int = 0
    pruned_at: int = 0


class JobState(NamedTuple):
    counters: Counters
    refits: RefitQueue
    last_refit: LastRefit
    last_training: LastTraining
    upkeep: Upkeep


_GROUPS = Counters, RefitQueue, LastRefit, LastTraining, Upkeep
_FIELDS = [name for group in _GROUPS for name in group.__struct_encode_fields__]


class Jobs:
    def __init__(self, keyspace: Keyspace) -> None:
        self._keyspace = keyspace

    def state(self) -> JobState:
        values = zip(_FIELDS, self._keyspace.meta(*_FIELDS), strict=True)
        stored = {name: value for name, value in values if value}
        return JobState._make(msgspec.convert(stored, group, strict=False) for group in _GROUPS)

    def counters(self) -> Counters:
        return self.state().counters

    def ask_refit(self) -> int:
        """Gives a ticket: the refit is done once `RefitQueue.done` has reached it."""
        return int(self._keyspace.write(("HINCRBY", "meta", "refits_asked", 1)))

    def ask_refit_after(self, ticket: int) -> None:
        """Asks for a refit, unless another scheduler has done so since this ticket."""
        self._keyspace.swap("refits_asked", str(ticket or ""), refits_asked=ticket + 1)

    def count_refit_attempts(self, starts: int, crashes: int) -> None:
        self._keyspace.set(refit_starts=starts, refit_crashes=crashes)

    def finish_refit(self, ticket: int, last: LastRefit) -> None:
        fields = msgspec.to_builtins(last)
        self._keyspace.set(refits_done=ticket, refit_starts=0, refit_crashes=0, **fields)

    def finish_training(self, last: LastTraining) -> None:
        self._keyspace.set(**msgspec.to_builtins(last))

    def mark_model_stale(self) -> None:
        """Makes the next hourly refit find a change."""
        self._keyspace.set(tried_revision=0)

    def use_counts(self, name: str, interactions: int) -> None:
        self._keyspace.set(counts=name, counted_steps=interactions)

    def discard_counts(self, name: str) -> None:
        self._keyspace.swap("counts", name, counts="", counted_steps=0)

    def request_recount(self) -> None:
        self._keyspace.set(counted_steps=-1)

    def mark_indexed(self, model: str) -> None:
        self._keyspace.set(placed=model)

    def mark_pruned(self, at: int) -> None:
        self._keyspace.set(pruned_at=at)

    def begin_purge(self) -> None:
        """An erasure from now on is marked afresh. `purging` stays until a purge has succeeded."""
        self._keyspace.set(purging=1)
        self._keyspace.read("HDEL", "meta", "erased_at")

    def finish_purge(self) -> None:
        self._keyspace.set(purging=0)

    def backlog(self) -> int:
        return int(self._keyspace.read("SCARD", "dirty"))

    def some_waiting(self, count: int) -> list[str]:
        """Users who wait for a fold-in. They stay marked until it is written."""
        return [user.decode() for user in self._keyspace.read("SRANDMEMBER", "dirty", count)]

    def has_lease(self, name: str) -> bool:
        return bool(self._keyspace.read("EXISTS", f"lease:{name}"))

    def is_leased(self, name: str) -> bool:
        """Redis stores an expiry as a date, so a lease with too long to run has a wrong one."""
        left = int(self._keyspace.read("PTTL", f"lease:{name}"))
        return left > 0 and left <= int(self._keyspace.read("GET", f"lease:{name}") or 0)

    def promise_recount(self, seconds: int) -> None:
        """While this holds, the stream need not keep every interaction of a burst."""
        self._keyspace.write(("SET", "lease:attended", 1, "EX", seconds))

    def rest(self, job: str, seconds: int) -> None:
        """Holds back a job that has failed, so that it doesn't spin."""
        Lease(self._keyspace, f"rest:{job}", seconds)

    def is_resting(self, job: str) -> bool:
        return self.is_leased(f"rest:{job}")

    @contextmanager
    def lease(self, name: str, on_lost: Callable[[], None] = lambda: None) -> Iterator[Lease]:
        """Tries to take a lease, and renews it from a thread until the block ends."""
        lease, done = Lease(self._keyspace, name), threading.Event()

        def renew() -> None:
            while not done.wait(LEASE_SECONDS / 5):
                try:
                    if not lease.hold():
                        return on_lost()
                except NotFoundError, RewoundError:
                    return on_lost()
                except EigenlinkError:
                    continue
            return None

        renewer = threading.Thread(target=renew, daemon=True)
        if lease.taken:
            renewer.start()
        try:
            yield lease
        finally:
            done.set()
            if lease.taken:
                renewer.join()
                with suppress(EigenlinkError):  # then it runs out by itself
                    lease.hold(0)


class Lease:
    """The sole right to do one kind of work for a site. A holder that dies loses it in seconds."""

    def __init__(self, keyspace: Keyspace, name: str, seconds: int = LEASE_SECONDS) -> None:
        self._keyspace, self._name, self._holder = keyspace, name, secrets.token_hex(8)
        self.taken = bool(keyspace.run("lease", name, self._holder, seconds * 1000, "take"))

    def hold(self, seconds: int = LEASE_SECONDS) -> bool:
        """False once anyone else has taken the lease, even if they have given it up since."""
        return bool(self._keyspace.run("lease", self._name, self._holder, seconds * 1000))
