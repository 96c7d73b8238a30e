"""Import files into a site: check all of them first, and only then store.

Checked rows wait in a temporary file. So memory stays flat, a pipe is read once, and a fault on a
file's last line leaves the site as it was.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from eigenlink.domain.items import Entry, ItemChange
from eigenlink.errors import FullError
from eigenlink.importers.batches import Events
from eigenlink.importers.checking import Checker
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.reading import Advance, Reader
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.spool import Spool
from eigenlink.operations.edit_items import delete_item, put_items, withhold_item
from eigenlink.operations.import_undated import new_exported, new_undated
from eigenlink.operations.ingest import record
from eigenlink.operations.placements import store_placement
from eigenlink.operations.settings import change_settings
from eigenlink.replica import SiteReplica

# Redis answers no visitor while it stores a call, and each API process must then count it.
# So on a site that already serves a model, calls are small and take a third of the time at most.
GENTLE_EVENTS, GENTLE_REST = 100, 2


@dataclass
class Outcome:
    """What an import did to the site."""

    new_events: int = 0
    replaced_ratings: int = 0
    repeated_events: int = 0
    items: int = 0
    hidden_pages: int = 0
    settings: dict[str, Any] = field(default_factory=dict)  # those that changed


class Import(ExitStack):
    """One import. Leaving its `with` block frees the temporary files."""

    def __init__(
        self, site: SiteReplica, options: ReadOptions, settings: Mapping[str, Any]
    ) -> None:
        """`settings` are changes to make with the import."""
        super().__init__()
        self._site = site
        site.sync()
        self._checker = Checker(
            Reader(options, site.signer.secret, self._entry_of),
            site.settings,
            settings,
            is_new=not len(site.catalogue),
        )
        self._first, self._last = (Spool[Events | list[ItemChange]](self) for _ in range(2))

    @property
    def reports(self) -> list[FileReport]:
        return self._checker.reports

    def check(self, paths: Sequence[Path], advance: Advance) -> None:
        """Read the files to their end. The site is not touched."""
        for part in self._checker.check(paths, advance):
            if isinstance(part, Events):
                # Undated rows go last, to find in place every dated rating that outranks them.
                for spool, rows in (self._first, ~part.timeless), (self._last, part.timeless):
                    if rows.any():
                        spool.add(part.take(rows))
            elif part:
                self._first.add(part)

    def _entry_of(self, page: str) -> Entry:
        number = self._site.catalogue.number(page)
        return Entry() if number is None else self._site.catalogue.entry(number)

    def check_scale(self) -> None:
        (low, high), checker = self._checker.settings.rating_scale, self._checker
        (lowest, low_at), (highest, high_at) = checker.lowest, checker.highest
        if lowest < low or highest > high:
            rating, place = (highest, high_at) if highest > high else (lowest, low_at)
            if not checker.is_new or lowest == highest:  # the site's own ratings must still fit
                lowest, highest = min(low, lowest), max(high, highest)
            raise FileError(
                f"{place}: rating {rating:g} is outside this site's scale, {low:g} to {high:g}, so "
                "nothing was stored. If the files are right, set the scale with "
                f"--rating-scale {lowest:g} {highest:g}"
            )

    def store(self, advance: Advance) -> Outcome:
        """Store what was checked. `advance` is told of rows."""
        site, outcome = self._site, Outcome()
        self.check_scale()
        old, new = map(msgspec.structs.asdict, (self._checker.before, self._checker.settings))
        outcome.settings = {name: value for name, value in new.items() if value != old[name]}
        change_settings(site, outcome.settings)
        numbers = np.array([site.config.types.index(name) for name in self._checker.types])
        for part in chain(self._first, self._last):
            if isinstance(part, Events):
                table = part.table.copy()
                table["type"] = numbers[table["type"]]
                part.purchase_type = site.config.type_number("purchase")
                part.dislike_types = numbers[part.dislike_types].tolist()
                self._store_events(part.with_table(table), outcome)
                advance(part.size)
            else:
                put_items(site, part)
                outcome.items += len(part)
                advance(len(part))
        self._withhold(outcome)
        for placement in self._checker.placements:
            if placement.name not in site.config.placements:
                store_placement(site, placement)
        site.store.items.change_many(self._checker.sourced)
        with suppress(FullError):
            site.store.stats.count_events()
        return outcome

    def _store_events(self, events: Events, outcome: Outcome) -> None:
        fresh, replaced = events, 0
        if events.timeless.any():
            fresh, replaced = new_undated(self._site, events)
        elif events.ordinals.any():
            fresh = new_exported(self._site, events)
        is_serving = self._site.store.jobs.counters().model
        new = self._record_gently(fresh) if is_serving else record(self._site, fresh).events
        outcome.new_events += new
        outcome.replaced_ratings += replaced
        outcome.repeated_events += events.size - new - replaced

    def _record_gently(self, events: Events) -> int:
        new, calls = 0, np.arange(events.size) // GENTLE_EVENTS
        for call in np.unique(calls):
            batch, began = events.take(calls == call), time.monotonic()
            new += record(self._site, batch).events
            time.sleep(GENTLE_REST * (time.monotonic() - began))
        return new

    def _withhold(self, outcome: Outcome) -> None:
        """Hide the pages that logs show to be gone, and withhold what an exported site did."""
        site = self._site
        site.sync()
        catalogue = site.catalogue
        # Most of what is missing was never there, but only asked for by some scanner.
        known = catalogue.numbers(self._checker.gone_pages()).tolist()
        gone = [
            catalogue.ids[n] for n in known if catalogue.exists(n) and not catalogue.entry(n).hidden
        ]
        outcome.hidden_pages = len(gone)
        for item, reason in (dict.fromkeys(gone, "hidden") | self._checker.withheld).items():
            if reason == "deleted":
                delete_item(site, item)
            else:
                withhold_item(site, item, "hidden" if reason == "hidden" else "unverified")
