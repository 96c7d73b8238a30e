"""Who is behind a request under the public key: address, rate, and whether a crawler."""

import re
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any, NamedTuple, Self

from crawlerdetect import CrawlerDetect

from eigenlink.errors import InvalidError
from eigenlink_service.http.problems import TooManyError

RATE = 20  # requests a second from one client, in each API process
BURST_SECONDS = 15
CLIENTS_KEPT = 50_000

_LOCAL = ip_address("127.0.0.1"), ip_address("::1")  # where a proxy on this machine connects from
_FORWARDED_FOR = re.compile(r'\bfor="?([^",;]*)', re.IGNORECASE)  # RFC 7239


class Client(NamedTuple):
    address: str  # with IPv6, the /64 that one household or machine gets
    network: str  # what one provider or office can hand out freely
    claimed: str  # whom it says that it forwards for, which is not believed; or empty


class Clients:
    def __init__(
        self, proxies: Sequence[IPv4Network | IPv6Network], trusts_local: bool, rate: float
    ) -> None:
        self._proxies, self._trusts_local, self._rate = proxies, trusts_local, rate
        self._clear_at: OrderedDict[str, float] = OrderedDict()
        self._find = lru_cache(4096)(self._client)
        detector = CrawlerDetect()
        # Owners test their own pages in a headless browser; a crawler that drives one names itself.
        self._is_crawler = lru_cache(1024)(
            lambda agent: bool(detector.isCrawler(agent.replace("HeadlessChrome", "Chrome")))
        )

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> Self:
        try:
            named = env.get("EIGENLINK_TRUSTED_PROXIES", "").replace(",", " ").split()
            proxies = [ip_network(proxy, strict=False) for proxy in named if proxy != "none"]
            return cls(proxies, "none" not in named, float(env.get("EIGENLINK_RATE_LIMIT") or RATE))
        except ValueError as error:
            raise InvalidError(
                f"EIGENLINK_TRUSTED_PROXIES or EIGENLINK_RATE_LIMIT is wrong: {error}"
            ) from None

    def of(self, environ: Mapping[str, Any]) -> Client:
        return self._find(environ.get("REMOTE_ADDR") or "127.0.0.1", _forwarded(environ)[-500:])

    def is_crawler(self, environ: Mapping[str, Any]) -> bool:
        agent = environ.get("HTTP_USER_AGENT", "")[:500]
        return bool(agent) and self._is_crawler(agent)

    def charge(self, client: Client, requests: float = 1) -> None:
        """A leaky bucket: each client has a time at which its earlier requests are paid off."""
        if not self._rate:
            return
        now = time.monotonic()
        clear_at = max(self._clear_at.pop(client.address, now), now)
        is_over = clear_at - now > BURST_SECONDS
        self._clear_at[client.address] = clear_at if is_over else clear_at + requests / self._rate
        if len(self._clear_at) > CLIENTS_KEPT:
            self._clear_at.popitem(last=False)
        if is_over:
            raise TooManyError(f"one client may make {self._rate:g} requests a second")

    def _client(self, peer: str, forwarded: str) -> Client:
        """The nearest hop that is not one of the owner's proxies. Earlier ones can be made up."""
        address, hops = _address(peer), forwarded.split(",")
        # A local proxy vouches for one hop alone. If that is local too, it may be any client.
        is_trusted = (self._trusts_local and address in _LOCAL) or self._is_proxy(address)
        with suppress(ValueError):
            while hops and is_trusted:
                address = _address(hops.pop())
                is_trusted = self._is_proxy(address)
        own, shared = (32, 24) if address.version == 4 else (64, 48)
        own_range, network = (ip_network((address, bits), strict=False) for bits in (own, shared))
        return Client(str(own_range), str(network), _without_port(hops[-1]) if hops else "")

    def _is_proxy(self, address: IPv4Address | IPv6Address) -> bool:
        return any(address in proxy for proxy in self._proxies)


def _forwarded(environ: Mapping[str, Any]) -> str:
    """The addresses that proxies report, in the form of X-Forwarded-For."""
    reported: str | None = environ.get("HTTP_X_FORWARDED_FOR") or environ.get("HTTP_X_REAL_IP")
    if reported or "HTTP_FORWARDED" not in environ:
        return reported or ""
    return ",".join(_FORWARDED_FOR.findall(environ["HTTP_FORWARDED"]))


def _address(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(_without_port(text).partition("%")[0])
    return getattr(address, "ipv4_mapped", None) or address


def _without_port(hop: str) -> str:
    """Some load balancers write `192.0.2.1:4711` or `[2001:db8::1]:4711`."""
    hop = hop.strip()
    if hop.startswith("["):
        return hop[1:].partition("]")[0]
    return hop.partition(":")[0] if hop.count(":") == 1 else hop
