"""One turn of reading a source: its address, then its sitemaps and feeds, then its pages."""

import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import urljoin

from eigenlink.crawler.client import DISALLOWED, LISTING, PAGE, SourceClient, location, validated
from eigenlink.crawler.fetcher import Answer, AskedToWaitError, FetchError
from eigenlink.crawler.ledger import Ledger
from eigenlink.crawler.listings import ListingReader, kind_of, listing_key
from eigenlink.crawler.pace import OutOfTimeError
from eigenlink.crawler.pages import Fetched, PageReader, parse, wording_of
from eigenlink.domain.ids import is_within, origin_of, path_of
from eigenlink.domain.patterns import PagePatterns
from eigenlink.domain.sources import Resource, Target, key_of
from eigenlink.domain.times import DAY, now
from eigenlink.importers.report import FileError

MOST_FEEDS = 5
MOST_HOME_LINKS = 5000
MOST_FAILED = 0.1  # with a larger share of failed pages, a crawl has not seen the whole site
APP = (
    "a script draws its pages and it has no sitemap, so they can't be read. Add a sitemap; until "
    "then, a page is shown once enough visitors have opened it"
)


class SourceReader:
    """All that a reading has done is stored after each step, so any turn may be its last."""

    def __init__(self, client: SourceClient, ledger: Ledger, patterns: PagePatterns) -> None:
        self._client, self._ledger = client, ledger
        self._state, self._reading, self._store = ledger.state, ledger.reading, ledger.store
        self._listings, self._pages = (
            ListingReader(client, ledger),
            PageReader(client, ledger, patterns),
        )
        self.has_seen_all = False  # whether the reading has ended, and found every page there is

    async def read(self, may_go_on: Callable[[], bool]) -> None:
        """Read until the turn or the reading ends, or the site fails. The caller saves the end."""
        state, began = self._state, time.monotonic()
        state.is_stalled = False
        try:
            if state.is_asked_to_wait(now()):
                raise AskedToWaitError((state.not_before - now()) / 1000)
            while may_go_on() and state.reading:
                await self._step()
                if state.reading:
                    self._ledger.save()
        except OutOfTimeError:
            state.resume_at = now() + int(1000 * (self._client.pace.next_at - time.monotonic()))
        except AskedToWaitError as wait:
            state.not_before = now() + min(int(1000 * wait.seconds), DAY)
            self._stall(f"it has asked to be left alone for {max(wait.seconds / 60, 1):,.0f} min")
        except (FetchError, FileError) as error:
            self._stall(str(error))
        self._reading.millis += int(1000 * (time.monotonic() - began))
        if not state.reading:
            state.millis = 0 if self._reading.is_full else self._reading.millis
            state.full_millis = self._reading.millis if self._reading.is_full else state.full_millis

    async def _step(self) -> None:
        reading, slot = self._reading, self._client.pace.slot
        if not reading.has_begun:
            async with slot():
                await self._begin()
        elif reading.listings:
            async with slot():
                await self._read_listing(reading.listings[0])
            del reading.listings[0]
        elif reading.home_links is not None:
            self._begin_pages(reading.home_links)
        elif self._pages.seems_down:
            async with self._download(self._state.url, self._listings.known(self._state.url)):
                self._pages.failures_in_a_row = 0  # the site is up, so only those pages are broken
        elif await self._pages.read_batch():
            pass
        elif reading.is_full and not reading.has_asked_for_known:
            for known in self._store.every_resource():
                self._ledger.enqueue_many(
                    Target(r.url) for r in known if r.url and not r.is_listing
                )
            reading.has_asked_for_known = True
        else:
            self._finish()

    async def _begin(self) -> None:
        """Find out what the address is, and which sitemaps and feeds the site has."""
        state, reading, url = self._state, self._reading, self._state.url
        await self._client.read_robots(afresh=reading.is_full)
        known = self._listings.known(url)
        async with self._download(url, known) as (answer, path):
            is_first, is_changed = state.kind is None, answer.status == 200
            kind = kind_of(path, answer) if is_changed else state.kind
            if kind != state.kind and not is_first and state.items:
                raise FetchError("it gives something else than before, so its items are kept")
            assert kind
            state.kind, state.origin = kind, origin_of(answer.url)
            state.area = _area(url, answer.url) if kind == "site" else f"{state.origin}/"
            if is_first and (keys := self._ledger.adopt_listed(by_page=kind != "products")):
                known.named = "".join(keys) if kind == "products" else ""
                self._store.put_resource(listing_key(url), known)
                self._ledger.save()
            if kind != "site":
                self._listings.take(url, answer, path, kind)
            elif is_changed:
                self._take_home(answer, path)
        if kind == "site":
            self._store.mark_queued([key_of(answer.url)])
            self._listings.expect([*self._first_sitemaps(), *state.feeds])
        reading.home_links, reading.has_begun = reading.home_links or [], True

    def _take_home(self, answer: Answer, path: Path) -> None:
        with path.open("rb") as file:
            home = parse(answer._replace(is_html=True), file.read(PAGE.bytes))
        assert home
        state, known = self._state, validated(answer)
        known.is_listing = True
        feeds = (url for url in home.feeds if "comments" not in url and self._client.is_own(url))
        state.feeds, state.is_app = list(feeds)[:MOST_FEEDS], home.is_shell
        state.home_digest, self._reading.home_links = (
            wording_of(home),
            home.onward[:MOST_HOME_LINKS],
        )
        self._store.put_resource(listing_key(state.url), known)
        (old,) = self._store.resources([key_of(answer.url)])
        self._pages.take(Target(answer.url), old, Fetched(answer), replace(home, onward=[]))

    async def _read_listing(self, url: str) -> None:
        """A site need have no sitemap, and a feed only hastens what the others would find."""
        try:
            async with self._download(url, self._listings.known(url)) as (answer, path):
                kind = kind_of(path, answer) if answer.status == 200 else "sitemap"
                if kind in ("sitemap", "feed"):
                    self._listings.take(url, answer, path, kind)
        except (FetchError, FileError) as error:
            is_absent = isinstance(error, MissingError) or str(error) == DISALLOWED
            if url not in self._state.feeds and not (is_absent and url in self._first_sitemaps()):
                self._reading.fault = f"the sitemap {url} could not be read: {error}"

    def _first_sitemaps(self) -> list[str]:
        usual = [urljoin(self._state.area, name) for name in ("sitemap.xml", "/sitemap.xml")]
        return self._client.sitemaps or usual

    def _begin_pages(self, home_links: list[str]) -> None:
        state, reading = self._state, self._reading
        if reading.is_full and not reading.fault:
            state.has_sitemap = reading.has_sitemap
        retries, state.retries, reading.home_links = state.retries, [], None
        links = () if state.has_sitemap else self._pages.links_from(state.area, home_links, 0)
        self._ledger.enqueue([*retries, *links])

    def _finish(self) -> None:
        state, reading = self._state, self._reading
        is_app = state.is_app and not state.has_sitemap
        kept = self._ledger.remove_leaving()
        nothing = None if state.items else "no page was found that could be listed"
        state.error = APP if is_app else reading.fault or kept or nothing
        is_whole = state.has_sitemap or reading.failures <= MOST_FAILED * reading.pages
        self.has_seen_all = state.kind in ("site", "sitemap") and is_whole and not state.error
        state.reading, state.ticket = None, max(state.ticket, reading.ticket)
        state.read_at = state.ended_at = now()
        if reading.is_full:
            state.fully_read_at = now()
        self._store.forget_queued()

    def _stall(self, error: str) -> None:
        """The queue is kept, and the reading goes on from there at the next check."""
        state = self._state
        state.error, state.is_stalled, state.ended_at = error, True, now()
        state.ticket = max(state.ticket, self._reading.ticket)

    @asynccontextmanager
    async def _download(self, url: str, known: Resource) -> AsyncIterator[tuple[Answer, Path]]:
        """A listing may be large, so it goes to a file."""
        with tempfile.NamedTemporaryFile(prefix="eigenlink-") as file:
            answer = await self._client.get(url, known, LISTING, file, lambda to: True)
            if to := location(answer):
                raise MissingError(f"it redirects to {to}, which is not read: name that instead")
            if answer.status not in (200, 304) or (answer.status == 304 and not known.is_validated):
                is_missing = 400 <= answer.status < 500 and answer.status != 429
                raise (MissingError if is_missing else FetchError)(f"it answered {answer.status}")
            file.flush()
            try:
                yield answer, Path(file.name)
            except FileError as error:
                raise FileError(str(error).removeprefix(f"{file.name}: ")) from error


class MissingError(FetchError):
    """The server is well, and has no such file for us."""


def _area(given: str, reached: str) -> str:
    """The folder that a site's address names. /docs means /docs/, and /docs/index.html does too."""
    path = (path_of(given) or "").partition("?")[0]
    folder, _, name = path.rpartition("/")
    area = origin_of(reached) + (f"{path}/" if name and "." not in name else f"{folder}/")
    return area if is_within(reached, area) else urljoin(reached, ".")
