"""Put files' rows through the API's own validation. Nothing here needs Redis."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from eigenlink.domain.events import RATING, UNDATED, Event, check_events
from eigenlink.domain.ids import item_id, origin_of, page_key, sites_of
from eigenlink.domain.items import ItemChange
from eigenlink.domain.patterns import PagePatterns
from eigenlink.domain.placements import Placement
from eigenlink.domain.settings import BUILT_IN_WEIGHTS, Settings
from eigenlink.errors import InvalidError
from eigenlink.importers.batches import Events
from eigenlink.importers.cells import Cells, Values
from eigenlink.importers.event_types import with_types
from eigenlink.importers.jsonlines import PLACEMENT, SETTINGS, WITHHELD, Saved
from eigenlink.importers.reading import Advance, Reader
from eigenlink.importers.report import FileError, FileReport
from eigenlink.models.events import Ints


class _Withheld(msgspec.Struct):
    item: str
    reason: Literal["deleted", "hidden", "unconfirmed"]


class _Sourced(msgspec.Struct):
    item: str
    source: str
    edited: list[str]


class Checker:
    """Checks files for a site, and works out the settings that the site needs for them."""

    def __init__(
        self,
        reader: Reader,
        settings: Settings,
        changes: Mapping[str, Any] | None = None,
        is_new: bool = True,
    ) -> None:
        """`changes` are the owner's, and outrank the settings that an export brings."""
        self.reader, self.changes, self.is_new = reader, changes or {}, is_new
        self.before = self.settings = settings
        self.withheld: dict[str, str] = {}  # an export's items, each with the reason
        self.sourced: dict[str, dict[str, Any]] = {}  # an export's items that sources keep current
        self.placements: list[Placement] = []  # an export's
        self.types = list(BUILT_IN_WEIGHTS)  # a batch's types are positions in this list
        self.reports: list[FileReport] = []
        # The lowest and the highest rating, each with where it stands.
        self.lowest, self.highest = (math.inf, ""), (-math.inf, "")
        self._change({})

    def check(self, paths: Sequence[Path], advance: Advance) -> Iterator[Events | list[ItemChange]]:
        """The good rows, a run at a time. Ratings are let through whatever their scale."""
        with self.reader.logs.reading() as logs:
            for path in paths:
                self.reports.append(FileReport(str(path)))
                try:
                    yield from self._file(path, advance)
                except InvalidError as error:
                    raise FileError(f"{self.reports[-1].file}: {error}") from error
                except OSError as error:
                    raise FileError(f"{error.filename or path}: {error.strerror}") from error
            for report, visits in logs.doubtful_visits(self.key_of):
                yield self._events(visits, report)

    def _file(self, path: Path, advance: Advance) -> Iterator[Events | list[ItemChange]]:
        options, report = self.reader.options, self.reports[-1]
        values = Values(options, report)
        for part in self.reader.read(path, report, advance):
            if isinstance(part, FileReport):
                if not report.format:  # an archive has nothing to report beside its members
                    self.reports.pop()
                self.reports.append(report := part)
                values = Values(options, report)
            elif isinstance(part, Saved):
                self._adopt(part, report)
            elif part.catalogue:
                yield self._items(values.read(part), report)
            else:
                typed = with_types(part, self.types, options.event_type, report)
                yield self._events(values.read(typed), report)

    def key_of(self, item: str) -> str:
        """What all spellings of a checked item share."""
        return page_key(item, self._own_sites)

    def _adopt(self, saved: Saved, report: FileReport) -> None:
        """Take over an export's withheld items, and its settings unless the site has its own."""
        if not self.is_new:
            report.note("this site is in use, so it keeps its own settings and gains only types")
        if saved.section != SETTINGS:
            try:
                self._adopt_line(saved)
            except ValueError as error:
                report.skip(saved.line, str(error))
        elif self.is_new:
            self._change(saved.values)
        else:
            weights = Settings().changed(saved.values).event_weights
            own = {name: weight for name, weight in weights.items() if name not in BUILT_IN_WEIGHTS}
            self._change({"event_weights": own | self.settings.event_weights})

    def _adopt_line(self, saved: Saved) -> None:
        if saved.section == WITHHELD:
            withheld = msgspec.convert(saved.values, _Withheld)
            self.withheld[item_id(withheld.item)] = withheld.reason
        elif saved.section == PLACEMENT:
            (placement := msgspec.convert(saved.values, Placement)).check()
            self.placements.append(placement)
        elif self.is_new:  # otherwise the sources are not taken over, and the item is the owner's
            row = msgspec.convert(saved.values, _Sourced)
            self.sourced[item_id(row.item)] = {"source": row.source, "edited": row.edited or None}

    def _change(self, changes: dict[str, Any]) -> None:
        settings = self.settings.changed(changes)
        weights = settings.event_weights | self.changes.get("event_weights", {})
        self.settings = settings.changed({**self.changes, "event_weights": weights})
        if base := self.reader.options.base_url:
            origins = [*self.settings.allowed_origins, origin_of(base)]
            self.settings = self.settings.changed({"allowed_origins": origins})
        self._own_sites = sites_of(self.settings.allowed_origins)
        self.types += [name for name in self.settings.event_weights if name not in self.types]

    def _events(self, cells: Cells, report: FileReport) -> Events:
        columns = cells.columns
        arguments = (columns.get(name, repeat(None)) for name in Event.__struct_fields__)
        any_scale = msgspec.structs.replace(self.settings, rating_scale=(-1e6, 1e6))
        batch = check_events(list(map(Event, *arguments, strict=False)), any_scale, self.types)
        good = np.ones(len(cells.lines), bool)
        for rejection in batch.rejected:
            report.skip(cells.lines[rejection.index], rejection.error)
            good[rejection.index] = False
        report.events += batch.size
        events = Events(**vars(batch), ordinals=np.zeros(batch.size, np.uint32))
        self._note_ratings(events, cells, np.flatnonzero(good), report)
        if "undated" not in columns:
            return events
        table = events.table.copy()
        ordinals = np.array([ordinal or 0 for ordinal in columns["undated"]], np.uint32)[good]
        events.ordinals = np.where(table["flags"] & UNDATED, 0, ordinals)
        table["flags"][events.ordinals > 0] = UNDATED
        return events.with_table(table)

    def _note_ratings(self, events: Events, cells: Cells, rows: Ints, report: FileReport) -> None:
        rated = events.table["type"] == RATING
        if rated.any():
            rows, values = rows[rated], events.table["value"][rated]
            low, high = (
                (cells.columns["rating"][row], f"{report.file}, line {cells.lines[row]}")
                for row in rows[[values.argmin(), values.argmax()]]
            )
            self.lowest = low if low[0] < self.lowest[0] else self.lowest
            self.highest = high if high[0] > self.highest[0] else self.highest

    def _items(self, cells: Cells, report: FileReport) -> list[ItemChange]:
        # Listing a page overrides exclude_patterns, which only the owner's own list should do.
        patterns = self.settings.exclude_patterns if cells.found else ()
        is_excluded = PagePatterns(patterns, self.settings.allowed_origins).covers
        outbound = self.reader.options.links and report.format != "sitemap"
        changes = []
        for line, *row in zip(cells.lines, *cells.columns.values(), strict=True):
            fields = zip(cells.columns, row, strict=True)
            change = ItemChange(**{name: value for name, value in fields if value is not None})
            try:
                item, checked = change.checked()
            except InvalidError as error:
                report.skip(line, str(error))
                continue
            if not outbound and is_excluded(checked.get("url") or item):
                report.skip(line, "matches the site's exclude_patterns")
            else:
                changes.append(change)
                self.reader.logs.vouch_for(checked.get("url") or item)
        report.items += len(changes)
        return changes

    def gone_pages(self) -> list[str]:
        """The pages whose latest answer in the logs is 404, 410 or a permanent redirect."""
        return self.reader.logs.gone.urls(self.key_of)
