"""A source's books: its queue of pages, what each page gave, and the items listed from them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, islice
from typing import Any

import msgspec
from msgspec.structs import replace

from eigenlink.crawler.links import MOST_DATED, is_dated
from eigenlink.domain.ids import is_url
from eigenlink.domain.items import DESCRIBED
from eigenlink.domain.sources import (
    Reading,
    Resource,
    Skips,
    SourceState,
    Target,
    key_of,
    short_hash,
)
from eigenlink.domain.times import now
from eigenlink.storage.sources import SourceStore

MOST_PAGES = 200_000
MOST_CAUSES, EXAMPLES = 30, 3
MOST_LEAVING = 0.9  # if more of a site's pages go at once, the site is taken to be broken
AT_ONCE = 500

Items = Mapping[str, dict[str, Any]]  # by id, as `ItemChange.checked` gives them

BLANK = dict.fromkeys((*DESCRIBED, "expires", "hidden"))
GONE = BLANK | {"gone": True}


class Ledger:
    def __init__(self, store: SourceStore, state: SourceState, reading: Reading) -> None:
        self.store, self.state, self.reading = store, state, reading
        self._changes: dict[str, dict[str, Any]] = {}

    def save(self) -> None:
        """The catalogue comes first: if only it is written, the same pages are read again."""
        changes, self._changes = self._changes, {}
        self.store.change_items(changes)
        self.reading.changes += len(changes)
        self.store.save(self.state)

    def enqueue(self, targets: Iterable[Target]) -> None:
        """Queue those that this reading needs and has not had. `save` must follow each call."""
        distinct: dict[str, Target] = {}
        for target in targets:
            distinct.setdefault(key_of(target.url), target)
        is_new = (not was for was in self.store.were_queued(list(distinct)))
        keys = list(compress(distinct, is_new))
        known = self.store.resources(keys)
        wanted = [
            key for key, old in zip(keys, known, strict=True) if self._admits(distinct[key], old)
        ]
        self.store.mark_queued(wanted)
        self.store.push(map(distinct.__getitem__, wanted))

    def enqueue_many(self, targets: Iterable[Target]) -> None:
        rest = iter(targets)
        while some := list(islice(rest, AT_ONCE)):
            self.enqueue(some)
            self.save()

    def record(
        self, key: str, old: Resource | None, new: Resource, items: Items | None = None
    ) -> None:
        """Keep what a page gave. Without `items`, those that it had stay listed for now."""
        before = old or Resource()
        if items is None:
            new = replace(new, items=before.items)
        else:
            digest = digest_of(items)
            self._unlist(key, [item for item in before.items if item not in items])
            if items and digest != before.digest:
                self._list(items)
                self.reading.has_new_urls |= not before.items and any(
                    fields.get("url") for fields in items.values()
                )
            new = replace(new, items=list(items), digest=digest)
        self._count(before, -1)
        self._count(new, 1)
        self.store.put_resource(key, new)

    def mark_gone(self, url: str) -> None:
        """Keep a page that visitors may have reported out of lists, though it was never listed."""
        self._changes.setdefault(url, GONE)

    def remove_leaving(self) -> str | None:
        """Take away the items of pages that are now skipped, or say why that seems unwise."""
        leaving, listed = self.store.count_leaving(), self.state.listed_pages
        if leaving > MOST_LEAVING * listed:
            return f"{leaving:,} of its {listed:,} pages went at once, so they are kept for now"
        while keys := self.store.some_leaving():
            for key, old in zip(keys, self.store.resources(keys), strict=True):
                self.record(key, old, old or Resource(), {})
            self.save()
        return None

    def adopt_listed(self, by_page: bool) -> list[str]:
        """After a restore or an import the catalogue has items that these books lack."""
        keys, listed = list[str](), self.store.listed_items()
        while some := list(islice(listed, AT_ONCE)):
            pages: dict[str, Resource] = {}
            for item, url in some:
                url = url or item if by_page else ""
                key = key_of(url) if is_url(url) else short_hash(item)
                pages.setdefault(key, Resource(url * is_url(url))).items.append(item)
            for (key, page), old in zip(pages.items(), self.store.resources([*pages]), strict=True):
                self.state.resources += not old
                old = old or Resource()
                both = replace(old, url=page.url, items=list({*old.items, *page.items}))
                self._count(old, -1)
                self._count(both, 1)
                self.store.put_resource(key, both)
            keys += pages
            self.save()
        return keys

    def _admits(self, target: Target, old: Resource | None) -> bool:
        if old:
            has_changed = target.lastmod not in ("", old.lastmod) and not old.is_lastmod_idle
            is_updated = old.fetched_at < target.updated <= now()
            return self.reading.is_full or target.is_doubtful or has_changed or is_updated
        if self.state.resources >= MOST_PAGES:
            self.reading.fault = f"it has more than {MOST_PAGES:,} pages, and the rest are not read"
            return False
        if not target.is_named and is_dated(target.url):
            if self.state.dated_links >= MOST_DATED:
                return False
            self.state.dated_links += 1
        self.state.resources += 1
        return True

    def _list(self, items: Items) -> None:
        for item, fields in items.items():
            spelling = {"spelling": item} if is_url(item) else {}
            self._changes[item] = BLANK | fields | spelling | {"listed": now(), "gone": None}

    def _unlist(self, key: str, items: Sequence[str]) -> None:
        """A SKU that another page has taken over stays."""
        for item, claim in zip(items, self.store.claims(items), strict=True):
            if claim.partition(" ")[0] in ("", key):
                self._changes[item] = GONE

    def _count(self, page: Resource, step: int) -> None:
        state, cause = self.state, page.cause
        state.items += step * len(page.items)
        state.listed_pages += step * bool(page.items)
        if not cause:
            return
        if cause not in state.skips and (step < 0 or len(state.skips) >= MOST_CAUSES):
            cause = "other causes"
        skips = state.skips.setdefault(cause, Skips())
        skips.count += step
        others = [url for url in skips.examples if url != page.url]
        skips.examples = [*others, page.url][:EXAMPLES] if step > 0 and page.url else others
        if skips.count <= 0:
            del state.skips[cause]


def digest_of(items: Items) -> str:
    return short_hash(msgspec.msgpack.encode(items, order="sorted"))
