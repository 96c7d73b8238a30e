"""Requests for one source: only to its own hosts, and only where robots.txt allows."""

import io
from collections.abc import Callable
from typing import IO

from protego import Protego

from eigenlink.crawler.addresses import AddressPolicy
from eigenlink.crawler.fetcher import AGENT, Answer, Fetcher, FetchError, Limits
from eigenlink.crawler.pace import Pace
from eigenlink.domain.ids import origin_of, site_of, sites_of
from eigenlink.domain.sources import MINUTE, Resource, SourceState
from eigenlink.domain.times import apart, now
from eigenlink.importers.html.nodes import resolve

PAGE = Limits(10 << 20, 30, only_html=True)
LISTING = Limits(512 << 20, 600)  # a large shop's product feed
ROBOTS = Limits(1 << 20, 30)
MOST_REDIRECTS = 5
LONGEST_DELAY = 60  # seconds of Crawl-delay
ROBOTS_LAST = 60 * MINUTE
REDIRECTS = 301, 302, 303, 307, 308
DISALLOWED = "robots.txt disallows it"


class SourceClient:
    def __init__(self, state: SourceState, policy: AddressPolicy, deadline: float) -> None:
        self.pace = Pace(deadline)
        self._state, self._fetcher = state, Fetcher(policy, self.pace)
        self._use_robots()

    async def aclose(self) -> None:
        await self._fetcher.close()

    def is_own(self, url: str) -> bool:
        return site_of(url) == site_of(self._state.url)

    def may_hold_listing(self, url: str) -> bool:
        """A site may keep its sitemaps on another host, if its robots.txt says so."""
        return self.is_own(url) or site_of(url) in sites_of(self.sitemaps)

    def allows(self, url: str) -> bool:
        return not self.is_own(url) or self._robots.can_fetch(url, AGENT)

    async def read_robots(self, afresh: bool) -> None:
        """As RFC 9309 has it: a missing file allows all, and a failing server allows nothing."""
        state, body = self._state, io.BytesIO()
        if not afresh and apart(now(), state.robots.fetched_at) < ROBOTS_LAST:
            return
        url = f"{origin_of(state.url)}/robots.txt"
        answer = await self._follow(url, state.robots, ROBOTS, body, self.is_own, "GET")
        if answer.status >= 500 or answer.status == 429:
            raise FetchError(f"its robots.txt answered {answer.status}")
        if answer.status != 304:
            state.robots = validated(answer)
            state.robots_text = body.getvalue().decode("utf-8-sig", "replace")
        state.robots.fetched_at = now()
        self._use_robots()

    async def get(
        self,
        url: str,
        known: Resource,
        limits: Limits,
        body: IO[bytes],
        follows: Callable[[str], bool],
        method: str = "GET",
    ) -> Answer:
        """A redirect is followed if `follows` says so, and is otherwise the answer."""
        if not self.allows(url):
            raise FetchError(DISALLOWED)

        def may_follow(to: str) -> bool:
            return self.may_hold_listing(to) and self.allows(to) and follows(to)

        return await self._follow(url, known, limits, body, may_follow, method)

    async def _follow(
        self,
        url: str,
        known: Resource,
        limits: Limits,
        body: IO[bytes],
        follows: Callable[[str], bool],
        method: str,
    ) -> Answer:
        for _ in range(MOST_REDIRECTS + 1):
            answer = await self._fetcher.fetch(url, known, limits, body, method)
            if not ((url := location(answer)) and follows(url)):
                return answer
        raise FetchError(f"it redirects more than {MOST_REDIRECTS} times")

    def _use_robots(self) -> None:
        self._robots = Protego.parse(self._state.robots_text)
        named = (resolve(self._state.url, url) for url in self._robots.sitemaps)
        self.sitemaps = list(filter(None, named))
        self.pace.delay = min(self._robots.crawl_delay(AGENT) or 0, LONGEST_DELAY)


def location(answer: Answer) -> str:
    is_redirect = answer.status in REDIRECTS
    return resolve(answer.url, answer.headers.get("Location", "")) if is_redirect else ""


def validated(answer: Answer) -> Resource:
    """A resource with what lets the next request for it be conditional."""
    given = (answer.headers.get(name, "") for name in ("ETag", "Last-Modified"))
    is_good = answer.status == 200
    etag, modified = (each if is_good and each.isprintable() else "" for each in given)
    return Resource(answer.url, etag, modified, fetched_at=now())
