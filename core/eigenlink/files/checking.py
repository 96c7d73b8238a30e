"""Put files' rows through the API's own validation. Nothing here needs Redis."""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import msgspec

from eigenlink.errors import InvalidError
from eigenlink.events import Batch, Event, check_events
from eigenlink.files.cells import Cells, Values
from eigenlink.files.jsonlines import SavedSettings
from eigenlink.files.reading import Reader
from eigenlink.files.report import FileError, Report
from eigenlink.ids import origin_of, page_key, site_of
from eigenlink.items import ItemChange
from eigenlink.settings import BUILT_IN_WEIGHTS, Settings, page_matcher

_VISITS = ("view", "pageview", "page_view", "click")  # as other tools call them


class Checker:
    """Checks files for a site, and works out the settings that the site needs for them."""

    def __init__(self, reader: Reader, settings: Settings, is_new: bool = True) -> None:
        self.reader, self.settings, self.is_new = reader, settings, is_new
        self.types = list(BUILT_IN_WEIGHTS)  # a batch's types are positions in this list
        self.reports: list[Report] = []
        # The lowest and the highest rating, each with where it stands.
        self.lowest, self.highest = (math.inf, ""), (-math.inf, "")
        self._change({})

    def check(self, paths: Sequence[Path]) -> Iterator[Batch | list[ItemChange]]:
        """The good rows, a run at a time. Ratings are let through whatever their scale."""
        for path in paths:
            self.reports.append(report := Report(str(path)))
            values = Values(self.reader.options, report)
            try:
                for part in self.reader.read(path, report):
                    if isinstance(part, SavedSettings):
                        self._adopt(part.values, report)
                    elif part.catalogue:
                        yield self._items(values.read(part), report)
                    else:
                        yield self._events(values.read(part), report)
            except InvalidError as error:
                raise FileError(f"{path}: {error}") from error
            except OSError as error:
                raise FileError(f"{error.filename or path}: {error.strerror}") from error

    def key_of(self, item: str) -> str:
        """What all spellings of a checked item share."""
        return page_key(item, self._own_sites)

    def _adopt(self, saved: dict[str, Any], report: Report) -> None:
        weights = Settings().changed(saved).event_weights
        if not self.is_new:
            report.note(
                "this site is in use, so it takes only event types from the file's settings"
            )
            own = {name: weight for name, weight in weights.items() if name not in BUILT_IN_WEIGHTS}
            saved = {"event_weights": own | self.settings.event_weights}
        self._change(saved)

    def _change(self, changes: dict[str, Any]) -> None:
        self.settings = self.settings.changed(changes)
        if base := self.reader.options.base_url:
            origins = [*self.settings.allowed_origins, origin_of(base)]
            self.settings = self.settings.changed({"allowed_origins": origins})
        self._own_sites = frozenset(filter(None, map(site_of, self.settings.allowed_origins)))
        self.types += [name for name in self.settings.event_weights if name not in self.types]

    def _events(self, cells: Cells, report: Report) -> Batch:
        columns = dict(cells.columns)
        if "type" in columns or "seconds" in columns:
            types = columns.get("type", repeat(None))
            columns["type"] = list(map(self._type, types, columns.get("seconds", repeat(None))))
        arguments = (columns.get(name, repeat(None)) for name in Event.__struct_fields__)
        any_scale = msgspec.structs.replace(self.settings, rating_scale=(-1e6, 1e6))
        batch = check_events(list(map(Event, *arguments)), any_scale, self.types)
        ratings = list(columns.get("rating", ()))
        for rejection in batch.rejected:
            report.skip(cells.lines[rejection.index], rejection.error)
            if ratings:
                ratings[rejection.index] = None
        if given := set(ratings) - {None}:
            low, high = (
                (rating, f"{report.file}, line {cells.lines[ratings.index(rating)]}")
                for rating in (min(given), max(given))
            )
            self.lowest = min(self.lowest, low, key=lambda each: each[0])
            self.highest = max(self.highest, high, key=lambda each: each[0])
        report.events += batch.size
        return batch

    def _type(self, name: str | None, seconds: float | None) -> str | None:
        if name is None:
            return None if seconds is None else "dwell"
        if name in self.types:
            return name
        return "visit" if name.lower() in _VISITS else name.lower()

    def _items(self, cells: Cells, report: Report) -> list[ItemChange]:
        # Listing a page overrides exclude_patterns, which only the owner's own list should do.
        is_excluded = page_matcher(self.settings.exclude_patterns if cells.found else ())
        outbound = self.reader.options.links and report.format != "sitemap"
        changes = []
        for line, *row in zip(cells.lines, *cells.columns.values(), strict=True):
            fields = zip(cells.columns, row, strict=True)
            change = ItemChange(**{name: value for name, value in fields if value is not None})
            try:
                item, _ = change.checked()
            except InvalidError as error:
                report.skip(line, str(error))
                continue
            if not outbound and is_excluded(item):
                report.skip(line, "matches the site's exclude_patterns")
            else:
                changes.append(change)
        report.items += len(changes)
        return changes

    def gone_pages(self) -> list[str]:
        """The pages whose latest answer in the logs is 404, 410 or a permanent redirect."""
        return self.reader.gone.urls(self.key_of)
