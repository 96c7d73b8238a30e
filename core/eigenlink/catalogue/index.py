"""A site's items by number, with what lists need of them in columns."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, Self

import numpy as np

from eigenlink.catalogue.columns import Columns
from eigenlink.catalogue.eligibility import PRIVATE, BlockReason, Rules
from eigenlink.catalogue.groups import Groups
from eigenlink.catalogue.urls import UrlOwners
from eigenlink.domain.ids import page_key
from eigenlink.domain.items import Entry, primary_language, tag_key
from eigenlink.domain.settings import Settings
from eigenlink.domain.times import now
from eigenlink.models.events import Ints

NO_ENTRY = Entry()

# Each column, with its value for an item that has not arrived yet.
_COLUMNS = {"is_blocked": True, "boosts": 1} | dict.fromkeys(
    (
        *("min_visitors", "is_private", "is_unshowable", "has_words"),
        *("published", "listed", "first_seen", "_firsts", "_meanings", "_matches"),
        *("languages", "changed_at"),
    ),
    0,
)


class Catalogue:
    """A change costs the same however many items there are. Columns have room to spare."""

    def __init__(self, settings: Settings, read_areas: Sequence[str] = ()) -> None:
        self.rules = Rules(settings, read_areas)
        self.ids: list[str] = []  # as answers spell them
        self.revision = 0  # of the stored catalogue
        self.min_visitors = np.zeros(0, np.int32)  # that an item needs to be shown
        self.is_blocked = np.zeros(0, bool)
        self.is_private = np.zeros(0, bool)  # the public key must not learn that it exists
        self.is_unshowable = np.zeros(0, bool)  # no number of visitors would get it shown
        self.has_words = np.zeros(0, bool)  # see `Entry.has_content`
        self.boosts = np.zeros(0, np.float32)
        # These three are in seconds, with 0 for a time that is not known.
        self.published = np.zeros(0, np.uint32)
        self.listed = np.zeros(0, np.uint32)
        self.first_seen = np.zeros(0, np.uint32)  # kept only where its first events are gone
        self.changed_at = np.zeros(0, np.int64)  # no earlier than the revision of its last change
        self.languages = np.zeros(0, np.int16)  # see `language_number`; 0 for none
        self.groups, self.columns = Groups(), Columns(lambda: self.ids, self.entry)
        self.tagged: dict[str, set[int]] = defaultdict(set)  # by `tag_key`
        self.boosted: set[int] = set()
        self.unavailable: set[int] = set()
        self.unverified: set[int] = set()

        self._language_numbers = {"": 0}
        self._stored_ids: list[str] = []
        self._numbers: dict[str, int] = {}  # by stored id and by page key
        self._matches = np.zeros(0, bool)  # whether exclude_patterns covers it
        self._stored: dict[int, Entry] = {}
        self._entries: dict[int, Entry] = {}  # each with its aliases' fields
        # An alias is a spelling that became an item before its origin was known as the site's.
        self._firsts = np.zeros(0, np.intp)  # the first spelling of each number's id
        self._aliases: dict[int, list[int]] = {}
        # A page that is another item's `url` is joined to that item, and has no entry of its own.
        self._url_owners = UrlOwners()
        self._joined_pages: dict[int, set[int]] = defaultdict(set)
        self._meanings = np.zeros(0, np.intp)  # the item that each number stands for
        self._expiries: list[tuple[int, int]] = []

    @classmethod
    def unrestricted(cls, size: int, with_words: Sequence[int] = ()) -> Self:
        """This many items with no ids, all of which may be shown."""
        catalogue = cls(Settings(exclude_patterns=()))
        catalogue._make_room(size + 1)  # a blocked item stands for those that are unknown
        catalogue.ids, catalogue.is_blocked[:size] = [""] * size, False
        catalogue.has_words[list(with_words)] = True
        return catalogue

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_aliases(self) -> bool:
        return bool(self._aliases or self._joined_pages)

    @property
    def has_languages(self) -> bool:
        return len(self._language_numbers) > 1

    def language_number(self, tag: str) -> int:
        """What the items of one language have in `languages`, whatever their region; or -1."""
        return self._language_numbers.get(primary_language(tag), -1)

    def under(self, settings: Settings, read_areas: Sequence[str]) -> Catalogue:
        """This catalogue under other rules."""
        kept_in_columns = "allowed_origins", "min_visitors", "exclude_patterns", "catalogue_only"
        old = self.rules.settings
        if read_areas == self.rules.read_areas and all(
            getattr(settings, name) == getattr(old, name) for name in kept_in_columns
        ):
            self.rules.settings = settings
            return self
        catalogue = Catalogue(settings, read_areas)
        catalogue.update(self._stored_ids, list(self._stored.items()), self.revision)
        return catalogue

    def number(self, item: str) -> int | None:
        """The item that an id or a `url` means."""
        if (number := self._numbers.get(item)) is None:
            key = page_key(item, self.rules.own_sites)
            if (number := self._numbers.get(key)) is None:
                return self._url_owners.first.get(key)
        return int(self._meanings[number]) if self._joined_pages else number

    def numbers(self, items: Iterable[str]) -> Ints:
        """The numbers of those items that exist."""
        return np.array([n for n in map(self.number, items) if n is not None], np.intp)

    def resolve(self, items: Sequence[str]) -> list[int | str]:
        """Each item's number, or else the one spelling under which to store it."""
        spellings: dict[str, str] = {}

        def by_key(item: str) -> int | str:
            if (number := self.number(item)) is not None:
                return number
            return spellings.setdefault(page_key(item, self.rules.own_sites), item)

        exact = map(self.number if self._joined_pages else self._numbers.get, items)
        return [by_key(item) if n is None else n for item, n in zip(items, exact, strict=True)]

    def members(self, number: int) -> list[int]:
        """The numbers under which an item's entry is stored: its own, and then its aliases."""
        return [number, *self._aliases.get(number, ())]

    def event_numbers(self, number: int) -> list[int]:
        """The numbers under which an item's events are stored."""
        firsts = number, *self._joined_pages.get(number, ())
        return [member for first in firsts for member in self.members(first)]

    def spellings(self, number: int) -> list[str]:
        return [self._stored_ids[each] for each in self.members(number)]

    def holder(self, number: int, flag: Literal["has_text", "has_links"]) -> int:
        """The number under which an item's text, or its links, are stored."""
        members = self.members(number)
        return next((n for n in members if getattr(self._stored.get(n), flag, False)), number)

    def aliases_of(self, items: Iterable[int | str]) -> dict[int, list[int]]:
        """For those of these items that have events under other numbers, those numbers."""
        if not self.has_aliases:
            return {}
        numbers = (n for n in set(items) if isinstance(n, int))
        return {n: others for n in numbers if (others := self.event_numbers(n)[1:])}

    def merged(self, numbers: Ints) -> Ints:
        """Stored numbers, with each alias or joined page as the item that it stands for."""
        if not self.has_aliases:
            return numbers
        known = (numbers >= 0) & (numbers < len(self))
        return np.where(known, self._meanings.take(numbers, mode="clip"), numbers)

    def has_page(self, url: str) -> bool:
        """Whether this `url` is also stored as an id."""
        return any(key in self._numbers for key in self._keys_of(url))

    def shares_url(self, number: int) -> bool:
        return any(self._url_owners.count(key) > 1 for key in self._keys_of(self.entry(number).url))

    def entry(self, number: int) -> Entry:
        return self._entries.get(number, NO_ENTRY)

    def block_reasons(self, number: int) -> list[BlockReason]:
        item, matches = self.ids[number], bool(self._matches[number])
        return list(self.rules.block_reasons(item, self.entry(number), matches))

    def exists(self, number: int) -> bool:
        """Whether this number is an item of its own, which has not been deleted."""
        return bool(self._meanings[number] == number) and not self.entry(number).deleted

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
        self.changed_at[start : start + len(ids)] = revision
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
                self.changed_at[self._firsts[number]] = revision
        self.revision = revision

    def expire(self) -> None:
        while self._expiries and self._expiries[0][0] <= now():
            self._apply_rules(heapq.heappop(self._expiries)[1])

    def _register(self, number: int) -> None:
        """Makes a stored id known, as an item of its own or as an alias of an earlier one."""
        first = number
        if item := self._stored_ids[number]:
            first = self._numbers.setdefault(page_key(item, self.rules.own_sites), number)
            self._numbers[item] = first
        self._firsts[number], self._matches[number] = first, self.rules.patterns.covers(item)
        if first != number:
            self._aliases.setdefault(first, []).append(number)
            self._refresh(first)
        self._meanings[number] = first
        self._settle_meaning(first)
        self.columns.update(number)

    def _forget(self, number: int) -> None:
        members = self.members(int(self._firsts[number]))
        self._join(members[0], members[0])
        for item in self.spellings(members[0]):
            self._numbers.pop(item, None)
            self._numbers.pop(page_key(item, self.rules.own_sites), None)
        self._aliases.pop(members[0], None)
        self._stored_ids[number] = ""
        for member in members:
            self._register(member)
            self._refresh(int(self._firsts[member]))

    def _keys_of(self, url: str | None) -> set[str]:
        """A `url` that is a path also means that page on each of the site's own hosts."""
        if not url:
            return set()
        sites = self.rules.own_sites
        urls = [url, *(f"https://{site}{url}" for site in sites if url.startswith("/"))]
        return {page_key(each, sites) for each in urls}

    def _settle_meaning(self, first: int) -> None:
        """Join a page to the item that gives it as its `url`, or part it from one."""
        owner = first
        if self._url_owners.first and not self.entry(first).url:
            key = page_key(self._stored_ids[first], self.rules.own_sites)
            owner = self._url_owners.first.get(key, first)
        self._join(first, owner)

    def _join(self, page: int, owner: int) -> None:
        if (old := int(self._meanings[page])) != page:
            self._joined_pages[old].discard(page)
            if not self._joined_pages[old]:
                del self._joined_pages[old]
        if owner != page:
            self._joined_pages[owner].add(page)
        for member in self.members(page):
            self._meanings[member] = owner
            self._apply_rules(member)

    def _replace_entry(self, number: int, entry: Entry) -> None:
        old = self.entry(number)
        self._entries[number] = entry
        if (old.url, old.hidden) == (entry.url, entry.hidden):
            self._apply_rules(number)
            return
        for key in (old_keys := self._keys_of(old.url)):
            self._url_owners.remove(key, number)
        for key in (keys := self._keys_of(entry.url)):
            self._url_owners.add(key, number, entry.hidden)
        self._matches[number] = self.rules.patterns.covers(entry.url or self._stored_ids[number])
        for page in {number, *(self._numbers.get(key, number) for key in old_keys | keys)}:
            self._settle_meaning(page)

    def _apply_rules(self, number: int) -> None:
        item, reasons = self.ids[number], self.block_reasons(number)
        self.min_visitors[number] = (
            0 if self.entry(number).listed else self.rules.min_visitors(item)
        )
        self.is_blocked[number] = bool(reasons) or self._meanings[number] != number
        self.is_private[number] = not PRIVATE.isdisjoint(reasons)
        self.is_unshowable[number] = (
            "exclude_patterns" in reasons
            or ("unconfirmed" in reasons and self.rules.is_foreign(item))
            or self._meanings[number] != number
        )

    def _refresh(self, number: int) -> None:
        old, entry = self.entry(number), self._stored.get(number, NO_ENTRY)
        for alias in self._aliases.get(number, ()):
            entry = entry.joined(self._stored.get(alias, NO_ENTRY))
        for tag in old.tags:
            self.tagged[tag_key(tag)].discard(number)
        for tag in entry.tags:
            self.tagged[tag_key(tag)].add(number)
        (self.boosted.add if entry.boost > 1 else self.boosted.discard)(number)
        (self.unavailable.add if entry.unavailable else self.unavailable.discard)(number)
        (self.unverified.add if entry.unverified else self.unverified.discard)(number)
        if entry.expires and entry.expires != old.expires:
            heapq.heappush(self._expiries, (entry.expires, number))
        self.ids[number] = entry.spelling or self._stored_ids[number]
        self.has_words[number] = entry.has_content
        self.boosts[number] = entry.boost
        self.published[number] = (entry.shown_published or 0) // 1000
        self.listed[number] = (entry.listed or 0) // 1000
        self.first_seen[number] = (entry.first_seen or 0) // 1000
        language, known = primary_language(entry.language or ""), self._language_numbers
        self.languages[number] = known.setdefault(language, len(known))
        page = entry.url and page_key(entry.url, self.rules.own_sites)
        self.groups.set(number, entry.group or page)
        self._replace_entry(number, entry)
        self.columns.update(number)

    def _make_room(self, size: int) -> None:
        if size > (room := len(self.boosts)):
            more = (0, max(size - room, room // 4))
            for name, value in _COLUMNS.items():
                setattr(self, name, np.pad(getattr(self, name), more, constant_values=value))
            self.groups.make_room(len(self.boosts))
