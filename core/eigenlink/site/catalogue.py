"""A process's copy of a site's items, and the one place that decides which may be shown."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from eigenlink.ids import is_page, is_url, page_key, site_of, sites_of
from eigenlink.items import Entry, tag_key
from eigenlink.models.events import Ints
from eigenlink.patterns import PagePatterns
from eigenlink.settings import Settings
from eigenlink.times import now

NEVER = np.iinfo(np.int32).max
NO_ENTRY = Entry()

Bar = Literal[
    "deleted", "hidden", "expired", "catalogue_only", "unconfirmed", "exclude_patterns", "alias"
]

_ZEROED_COLUMNS = (
    *("floors", "doubted", "private", "unshowable", "searchable", "worded"),
    *("dates", "listed", "first_seen", "_firsts", "_excluded"),
)


class Catalogue:
    """Items by number. A change costs the same however many items there are."""

    def __init__(self, settings: Settings) -> None:
        self.ids: list[str] = []  # as answers spell them
        self.revision = 0  # of the store's catalogue
        self.floors = np.zeros(0, np.int32)  # the visitors that an item needs to be shown
        self.needs = np.zeros(0, np.int32)  # the same, or NEVER where something bars it
        self.doubted = np.zeros(0, bool)  # strangers that nothing has vouched for yet
        self.private = np.zeros(0, bool)  # the public key must not learn that it exists
        self.unshowable = np.zeros(0, bool)  # no number of visitors would get it shown
        self.boosts = np.zeros(0, np.float32)
        self.dates = np.zeros(0, np.uint32)  # when published, in seconds; 0 if that is not known
        self.listed = np.zeros(0, np.uint32)  # when listed, likewise
        self.first_seen = np.zeros(0, np.uint32)  # likewise, where its first events are gone
        self.searchable = np.zeros(0, bool)  # it has a title, text or tags
        self.worded = np.zeros(0, bool)  # searchable and listed
        self.has_words = False  # whether any item has ever been so
        self.tagged: dict[str, set[int]] = defaultdict(set)  # by `tag_key`
        self.boosted: set[int] = set()
        self.strangers: set[int] = set()  # see `remarks`

        self._settings = settings
        self._own_sites = sites_of(settings.allowed_origins)
        self.patterns = PagePatterns(settings.exclude_patterns, settings.allowed_origins)
        self._stored_ids: list[str] = []
        self._numbers: dict[str, int] = {}  # by stored id and by page key
        self._excluded = np.zeros(0, bool)  # it matches exclude_patterns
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
        catalogue.update(self._stored_ids, list(self._stored.items()), self.revision)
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

    def members(self, number: int) -> list[int]:
        """The numbers under which an item is stored: its own, and then its aliases."""
        return [number, *self._aliases.get(number, ())]

    def spellings(self, number: int) -> list[str]:
        return [self._stored_ids[each] for each in self.members(number)]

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

    def is_foreign(self, item: str) -> bool:
        """Whether this is a page of another site, which browsers alone can never get shown."""
        return is_url(item) and not self.is_own(item)

    def visitors_needed(self, number: int) -> int:
        """How many different visitors an item needs to be shown, as long as it is not listed."""
        return max(self._settings.min_visitors, 1) if is_page(self.ids[number]) else 1

    def bar(self, number: int) -> Bar | None:
        """What keeps an item from being shown, however many visitors it has."""
        entry = self.entry(number)
        if entry.deleted:
            return "deleted"
        if entry.hidden:
            return "hidden"
        if entry.expires and entry.expires <= now():
            return "expired"
        if self._firsts[number] != number:
            return "alias"
        if entry.listed:
            return None
        if self._settings.catalogue_only:
            return "catalogue_only"
        if self.doubted[number]:
            return "unconfirmed"
        return "exclude_patterns" if self._excluded[number] else None

    def update(
        self, ids: Sequence[str], entries: Sequence[tuple[int, Entry]], revision: int
    ) -> None:
        """Takes in the ids that come next by number, and the entries changed up to a revision."""
        start = len(self)
        # First, since one of the new ids may be the same as that of a forgotten item.
        for number, entry in entries:
            if entry.forgotten and number < start:
                self._forget(number)
        self._make_room(start + len(ids))
        self.ids += ids
        self._stored_ids += ids
        for number in range(start, len(self)):
            self._register(number)
        for number, entry in entries:
            if number < len(self):  # a newer item's entry is past `revision`, so it comes again
                if entry.forgotten:
                    self._forget(number)
                self._stored[number] = entry
                self._refresh(int(self._firsts[number]))
        self.revision = revision

    def expire(self) -> None:
        while self._expiries and self._expiries[0][0] <= now():
            self._judge(heapq.heappop(self._expiries)[1])

    def _register(self, number: int) -> None:
        """Makes a stored id known, as an item of its own or as an alias of an earlier one."""
        first = number
        if item := self._stored_ids[number]:
            first = self._numbers.setdefault(page_key(item, self._own_sites), number)
            self._numbers[item] = first
        self._firsts[number], self._excluded[number] = first, self.patterns.covers(item)
        if first != number:
            self._aliases.setdefault(first, []).append(number)
            self._refresh(first)
        self._judge(number)

    def _forget(self, number: int) -> None:
        members = self.members(int(self._firsts[number]))
        for item in self.spellings(members[0]):
            self._numbers.pop(item, None)
            self._numbers.pop(page_key(item, self._own_sites), None)
        self._aliases.pop(members[0], None)
        self._stored_ids[number] = ""
        for member in members:
            self._register(member)
            self._refresh(int(self._firsts[member]))

    def _judge(self, number: int) -> None:
        entry, item = self.entry(number), self.ids[number]
        self.floors[number] = floor = 0 if entry.listed else self.visitors_needed(number)
        is_excluded = self._excluded[number] and not entry.listed
        is_doubted = entry.stranger and not (entry.listed or (entry.agreed and self.is_own(item)))
        self.doubted[number] = is_doubted
        self.private[number] = is_excluded or is_doubted or entry.hidden or entry.deleted
        self.unshowable[number] = is_excluded or (is_doubted and self.is_foreign(item))
        self.needs[number] = NEVER if self.bar(number) else floor

    def _refresh(self, number: int) -> None:
        old, entry = self.entry(number), self._stored.get(number, NO_ENTRY)
        for alias in self._aliases.get(number, ()):
            entry = entry.joined(self._stored.get(alias, NO_ENTRY))
        self._entries[number] = entry
        for tag in old.tags:
            self.tagged[tag_key(tag)].discard(number)
        for tag in entry.tags:
            self.tagged[tag_key(tag)].add(number)
        self.searchable[number] = bool(entry.shown_title or entry.has_text or entry.tags)
        if is_worded := bool(entry.listed and self.searchable[number]):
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
        self.first_seen[number] = (entry.first_seen or 0) // 1000

    def _make_room(self, size: int) -> None:
        if size > len(self.needs):
            more = (0, max(size - len(self.needs), len(self.needs) // 4))
            self.needs = np.pad(self.needs, more, constant_values=NEVER)
            self.boosts = np.pad(self.boosts, more, constant_values=1)
            for name in _ZEROED_COLUMNS:
                setattr(self, name, np.pad(getattr(self, name), more))
