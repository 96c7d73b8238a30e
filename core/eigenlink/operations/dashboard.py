"""What API processes share about the dashboard: sent forms, ended sessions and its address.

The marks are leases that nobody gives up, so they expire, need no free memory and are in no backup.
"""

import time
from collections.abc import Callable

from eigenlink.errors import UnavailableError
from eigenlink.replica import SiteReplica
from eigenlink.storage.jobs import Lease

SESSION_SECONDS = 12 * 3600  # no form or session is older, so no mark need be
_ACTION_SECONDS = 60
_WAIT_SECONDS = 10


class DashboardState:
    def __init__(self, site: SiteReplica) -> None:
        self._keyspace, self._jobs = site.store.keyspace, site.store.jobs

    def once(self, form: str, act: Callable[[], object]) -> None:
        """Calls `act`, unless it has succeeded for this form. Waits for a call under way."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while not (turn := Lease(self._keyspace, f"form:{form}", _ACTION_SECONDS)).taken:
            if time.monotonic() > deadline:
                raise UnavailableError("this form is still being carried out: reload in a minute")
            time.sleep(0.02)
        try:
            if not self._is_marked(f"sent:{form}"):
                act()
                self._mark(f"sent:{form}")
        finally:
            turn.hold(0)

    def end_session(self, session: str) -> None:
        self._mark(f"signed-out:{session}")

    def has_ended(self, session: str) -> bool:
        return self._is_marked(f"signed-out:{session}")

    def public_address(self) -> str:
        """Where visitors reach this service, if the owner has said so."""
        return self._keyspace.meta("public_address")[0]

    def set_public_address(self, address: str) -> None:
        self._keyspace.set(public_address=address)

    def _mark(self, name: str) -> None:
        Lease(self._keyspace, name, SESSION_SECONDS)

    def _is_marked(self, name: str) -> bool:
        return self._jobs.has_lease(name)
