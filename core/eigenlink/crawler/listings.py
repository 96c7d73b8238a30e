"""Reading what names many pages or products at once: sitemaps, news feeds and product feeds."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, islice
from pathlib import Path

from msgspec.structs import replace

from eigenlink.crawler.client import LISTING, SourceClient, validated
from eigenlink.crawler.fetcher import Answer
from eigenlink.crawler.ledger import AT_ONCE, MOST_PAGES, Ledger
from eigenlink.domain.ids import is_within, origin_of
from eigenlink.domain.items import ItemChange
from eigenlink.domain.settings import Settings
from eigenlink.domain.sources import Resource, Skips, SourceKind, Target, key_of, short_hash
from eigenlink.importers.checking import Checker
from eigenlink.importers.feeds import feed_rows, is_feed
from eigenlink.importers.formats.merchant_xml import is_merchant_feed
from eigenlink.importers.html.nodes import resolve
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.reading import Reader
from eigenlink.importers.report import FileError
from eigenlink.importers.sitemap import is_sitemap, sitemap_entries
from eigenlink.importers.source import TextFile, open_source

MOST_LISTINGS = 2000
MOST_ENTRIES = 5 * MOST_PAGES  # in one file, counting those that are skipped
HINT_CHARACTERS = 1000  # of a feed's text, which stands in if the page can't be read
DROPPED = "it has left the product feed"


def listing_key(url: str) -> str:
    return short_hash(f"listing {url}")


def kind_of(path: Path, answer: Answer) -> SourceKind:
    """Servers give feeds all sorts of types, so the content decides."""
    with _opened(path) as text:
        for size in accumulate(iter(lambda: len(text.stream.read(1 << 20)), 0)):
            if size > LISTING.bytes:
                raise FileError(f"it is larger than {LISTING.bytes >> 20} MB when unpacked")
        if is_sitemap(text) or is_feed(text):
            return "sitemap" if is_sitemap(text) else "feed"
        is_markup = text.first_line.startswith("<") and not is_merchant_feed(text.head)
        return "site" if is_markup or (answer.is_html and not text.first_line) else "products"


class ListingReader:
    def __init__(self, client: SourceClient, ledger: Ledger) -> None:
        self._client, self._ledger = client, ledger
        self._state, self._reading, self._store = ledger.state, ledger.reading, ledger.store

    def known(self, url: str) -> Resource:
        return self._store.resources([listing_key(url)])[0] or Resource(url, is_listing=True)

    def expect(self, urls: Iterable[str]) -> None:
        """Have these sitemaps or feeds read before any page."""
        seen = set(self._reading.seen_listings)
        for url in filter(self._client.may_hold_listing, dict.fromkeys(urls)):
            if url not in seen and len(self._reading.seen_listings) < MOST_LISTINGS:
                self._reading.listings.append(url)
                self._reading.seen_listings.append(url)
            elif url not in seen:
                self._reading.fault = f"it has more than {MOST_LISTINGS:,} sitemaps"

    def take(self, url: str, answer: Answer, path: Path, kind: SourceKind) -> None:
        """Take in a listing that has been downloaded to `path`, or has answered 304."""
        old = new = self.known(url)
        if answer.status != 304:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha1").hexdigest()
            if digest != old.digest:
                new = self._read(answer.url, path, kind, old)
            given = validated(answer)
            new = replace(new, etag=given.etag, last_modified=given.last_modified, digest=digest)
        if new.is_sitemap and new.named:
            self._state.has_sitemap = self._reading.has_sitemap = True
        self.expect(new.sitemaps)
        if new != old:
            self._store.put_resource(listing_key(url), new)

    def _read(self, url: str, path: Path, kind: SourceKind, old: Resource) -> Resource:
        keys, sitemaps = bytearray(), list[str]()
        if kind == "products":
            self._read_products(url, path, keys)
        else:
            with _opened(path) as text:
                named = (
                    _feed_targets(text, url)
                    if kind == "feed"
                    else _sitemap_targets(text, url, sitemaps)
                )
                self._ledger.enqueue_many(self._own(islice(named, MOST_ENTRIES), keys))
        new = replace(old, named=keys.decode(), sitemaps=sitemaps, is_sitemap=kind == "sitemap")
        if not (keys or sitemaps):
            return old  # a listing that is suddenly empty says nothing of its pages
        self._follow_up(sorted(old.named_keys - new.named_keys) if old.named else [])
        return new

    def _own(self, targets: Iterable[Target], keys: bytearray) -> Iterator[Target]:
        """A feed that the owner has named may lead anywhere. Other listings keep to the area."""
        for target in targets:
            if self._state.kind == "feed" or is_within(target.url, self._state.area):
                keys += key_of(target.url).encode()
                yield target
            elif self._state.kind == "sitemap":
                self._reading.fault = "some of its pages are on another host, and are not read"

    def _follow_up(self, dropped: Sequence[str]) -> None:
        """A page that is named no more is asked whether it has gone. A product has."""
        for start in range(0, len(dropped), AT_ONCE):
            keys = dropped[start : start + AT_ONCE]
            known = {
                k: old for k, old in zip(keys, self._store.resources(keys), strict=True) if old
            }
            self._ledger.enqueue(
                Target(old.url, is_doubtful=True) for old in known.values() if old.url
            )
            for key, old in known.items():
                if not old.url:
                    self._ledger.record(key, old, replace(old, cause=DROPPED))
            self._ledger.save()

    def _read_products(self, url: str, path: Path, keys: bytearray) -> None:
        """The whole file is checked first, as `import` does, so a damaged one changes nothing."""
        for is_storing in False, True:
            options = ReadOptions(catalogue=True, base_url=origin_of(url))
            checker = Checker(Reader(options, b""), Settings())
            for part in checker.check([path], lambda size: None):
                if not isinstance(part, list):
                    raise FileError("it holds events, and a source can give only items")
                for start in range(0, len(part) * is_storing, AT_ONCE):
                    keys += self._list_products(part[start : start + AT_ONCE])
        (report,) = checker.reports
        self._state.unusable = {
            each.cause: Skips(each.count, [f"line {line}" for line in each.lines])
            for each in report.skipped.values()
        }

    def _list_products(self, changes: Sequence[ItemChange]) -> bytes:
        products = {
            short_hash(item): {item: fields} for item, fields in map(ItemChange.checked, changes)
        }
        for (key, items), old in zip(
            products.items(), self._store.resources([*products]), strict=True
        ):
            self._ledger.record(key, old, Resource(), items)
        self._ledger.save()
        return "".join(products).encode()


def _sitemap_targets(text: TextFile, base: str, sitemaps: list[str]) -> Iterator[Target]:
    for entry in sitemap_entries(text):
        if (url := resolve(base, entry.url)) and entry.is_sitemap:
            sitemaps += [url] * (len(sitemaps) <= MOST_LISTINGS)
        elif url:
            hint = entry.fields | {"image": resolve(url, entry.fields.get("image", ""))}
            hint = {name: value for name, value in hint.items() if value}
            yield Target(url, entry.lastmod[:40], hint=hint, is_named=True)


def _feed_targets(text: TextFile, base: str) -> Iterator[Target]:
    for row in feed_rows(text, base):
        url, modified = row.pop("item"), row.pop("modified")
        hint = {name: value for name, value in row.items() if value}
        if "text" in hint:
            hint["text"] = hint["text"][:HINT_CHARACTERS]
        if url:
            yield Target(url, hint=hint, is_named=True, updated=int(1000 * (modified or 0)))


@contextmanager
def _opened(path: Path) -> Iterator[TextFile]:
    with path.open("rb", buffering=0) as file, open_source(path, file, None) as text:
        yield text
