"""One HTTP request, within limits of address, size and time. It follows no redirect."""

import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import IO, NamedTuple

import aiohttp
from yarl import URL

from eigenlink.crawler.addresses import AddressPolicy
from eigenlink.crawler.pace import Pace
from eigenlink.domain.sources import Resource

AGENT = "Eigenlink"
USER_AGENT = f"{AGENT}/{version('eigenlink')} (a crawler for the site's own recommendations)"
TRIES = 3
LONGEST_PAUSE = 30  # seconds; a longer Retry-After ends the reading until then
_BUSY = 429, 503


class Limits(NamedTuple):
    bytes: int  # after decompression
    seconds: int
    only_html: bool = False


class Answer(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    charset: str | None
    is_html: bool
    robots: list[str]  # its X-Robots-Tag headers


class FetchError(Exception):
    """There is no usable answer. The message says why, without the URL."""


class AskedToWaitError(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Fetcher:
    def __init__(self, policy: AddressPolicy, pace: Pace) -> None:
        self._policy, self._pace = policy, pace
        self._refusal: str | None = None
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(socket_factory=self._socket),
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip, deflate"},
            cookie_jar=aiohttp.DummyCookieJar(),
            max_field_size=1 << 16,  # a Content-Security-Policy can be long
        )

    async def close(self) -> None:
        await self._session.close()

    async def fetch(
        self, url: str, known: Resource, limits: Limits, body: IO[bytes], method: str = "GET"
    ) -> Answer:
        """Ask for a URL unless it is as `known` has it, and write a new body to `body`."""
        validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
        headers = {name: value for name, value in validators.items() if value}
        for _ in range(TRIES):
            await self._pace.wait()
            answer = await self._request(method, url, headers, limits, body)
            if answer.status not in _BUSY:
                break
            pause = _retry_after(answer.headers.get("Retry-After", ""))
            self._pace.back_off(pause or float(answer.status == 429))
            if pause > LONGEST_PAUSE:
                raise AskedToWaitError(pause)
            if not pause and answer.status != 429:
                break
        return answer

    async def _request(
        self, method: str, url: str, headers: dict[str, str], limits: Limits, body: IO[bytes]
    ) -> Answer:
        began, self._refusal = time.monotonic(), None
        timeout = aiohttp.ClientTimeout(total=limits.seconds, connect=10, sock_read=30)
        try:
            async with self._session.request(
                method,
                URL(url, encoded=True),
                headers=headers,
                timeout=timeout,
                allow_redirects=False,
            ) as response:
                self._pace.answered(time.monotonic() - began)
                is_html = "html" in response.content_type or "Content-Type" not in response.headers
                if response.status == 200 and (is_html or not limits.only_html):
                    await _copy(response, body, limits.bytes)
                robots = response.headers.getall("X-Robots-Tag", [])
                return Answer(
                    url, response.status, response.headers, response.charset, is_html, robots
                )
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            self._pace.back_off()
            raise FetchError(self._refusal or _cause(error)) from error

    def _socket(self, info: aiohttp.AddrInfoType) -> socket.socket:
        """Every connection is made with a socket from here, after its name has been resolved."""
        family, kind, protocol, _, address = info
        if refusal := self._policy.refusal(str(address[0])):
            self._refusal = refusal
            raise PermissionError(refusal)
        return socket.socket(family, kind, protocol)


async def _copy(response: aiohttp.ClientResponse, body: IO[bytes], most: int) -> None:
    size = 0
    async for piece in response.content.iter_chunked(1 << 16):
        if max(size := size + len(piece), response.content_length or 0) > most:
            raise FetchError(f"it is larger than {most >> 20} MB")
        body.write(piece)


def _retry_after(value: str) -> float:
    """Seconds, or an HTTP date. 0 if it is neither."""
    if value.strip().isdecimal():
        return float(value[:20])
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return 0


def _cause(error: Exception) -> str:
    match error:
        case TimeoutError():
            return "it did not answer in time"
        case aiohttp.ClientConnectorDNSError():
            return "its host name is not known"
        case aiohttp.ClientSSLError():
            return "its TLS certificate is not valid, or it does not speak TLS"
        case aiohttp.ClientConnectorError():
            return "it could not be connected to"
        case _:
            return "its answer was cut off or damaged"
