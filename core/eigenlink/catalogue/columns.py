"""Items' fields and attributes as columns. One is built when a filter first names it."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from eigenlink.domain.attributes import Kind, kind_of
from eigenlink.domain.ids import is_page
from eigenlink.domain.items import Entry, tag_key
from eigenlink.models.events import Bools, Ints

COLUMNS_KEPT = 100
Discrete = bool | str | tuple[str, ...]


def value_of(key: str, id: str, entry: Entry) -> Any:
    """A field of one item, by `Field.key`, as filters compare it. None if it is missing."""
    match key:
        case "item":
            return id
        case "url":
            return entry.url or (id if is_page(id) else None)
        case "title":
            return entry.shown_title
        case "tags":
            return tuple(map(tag_key, entry.tags)) or None
        case "published":
            return entry.shown_published and entry.shown_published / 1000
        case "available":
            return not entry.unavailable
        case "language" | "group":
            return getattr(entry, key)
    value = entry.attributes.get(key[1:]) if entry.attributes else None
    return tuple(value) if isinstance(value, list) else value


class Column:
    """Numbers are held as they are. Any other value is held as its place in a dictionary."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values: list[Discrete | None] = [None]
        self._codes: dict[Discrete | None, int] = {None: 0}
        self._holders: dict[str, list[int]] = defaultdict(list)  # the lists that hold each text
        self._verdicts: OrderedDict[object, Ints] = OrderedDict()
        pairs = np.array([*map(self._encoded, values)], np.float64).reshape(-1, 2)
        self.numbers, self.codes = pairs[:, 0].copy(), pairs[:, 1].astype(np.int32)

    def make_room(self, size: int) -> None:
        if (more := size - len(self.codes)) > 0:
            more = max(more, len(self.codes) // 4)
            self.numbers = np.pad(self.numbers, (0, more), constant_values=np.nan)
            self.codes = np.pad(self.codes, (0, more))

    def set(self, number: int, value: Any) -> None:
        self.make_room(number + 1)
        self.numbers[number], self.codes[number] = self._encoded(value)

    def is_any_of(self, items: Ints, values: Iterable[Any]) -> Bools:
        codes = [self._codes.get(value, -1) for value in values if isinstance(value, bool | str)]
        return self._has_code(items, codes)

    def holds_any_of(self, items: Ints, texts: Iterable[Any]) -> Bools:
        return self._has_code(
            items, [code for text in texts for code in self._holders.get(text, ())]
        )

    def passes(self, items: Ints, name: object, test: Callable[[Any], bool]) -> Bools:
        """Test each distinct value once. The verdicts are remembered under `name`."""
        known = self._verdicts.pop(name, np.zeros(0, np.int8))
        if len(known) < len(self.values):
            known = np.append(known, np.full(len(self.values) - len(known), -1, np.int8))
        verdicts = known.take(codes := self.codes.take(items))
        if len(untested := np.unique(codes[verdicts < 0])):
            known[untested] = [test(self.values[code]) for code in untested.tolist()]
            verdicts = known.take(codes)
        self._verdicts[name] = known
        if len(self._verdicts) > COLUMNS_KEPT:
            self._verdicts.popitem(last=False)
        return verdicts > 0

    def _has_code(self, items: Ints, codes: list[int]) -> Bools:
        if len(codes) == 1:
            is_equal: Bools = self.codes.take(items) == codes[0]
            return is_equal
        table = np.zeros(len(self.values) + 1, bool)  # its last place stands for -1
        table[codes] = True
        return table.take(self.codes.take(items))

    def _encoded(self, value: Any) -> tuple[float, int]:
        if type(value) in (int, float):
            return value, 0
        if (code := self._codes.setdefault(value, len(self.values))) == len(self.values):
            self.values.append(value)
            for text in value if isinstance(value, tuple) else ():
                self._holders[text].append(code)
        return np.nan, code


class Columns:
    def __init__(self, ids: Callable[[], list[str]], entry: Callable[[int], Entry]) -> None:
        self.kinds: dict[str, set[Kind]] = defaultdict(set)  # of each attribute's values so far
        self._ids, self._entry = ids, entry
        self._built: OrderedDict[str, Column] = OrderedDict()

    def value(self, key: str, number: int) -> Any:
        return value_of(key, self._ids()[number], self._entry(number))

    def get(self, key: str) -> Column:
        ids, column = self._ids(), self._built.pop(key, None)
        if column is None or len(column.values) > 2 * len(ids) + 1000:  # most values are old ones
            column = Column(value_of(key, id, self._entry(n)) for n, id in enumerate(ids))
        self._built[key] = column
        if len(self._built) > COLUMNS_KEPT:
            self._built.popitem(last=False)
        return column

    def update(self, number: int) -> None:
        """Take in an item that is new or has changed."""
        for name, value in (self._entry(number).attributes or {}).items():
            self.kinds[name].add(kind_of(value))
        for key, column in self._built.items():
            column.set(number, self.value(key, number))
