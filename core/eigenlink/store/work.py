"""Work that waits. It lives here, and an RQ job only says "look", so a lost job loses nothing."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from eigenlink.errors import EigenlinkError, NotFoundError, RewoundError
from eigenlink.store.space import Space

LEASE_SECONDS = 15


class Progress(msgspec.Struct):
    """The meta hash's counters, from which it follows what is due. Times are in milliseconds."""

    model: str = ""
    counts: str = ""
    sequence: int = 0
    revision: int = 0
    rewrites: int = 0
    events: int = 0
    items: int = 0
    catalogue: int = 0
    feed_end: int = 0
    steps: int = 0
    steps_dropped: int = 0
    counted_steps: int = 0  # how many of them the snapshot of the live counts holds
    refits_asked: int = 0
    refits_done: int = 0
    refit_starts: int = 0  # since one last came to an end
    refit_crashes: int = 0
    # How things stood at the start of the last refit, whatever came of it
    tried_at: int = 0
    tried_millis: int = 0
    tried_sequence: int = 0
    tried_revision: int = 0
    tried_events: int = 0
    tried_catalogue: int = 0
    learned_at: int = 0  # when a refit last learned the blend, and from how many events
    learned_sequence: int = 0
    placed: str = ""  # the model in whose space the active users are placed
    erased_at: int = 0  # the first erasure that Redis's files may still hold
    purging: int = 0
    pruned_at: int = 0

    @property
    def refitting(self) -> bool:
        return self.refits_asked > self.refits_done

    @property
    def feed_has_gap(self) -> bool:
        """Whether the feed has dropped steps that the snapshot lacks."""
        return self.counted_steps < self.steps_dropped


class Work:
    def __init__(self, space: Space) -> None:
        self._space = space

    def progress(self) -> Progress:
        names = Progress.__struct_fields__
        values = zip(names, self._space.meta(*names), strict=True)
        return msgspec.convert({k: v for k, v in values if v}, Progress, strict=False)

    def note(self, **values: str | int) -> None:
        """Sets fields of `Progress`."""
        self._space.set(**values)

    def ask_refit(self) -> int:
        """Gives a ticket: the refit is done once `refits_done` has reached it."""
        return int(self._space.write(("HINCRBY", "meta", "refits_asked", 1)))

    def ask_refit_after(self, ticket: int) -> None:
        """Asks for a refit, unless another scheduler has done so since this ticket."""
        self._space.swap("refits_asked", str(ticket or ""), refits_asked=ticket + 1)

    def begin_purge(self) -> None:
        """An erasure from now on is marked afresh. `purging` stays until a purge has succeeded."""
        self.note(purging=1)
        self._space.read("HDEL", "meta", "erased_at")

    def backlog(self) -> int:
        return int(self._space.read("SCARD", "dirty"))

    def some_waiting(self, count: int) -> list[str]:
        """Users who wait for a fold-in. They stay marked until it is written."""
        return [user.decode() for user in self._space.read("SRANDMEMBER", "dirty", count)]

    def is_leased(self, name: str) -> bool:
        """Redis stores an expiry as a date, so a lease with too long to run has a wrong one."""
        left = int(self._space.read("PTTL", f"lease:{name}"))
        return left > 0 and left <= int(self._space.read("GET", f"lease:{name}") or 0)

    def attend(self, seconds: int) -> None:
        """Promises a recount, so that the feed need not keep every step of a burst."""
        self._space.write(("SET", "lease:attended", 1, "EX", seconds))

    def rest(self, job: str, seconds: int) -> None:
        """Holds back a job that has failed, so that it doesn't spin."""
        Lease(self._space, f"rest:{job}", seconds)

    def is_resting(self, job: str) -> bool:
        return self.is_leased(f"rest:{job}")

    @contextmanager
    def lease(self, name: str, on_lost: Callable[[], None] = lambda: None) -> Iterator["Lease"]:
        """Tries to take a lease, and renews it from a thread until the block ends."""
        lease, done = Lease(self._space, name), threading.Event()

        def renew() -> None:
            while not done.wait(LEASE_SECONDS / 5):
                try:
                    if not lease.hold():
                        return on_lost()
                except (NotFoundError, RewoundError):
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

    def __init__(self, space: Space, name: str, seconds: int = LEASE_SECONDS) -> None:
        self._space, self._name, self._holder = space, name, secrets.token_hex(8)
        self.taken = bool(space.run("lease", name, self._holder, seconds * 1000, "take"))

    def hold(self, seconds: int = LEASE_SECONDS) -> bool:
        """False once anyone else has taken the lease, even if they have given it up since."""
        return bool(self._space.run("lease", self._name, self._holder, seconds * 1000))
