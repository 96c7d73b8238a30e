"""Reading a source's queue of pages, a few at a time."""

import asyncio
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from eigenlink.crawler.client import DISALLOWED, PAGE, SourceClient, location, validated
from eigenlink.crawler.fetcher import AGENT, Answer, FetchError
from eigenlink.crawler.ledger import Items, Ledger, digest_of
from eigenlink.crawler.links import first_page, hops_to, is_dated, is_worth_a_request
from eigenlink.crawler.pace import OutOfTimeError
from eigenlink.domain.ids import is_within, origin_of
from eigenlink.domain.items import ItemChange
from eigenlink.domain.patterns import PagePatterns
from eigenlink.domain.sources import Resource, Target, key_of, short_hash
from eigenlink.domain.times import DAY, apart, now
from eigenlink.errors import InvalidError
from eigenlink.importers.html.page import INDEX, NO_INDEX, NOT_HTML, REDIRECT, Page, Row
from eigenlink.importers.html.titles import shared_name

BATCH = 32
MOST_FAILURES_IN_A_ROW = 8
MOST_RETRIES, TRIES = 100, 4  # pages that the next checks ask for again
MOST_NAMES = 20  # a site has one for each language or section
REDIRECT_HOPS = 200  # so that a chain of redirects ends after a few
LASTMOD_LASTS = 7 * DAY  # then a page is downloaded although its lastmod is the same

MISSING, EXCLUDED = "it is missing (404 or 410)", "it matches exclude_patterns"
ELSEWHERE, DUPLICATE = "it is on another host", "a copy of another page"
SHELL = "a script draws its content"
_LEAVES = {401: "it asks for a password (401)", 404: MISSING, 410: MISSING}


class Fetched(NamedTuple):
    """An answer, with its page if it has one; or why there is no answer."""

    answer: Answer | None = None
    body: bytes = b""
    cause: str = ""  # it was not asked for
    failure: str = ""


class PageReader:
    def __init__(self, client: SourceClient, ledger: Ledger, patterns: PagePatterns) -> None:
        self._client, self._ledger, self._patterns = client, ledger, patterns
        self._state, self._store = ledger.state, ledger.store
        self.failures_in_a_row = 0

    @property
    def seems_down(self) -> bool:
        return self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW

    async def read_batch(self) -> bool:
        """False if no page waits. What stops a request is raised once the others are stored."""
        if not (targets := self._store.next_targets(BATCH)):
            return False
        known = self._store.resources([key_of(target.url) for target in targets])
        results = await asyncio.gather(
            *map(self._fetch, targets, known, strict=True), return_exceptions=True
        )
        rows = list(zip(targets, known, results, strict=True))
        done = {key_of(t.url): (t, old, got) for t, old, got in rows if isinstance(got, Fetched)}
        pages = {key: parse(got.answer, got.body) for key, (_, _, got) in done.items()}
        self.learn_site_name([page for page in pages.values() if page])
        onward = [link for key, row in done.items() for link in self.take(*row, pages[key])]
        self._store.drop_targets(len(targets))
        self._store.push(target for target, _, got in rows if not isinstance(got, Fetched))
        self._ledger.enqueue(onward)
        self._ledger.reading.pages += len(done)
        self._ledger.save()
        stops = [got for got in results if isinstance(got, BaseException)]
        for stop in sorted(stops, key=lambda stop: isinstance(stop, OutOfTimeError)):
            raise stop
        return True

    def learn_site_name(self, pages: Sequence[Page]) -> None:
        """A few pages may share a series' name, so they count only while no name is known."""
        names, titles = self._state.site_names, [page.title for page in pages]
        if (name := shared_name(titles)) and (len(titles) >= BATCH / 2 or not names):
            self._state.site_names = list(dict.fromkeys([*names, name]))[:MOST_NAMES]

    def take(
        self, target: Target, old: Resource | None, got: Fetched, page: Page | None
    ) -> list[Target]:
        """Record what came of a target, and give the pages that it leads to."""
        key, answer, before = key_of(target.url), got.answer, old or Resource(target.url)
        new = replace(
            validated(answer) if answer and answer.status != 304 else before,
            url=target.url,
            lastmod=target.lastmod or ("" if target.is_doubtful else before.lastmod),
            hint=target.hint or before.hint,
            digest=before.digest,
        )
        if got.failure:
            self._fail(target, old, got.failure)
            return []
        if answer and answer.status == 304:
            self._ledger.record(key, old, _noting_lastmod(before, new))
            return []
        cause, items = got.cause or self._cause(target, answer, page), None
        if cause == ELSEWHERE and self._state.kind == "feed":
            cause, items = "", _checked([{"item": target.url, **new.hint}])
        elif page and not cause:
            items = self._items(key, page, new.hint)
            cause = "" if items else "its fields can't be used"
        if cause in (MISSING, NO_INDEX, REDIRECT) and not before.items:
            self._ledger.mark_gone(target.url)
        if cause == MISSING and target.is_named and not before.items:
            self._retry(target)  # a sitemap can be published a moment before its pages
        if got.cause:
            new = replace(new, etag="", last_modified="", fetched_at=0)
        is_same = items is not None and digest_of(items) == before.digest
        new = replace(_noting_lastmod(before, new) if is_same else new, cause=cause)
        self._ledger.record(key, old, new, None if cause else items)
        return list(self._onward(target, answer, page, cause))

    def links_from(self, url: str, links: Sequence[str], hops: int) -> Iterator[Target]:
        for link in links:
            is_wanted = is_within(link, self._state.area) and is_worth_a_request(link)
            if is_wanted and (distance := hops_to(link, url, hops)) is not None:
                yield Target(link, hops=distance)

    async def _fetch(self, target: Target, old: Resource | None) -> Fetched | None:
        """None if it must wait until the site is known to be up."""
        url, old = target.url, old or Resource()
        if cause := self._why_not_asked(url):
            return Fetched(cause=cause)
        async with self._client.pace.slot():
            if self.seems_down:
                return None
            return await self._request(target, old)

    async def _request(self, target: Target, old: Resource) -> Fetched:
        url = target.url

        def is_same_page(to: str) -> bool:
            return key_of(to) == key_of(url)

        try:
            if _is_vouched_for(target, old):
                answer = await self._client.get(url, old, PAGE, io.BytesIO(), is_same_page, "HEAD")
                if not (answer.status in _LEAVES or location(answer) or answer.robots):
                    return Fetched(answer._replace(status=304))
            answer = await self._client.get(url, old, PAGE, body := io.BytesIO(), is_same_page)
            if not (answer.status in (200, 304, *_LEAVES) or location(answer)):
                raise FetchError(f"it answered {answer.status}")
        except FetchError as error:
            self.failures_in_a_row += 1
            return Fetched(failure=str(error))
        self.failures_in_a_row = 0
        return Fetched(answer, body.getvalue())

    def _why_not_asked(self, url: str) -> str:
        if not self._client.is_own(url):
            return ELSEWHERE
        # An index's later pages are not listed, but they lead to older ones that are.
        first = first_page(url)
        is_start = key_of(first) in (key_of(self._state.area), key_of(origin_of(url) + "/"))
        if self._patterns.covers(first) and not is_start:
            return EXCLUDED
        return "" if self._client.allows(url) else DISALLOWED

    def _cause(self, target: Target, answer: Answer | None, page: Page | None) -> str:
        """Why an answer gives nothing to list."""
        if not page:
            assert answer
            return _LEAVES.get(answer.status) or (REDIRECT if location(answer) else NOT_HTML)
        if page.exclusion:
            return page.exclusion
        if key_of(page.url) != key_of(target.url):
            return DUPLICATE
        if self._patterns.covers(page.url):
            return EXCLUDED
        if page.is_shell:
            return "" if target.is_named or self._state.has_sitemap else SHELL
        # A site under repair, or one that never answers 404, gives one page at every address.
        is_home = key_of(page.url) == key_of(self._state.area)
        if wording_of(page) == self._state.home_digest and not is_home:
            return "a copy of the home page"
        if target.is_named or self._state.has_sitemap:
            return ""
        is_calendar = is_dated(page.url) and not (page.product or page.is_article)
        if is_calendar or first_page(page.url) != page.url:
            return INDEX
        return DUPLICATE if self._repeats_title(page) else ""

    def _repeats_title(self, page: Page) -> bool:
        """Whether a query only sorts or filters a page that has been read."""
        address, _, query = page.url.partition("?")
        name, key = short_hash(f"{key_of(address)} {page.title} {page.heading}"), key_of(page.url)
        holder = self._store.claims([name])[0] if query else ""
        if not holder and (query or any(link.startswith(f"{address}?") for link in page.onward)):
            self._store.put_claims({name: key})
        return holder not in ("", key)

    def _items(self, key: str, page: Page, hint: Row) -> Items:
        rows = page.rows(self._state.site_names)
        if page.is_shell and wording_of(page) == self._state.home_digest:
            rows = [{"item": page.url}]  # its title is the app's, so visitors must give its own
        rows = [
            hint | {name: value for name, value in row.items() if _is_given(value)} for row in rows
        ]
        if not (skus := [row["item"] for row in rows if "url" in row]):
            return _checked(rows)
        # A SKU has one page. A moved page takes it over, and a translation stands beside it.
        language = page.fields["language"] or ""
        holder, _, its_language = self._store.claims(skus[:1])[0].partition(" ")
        if holder not in ("", key) and its_language != language:
            best = max(rows, key=lambda row: row["available"])
            return _checked([best | {"item": page.url, "url": None}])
        self._store.put_claims(dict.fromkeys(skus, f"{key} {language}"))
        return _checked(rows)

    def _onward(
        self, target: Target, answer: Answer | None, page: Page | None, cause: str
    ) -> Iterator[Target]:
        """Links are followed only on a site that has no sitemap; where a page has moved, always."""
        moved = [page.url] if page and cause == DUPLICATE else [location(answer)] if answer else []
        for url in page.onward if page and cause == REDIRECT else moved:
            hops = hops_to(url, target.url, target.hops + REDIRECT_HOPS)
            if hops is not None and is_within(url, self._state.area):
                yield replace(target, url=url, hops=hops, is_doubtful=False, tries=0)
        is_crawling = self._state.kind == "site" and not self._state.has_sitemap
        if page and is_crawling and (cause != DUPLICATE or first_page(target.url) != target.url):
            links = list(self.links_from(target.url, page.onward, target.hops))
            is_empty_index = first_page(target.url) != target.url and not page.fields["links"]
            yield from (
                each for each in links if not (is_empty_index and first_page(each.url) != each.url)
            )

    def _fail(self, target: Target, old: Resource | None, failure: str) -> None:
        """A page that fails keeps its items. A new one is listed by what a feed says of it."""
        self._ledger.reading.failures += 1
        self._retry(target)
        if old and old.items:
            return
        page, key = Resource(target.url, hint=target.hint), key_of(target.url)
        if target.hint.get("title") and not self._patterns.covers(target.url):
            self._ledger.record(key, old, page, _checked([{"item": target.url, **target.hint}]))
        else:
            self._ledger.record(key, old, replace(page, cause=failure))

    def _retry(self, target: Target) -> None:
        if target.tries + 1 < TRIES and len(self._state.retries) < MOST_RETRIES:
            self._state.retries.append(replace(target, tries=target.tries + 1, is_doubtful=True))


def parse(answer: Answer | None, body: bytes) -> Page | None:
    if not (answer and answer.status == 200 and answer.is_html):
        return None
    # A header may speak to one crawler alone, as in "otherbot: noindex".
    for_other = re.compile(rf"\s*(?!{AGENT}|max-|unavailable_after)[\w-]+\s*:", re.IGNORECASE)
    robots = ",".join(header for header in answer.robots if not for_other.match(header))
    with suppress(LookupError):  # the header's charset outranks the page's own
        if answer.charset:
            return Page.parse(
                LexborHTMLParser(body.decode(answer.charset, "replace")), answer.url, robots
            )
    return Page.parse(LexborHTMLParser(body, encoding=True), answer.url, robots)


def wording_of(page: Page) -> str:
    return short_hash(f"{page.title} {page.fields['text']}")


def _is_vouched_for(target: Target, old: Resource) -> bool:
    """Whether its lastmod says that a page is unchanged, where its server has no way to say so."""
    lasts = DAY if old.items and old.items != [old.url] else LASTMOD_LASTS  # prices change unsaid
    is_recent = apart(now(), old.fetched_at) < lasts and not target.is_doubtful
    is_same = bool(old.lastmod) and target.lastmod in ("", old.lastmod)
    return is_same and is_recent and old.cause != MISSING and not old.is_validated


def _noting_lastmod(before: Resource, new: Resource) -> Resource:
    """For a page that has not changed. Some sitemaps give the present time for every page."""
    is_idle = before.is_lastmod_idle or before.lastmod not in ("", new.lastmod)
    return replace(new, is_lastmod_idle=is_idle and bool(new.lastmod))


def _is_given(value: object) -> bool:
    return value is False or bool(value)


def _checked(rows: Sequence[Row]) -> Items:
    items = {}
    for row in rows:
        with suppress(InvalidError, msgspec.ValidationError):
            item, fields = msgspec.convert(row, ItemChange).checked()
            items[item] = fields
    return items
