"""Say what a table's rows mean, by the names of its columns, whatever kind of file brought it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from eigenlink.importers.cells import Cells
from eigenlink.importers.columns import EVENT_NAMES, ITEM_NAMES, Layout, find_layout, note_unused
from eigenlink.importers.formats import analytics, orders, products
from eigenlink.importers.formats.format import Format, Setting
from eigenlink.importers.logs.columns import ACCESS_LOG, names_users, read_requests
from eigenlink.importers.logs.visits import Logs
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.pseudonyms import EMAIL, Pseudonyms
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.runs import Run, chunks

# No plain table has these formats' marks. The last resorts are for what can't be read as one.
FORMATS = (*products.FORMATS, *orders.FORMATS, *analytics.FORMATS, ACCESS_LOG)
LAST_RESORTS = (orders.ANY_SHOP, analytics.ANY_TOOL)
_FIELDS = EVENT_NAMES | ITEM_NAMES | dict(ACCESS_LOG.fields)


def find_meaning(names: Sequence[str], options: ReadOptions) -> Format | Layout:
    if unknown := options.columns.keys() - _FIELDS.keys():
        raise FileError(f"--column {min(unknown)}=: the fields are {', '.join(_FIELDS)}")
    if known := _first_fit(FORMATS, names, options):
        return known
    if not options.catalogue:
        analytics.refuse_totals(names)
    try:
        return find_layout(names, options)
    except FileError:
        if likely := _first_fit(LAST_RESORTS, names, options):
            return likely
        raise


def _first_fit(
    formats: Iterable[Format], names: Sequence[str], options: ReadOptions
) -> Format | None:
    allowed = (each for each in formats if each.catalogue or not options.catalogue)
    return next((each for each in allowed if each.fits(names, options)), None)


@dataclass(frozen=True)
class Interpreter:
    """Turns one file's runs into cells."""

    options: ReadOptions
    report: FileReport
    pseudonyms: Pseudonyms
    logs: Logs

    def read(self, runs: Iterator[Run], noun: str = "columns") -> Iterator[Cells]:
        """The first run says what the file holds. `noun` is what such a file calls its names."""
        if (first := next(runs, None)) is None:
            return
        meaning, runs = find_meaning(first.names, self.options), chain([first], runs)
        if isinstance(meaning, Layout) or (
            meaning is ACCESS_LOG and names_users(first, self.options)
        ):
            yield from self.read_plain(runs, self.options, noun)
            return
        if meaning is not ACCESS_LOG:
            lacks = () if meaning.catalogue else meaning.lacks(first.names, self.options)
            note_unused(self.report, meaning.unused(first.names, self.options), noun, lacks)
        yield from self.read_as(meaning, runs)

    def read_as(self, format: Format, runs: Iterator[Run]) -> Iterator[Cells]:
        self.report.format = f"{format.name}, {self.report.format}"
        setting = Setting(self.options, self.report, self.pseudonyms)
        rows = chain.from_iterable(format.rows(run, self.options) for run in runs)
        tables = (
            Cells.of(format.catalogue, chunk) for chunk in chunks(format.shape(rows, setting))
        )
        if format is ACCESS_LOG:
            return self.logs.visits(read_requests(tables, self.options, self.report), self.report)
        return tables

    def read_plain(
        self, runs: Iterator[Run], options: ReadOptions, noun: str = "columns"
    ) -> Iterator[Cells]:
        # Objects may bring new keys. Earlier ones still count, so an event with no user is no item.
        names: dict[str, None] = {}
        layout = None
        for run in runs:
            if layout is None or not names.keys() >= set(run.names):
                names |= dict.fromkeys(run.names)
                earlier, layout = layout, find_layout(list(names), options)
                if earlier and earlier.catalogue != layout.catalogue:
                    first, last = run.lines[0], run.lines[-1]
                    raise FileError(f"lines {first} to {last}: events among catalogue rows")
                unused = [name for name in names if name not in layout.names.values()]
                lacks = EVENT_NAMES.keys() - layout.names.keys() - options.columns.keys()
                lacks -= {"type"} if options.event_type else set()
                note_unused(self.report, unused, noun, () if layout.catalogue else lacks)
            cells = layout.cells(run)
            if not cells.catalogue and EMAIL.fullmatch(str(cells.columns["user"][0])[:256]):
                self.report.note(
                    "the users' ids are e-mail addresses, and are stored as they are. "
                    "To store keyed hashes, call the column email and leave it to be found"
                )
            yield cells
