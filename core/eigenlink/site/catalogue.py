"""A process's copy of a site's items, and the one place that decides which may be shown."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec
import numpy as np

from eigenlink.ids import is_page, page_key, site_of, sites_of
from eigenlink.items import Entry
from eigenlink.models.events import Ints
from eigenlink.patterns import PagePatterns
from eigenlink.settings import Settings
from eigenlink.times import now

NEVER = np.iinfo(np.int32).max
NO_ENTRY = Entry()

Bar = Literal[
    "deleted", "hidden", "expired", "catalogue_only", "unconfirmed", "exclude_patterns", "alias"
]


class Catalogue:
    """Items by number. A change costs the same however many items there are."""

    def __init__(self, settings: Settings) -> None:
        self.ids: list[str] = []  # as answers spell them
        self.revision = 0  # of the store's catalogue
        self.floors = np.zeros(0, np.int32)  # the visitors that an item needs to be shown
        self.needs = np.zeros(0, np.int32)  # the same, or NEVER where something bars it
        self.doubted = np.zeros(0, bool)  # strangers that nothing has vouched for yet
        self.boosts = np.zeros(0, np.float32)
        self.dates = np.zeros(0, np.uint32)  # when published, in seconds; 0 if that is not known
        self.listed = np.zeros(0, np.uint32)  # when listed, likewise
        self.worded = np.zeros(0, bool)  # listed, and with a title, text or tags
        self.has_words = False  # whether any item has ever been so
        self.tagged: dict[str, set[int]] = defaultdict(set)
        self.boosted: set[int] = set()
        self.strangers: set[int] = set()  # see `remarks`

        self._settings = settings
        self._own_sites = sites_of(settings.allowed_origins)
        self.patterns = PagePatterns(settings.exclude_patterns, settings.allowed_origins)
        self._stored_ids: list[str] = []
        self._numbers: dict[str, int] = {}
        self._stored: dict[int, Entry] = {}
        self._entries: dict[int, Entry] = {}  # each with its aliases' fields
        # Spellings that were stored as items of their own before their origin was the site's.
        self._firsts = np.zeros(0, np.intp)
        self._aliases: dict[int, list[int]] = {}
        self._expiries: list[tuple[int, int]] = []

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_aliases(self) -> bool:
        return bool(self._aliases)

    def under(self, settings: Settings) -> "Catalogue":
        """This catalogue under other settings."""
        rules = "allowed_origins", "min_visitors", "exclude_patterns", "catalogue_only"
        if all(getattr(settings, rule) == getattr(self._settings, rule) for rule in rules):
            return self
        catalogue = Catalogue(settings)
        catalogue.add(self._stored_ids)
        catalogue.update(self._stored.items(), self.revision)
        return catalogue

    def number(self, item: str) -> int | None:
        number = self._numbers.get(item)
        return self._numbers.get(page_key(item, self._own_sites)) if number is None else number

    def numbers(self, items: Iterable[str]) -> Ints:
        """The numbers of those items that exist."""
        return np.array([n for n in map(self.number, items) if n is not None], np.intp)

    def resolve(self, items: Sequence[str]) -> list[int | str]:
        """Each item's number, or else the one spelling under which to store it."""
        spellings: dict[str, str] = {}

        def by_key(item: str) -> int | str:
            key = page_key(item, self._own_sites)
            return self._numbers[key] if key in self._numbers else spellings.setdefault(key, item)

        exact = zip(items, map(self._numbers.get, items), strict=True)
        return [by_key(item) if number is None else number for item, number in exact]

    def spellings(self, number: int) -> list[str]:
        return [self._stored_ids[each] for each in (number, *self._aliases.get(number, ()))]

    def aliases_of(self, items: Iterable[int | str]) -> dict[int, list[int]]:
        return {n: self._aliases[n] for n in self._aliases.keys() & items} if self._aliases else {}

    def merged(self, numbers: Ints) -> Ints:
        """Stored numbers, with each alias as the item that it stands for."""
        if not self._aliases:
            return numbers
        known = (numbers >= 0) & (numbers < len(self))
        return np.where(known, self._firsts.take(numbers, mode="clip"), numbers)

    def entry(self, number: int) -> Entry:
        return self._entries.get(number, NO_ENTRY)

    def is_own(self, item: str) -> bool:
        return site_of(item) in self._own_sites

    def bar(self, number: int) -> Bar | None:
        """What keeps an item from being shown, however many visitors it has."""
        entry, item = self.entry(number), self._stored_ids[number]
        if entry.deleted:
            return "deleted"
        if entry.hidden:
            return "hidden"
        if entry.expires and entry.expires <= now():
            return "expired"
        if self._numbers[item] != number:
            return "alias"
        if entry.listed:
            return None
        if self._settings.catalogue_only:
            return "catalogue_only"
        if self.doubted[number]:
            return "unconfirmed"
        return "exclude_patterns" if self.patterns.covers(item) else None

    def add(self, ids: Iterable[str]) -> None:
        """Takes in the items that come next by number."""
        start, new = len(self), list(ids)
        self._make_room(start + len(new))
        self.ids += new
        self._stored_ids += new
        for number, item in enumerate(new, start):
            first = self._numbers.setdefault(page_key(item, self._own_sites), number)
            self._numbers[item] = self._firsts[number] = first
            if first != number:
                self._aliases.setdefault(first, []).append(number)
                self._refresh(first)
            self._judge(number)

    def update(self, entries: Iterable[tuple[int, Entry]], revision: int) -> None:
        for number, entry in entries:
            if number < len(self):  # a newer item's entry is past `revision`, so it comes again
                self._stored[number] = entry
                self._refresh(int(self._firsts[number]))
        self.revision = revision

    def expire(self) -> None:
        while self._expiries and self._expiries[0][0] <= now():
            self._judge(heapq.heappop(self._expiries)[1])

    def _judge(self, number: int) -> None:
        entry, item = self.entry(number), self.ids[number]
        floor = max(self._settings.min_visitors, 1) if is_page(item) else 1
        self.floors[number] = floor = 0 if entry.listed else floor
        if entry is not NO_ENTRY:
            vouched = entry.listed or (entry.agreed and self.is_own(item))
            self.doubted[number] = entry.stranger and not vouched
        self.needs[number] = NEVER if self.bar(number) else floor

    def _refresh(self, number: int) -> None:
        old, entry = self.entry(number), self._stored.get(number, NO_ENTRY)
        for alias in self._aliases.get(number, ()):
            other = self._stored.get(alias, NO_ENTRY)
            fields = msgspec.to_builtins(other) | msgspec.to_builtins(entry)
            entry = msgspec.convert(fields | {"stranger": entry.stranger and other.stranger}, Entry)
        self._entries[number] = entry
        for tag in old.tags:
            self.tagged[tag].discard(number)
        for tag in entry.tags:
            self.tagged[tag].add(number)
        if is_worded := bool(entry.listed and (entry.shown_title or entry.has_text or entry.tags)):
            self.has_words = True
        self.worded[number] = is_worded
        for members, is_one in ((self.boosted, entry.boost > 1), (self.strangers, entry.stranger)):
            (members.add if is_one else members.discard)(number)
        if entry.expires and entry.expires != old.expires:
            heapq.heappush(self._expiries, (entry.expires, number))
        self._judge(number)
        self.ids[number] = entry.spelling or self._stored_ids[number]
        self.boosts[number] = entry.boost
        self.dates[number] = (entry.shown_published or 0) // 1000
        self.listed[number] = (entry.listed or 0) // 1000

    def _make_room(self, size: int) -> None:
        if size > len(self.needs):
            more = (0, max(size - len(self.needs), len(self.needs) // 4))
            self.needs = np.pad(self.needs, more, constant_values=NEVER)
            self.boosts = np.pad(self.boosts, more, constant_values=1)
            self.dates, self.listed = np.pad(self.dates, more), np.pad(self.listed, more)
            self.doubted, self.worded = np.pad(self.doubted, more), np.pad(self.worded, more)
            self.floors, self._firsts = np.pad(self.floors, more), np.pad(self._firsts, more)
