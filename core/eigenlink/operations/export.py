"""Write a site as a file that `import` reads back the same."""

import csv
import gzip
import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from eigenlink.domain.events import DWELL, RATING, UNDATED
from eigenlink.domain.items import Entry
from eigenlink.domain.records import RECORD, Records, millis_of, replay_order
from eigenlink.domain.settings import BUILT_IN_WEIGHTS
from eigenlink.domain.times import as_seconds
from eigenlink.importers.formulas import guard
from eigenlink.importers.jsonlines import CATALOGUE, PLACEMENT, SETTINGS, SOURCED, WITHHELD
from eigenlink.importers.reading import Advance
from eigenlink.importers.report import FileError
from eigenlink.importers.runs import CHUNK
from eigenlink.models.events import Ints
from eigenlink.operations.confirm import Confirmations
from eigenlink.replica import SiteReplica
from eigenlink.replica.content import read_texts_and_links

SEPARATORS = {".csv": ",", ".tsv": "\t"}
# The others follow from the settings. What the sources rule out is withheld until they are read.
_EXPORTED_REASONS = {"deleted": "deleted", "hidden": "hidden"} | dict.fromkeys(
    ("unconfirmed", "gone", "not_in_sources"), "unconfirmed"
)


class _Row(msgspec.Struct, omit_defaults=True, gc=False):
    user: str
    item: str
    type: str
    rating: float | None = None
    seconds: float | None = None
    time: float | None = None
    undated: int | None = None
    title: str | None = None
    published: float | None = None
    value: float | None = None
    order: str | None = None


def separator_of(path: Path) -> str | None:
    """For a table; None for JSON Lines."""
    return SEPARATORS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def export_site(site: SiteReplica, path: Path, advance: Advance) -> int:
    """Gives the number of events. A table holds only those; JSON Lines holds the whole site."""
    try:
        with _created(path) as file:
            events = _SiteEvents(site)
            if separator := separator_of(path):
                _write_table(file, separator, events.rows(guard, advance))
            else:
                encoder = msgspec.json.Encoder()
                file.writelines(encoder.encode_lines([line]) for line in _site_lines(site))
                file.writelines(map(encoder.encode_lines, events.rows(str, advance)))
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    return len(events.order)


def custom_weights(site: SiteReplica) -> dict[str, float]:
    """The site's event weights, with any type that is set no more: it counts as a visit."""
    own = [name for name in site.config.types if name not in BUILT_IN_WEIGHTS]
    return dict.fromkeys(own, 1.0) | site.settings.event_weights


class _SiteEvents:
    """Every event that had arrived when this was made, in order of time and then of arrival."""

    def __init__(self, site: SiteReplica) -> None:
        self.site, self.users = site, list[str]()
        last, sizes, packed = site.store.jobs.counters().sequence, [], bytearray()
        for user, stored in site.store.histories.scan():
            self.users.append(user)
            sizes.append(len(stored) // RECORD.itemsize)
            packed += stored
        site.sync()
        self.records = np.frombuffer(packed, RECORD)
        self.records["item"] = site.catalogue.merged(self.records["item"])
        self.owners = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        order = replay_order(self.records)
        # An item that was forgotten during the scan takes its events with it.
        has_id = np.array(list(map(bool, site.catalogue.ids)), bool)[self.records["item"]]
        self.order = order[(has_id & (self.records["sequence"] <= last))[order]]

    def rows(self, text: Callable[[str], str], advance: Advance) -> Iterator[list[_Row]]:
        """The events, a run at a time, with `text` applied to all that came from outside."""
        catalogue, types = self.site.catalogue, self.site.config.types
        users, items = list(map(text, self.users)), list(map(text, catalogue.ids))
        told = np.zeros(len(items), bool)
        equals, voters = _Equals(), self._title_voters()
        for start in range(0, len(self.order), CHUNK):
            places = self.order[start : start + CHUNK]
            records, owners = self.records[places], self.owners[places]
            rows = list(
                map(
                    _Row,
                    map(users.__getitem__, owners.tolist()),
                    map(items.__getitem__, records["item"].tolist()),
                    map(types.__getitem__, records["type"].tolist()),
                    _values(records, RATING),
                    _values(records, DWELL),
                    map(as_seconds, millis_of(records).tolist()),
                    equals.ordinals(owners, records),
                    strict=True,
                )
            )
            self._add_purchases(rows, records, text)
            # What a page said of itself goes with its first event, and with those of the visitors
            # who vouch for its title, so that an import confirms it as it was confirmed here.
            numbers, firsts = np.unique(records["item"], return_index=True)
            pairs = zip(records["item"].tolist(), owners.tolist(), strict=True) if voters else ()
            vouching = [
                row for row, (item, user) in enumerate(pairs) if user in voters.get(item, ())
            ]
            for first in [*firsts[~told[numbers]].tolist(), *vouching]:
                entry = catalogue.entry(int(records["item"][first]))
                if title := entry.said_title or entry.agreed_title:
                    rows[first].title = text(title)
                if published := entry.said_published or entry.agreed_published:
                    rows[first].published = as_seconds(published)
            told[numbers] = True
            advance(len(rows))
            yield rows

    def _add_purchases(
        self, rows: list[_Row], records: Records, text: Callable[[str], str]
    ) -> None:
        types = np.array(self.site.config.types)
        places = np.flatnonzero(types[records["type"]] == "purchase")
        purchases = records[places]
        orders = self.site.store.orders.of(purchases)
        for place, value, order in zip(places, purchases["value"].astype(str), orders, strict=True):
            rows[place].value, rows[place].order = float(value) or None, order and text(order)

    def _title_voters(self) -> dict[int, set[int]]:
        """By item, the users who vouch for its title, as positions in `users`."""
        confirmations = Confirmations(self.site)
        titled = np.flatnonzero(self.site.catalogue.has_words).tolist()
        voters = {
            n: v for n, v in zip(titled, confirmations.title_voters(titled), strict=True) if v
        }
        users = {confirmations.hash(user): at for at, user in enumerate(self.users) if voters}
        return {number: {users.get(each, -1) for each in own} for number, own in voters.items()}


class _Equals:
    """Numbers the events that were timed on arrival: 1, or more for repeats in one millisecond.

    With its time alone, the second 4 of "4, 5, 4" in one batch would be read as the first again.
    """

    def __init__(self) -> None:
        self.millis = 0
        self.counts: dict[tuple[Any, ...], int] = {}

    def ordinals(self, owners: Ints, records: Records) -> list[int | None]:
        ordinals: list[int | None] = [None] * len(records)
        undated = np.flatnonzero(records["flags"] & UNDATED)
        owners, records = owners[undated], records[undated]
        columns = owners, records["item"], records["type"], records["value"]
        keys = zip(*(column.tolist() for column in columns), strict=True)
        for row, millis, key in zip(
            undated.tolist(), millis_of(records).tolist(), keys, strict=True
        ):
            if millis != self.millis:
                self.millis, self.counts = millis, {}
            ordinals[row] = self.counts[key] = self.counts.get(key, 0) + 1
        return ordinals


def _values(records: Records, type: int) -> list[float | None]:
    """The values of one type's events, with the fewest digits that read back the same."""
    values, chosen = np.full(len(records), None), records["type"] == type
    distinct, places = np.unique(records["value"][chosen], return_inverse=True)
    values[chosen] = np.array([float(str(value)) for value in distinct])[places]
    return list(values)


def _site_lines(site: SiteReplica) -> Iterator[dict[str, Any]]:
    yield {SETTINGS: msgspec.structs.replace(site.settings, event_weights=custom_weights(site))}
    yield from ({PLACEMENT: placement} for placement in site.config.placements.values())
    catalogue = site.catalogue
    contents = read_texts_and_links(site.store.items, catalogue, range(len(catalogue)))
    for number, (item, (text, links)) in enumerate(zip(catalogue.ids, contents, strict=True)):
        entry, reasons = catalogue.entry(number), catalogue.block_reasons(number)
        if entry.listed and catalogue.exists(number):
            yield {CATALOGUE: _catalogue_row(item, entry, text, links)}
        elif (kept := [r for r in reasons if r in _EXPORTED_REASONS]) and not entry.forgotten:
            yield {WITHHELD: {"item": item, "reason": _EXPORTED_REASONS[kept[0]]}}
    for number, item in enumerate(catalogue.ids):
        if (entry := catalogue.entry(number)).source and catalogue.exists(number):
            yield {SOURCED: {"item": item, "source": entry.source, "edited": entry.edited}}


def _catalogue_row(item: str, entry: Entry, text: str, links: list[str]) -> dict[str, Any]:
    row = {
        "item": item,
        "title": entry.title,
        "text": text or None,
        "image": entry.image,
        "tags": entry.tags or None,
        "published": entry.published and as_seconds(entry.published),
        "hidden": entry.hidden or None,
        "expires": entry.expires and as_seconds(entry.expires),
        "boost": None if entry.boost == 1 else entry.boost,
        "url": entry.url,
        "links": links or None,
        "attributes": entry.attributes,
        "group": entry.group,
        "language": entry.language,
        "available": False if entry.unavailable else None,
    }
    return {name: value for name, value in row.items() if value is not None}


def _write_table(file: IO[bytes], separator: str, runs: Iterator[list[_Row]]) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(_Row.__struct_fields__)
    for rows in runs:
        writer.writerows(map(msgspec.structs.astuple, rows))
    text.detach()


@contextmanager
def _created(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that takes this name only once it is whole."""
    if path.exists() and not path.is_file():
        raise FileError(f"{path} is not a regular file")
    with tempfile.TemporaryDirectory(dir=path.resolve().parent, prefix=".eigenlink-") as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        with draft.open("wb") as file:
            zipped = path.suffix.lower() == ".gz"
            with gzip.GzipFile(None, "wb", 4, file) if zipped else nullcontext(file) as stream:
                yield stream  # type: ignore[misc]
        draft.replace(path.resolve())
