"""Which server holds a key: the only one, the sentinels' primary, or a shard of a cluster."""

from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, cast

from redis import Redis, RedisCluster, Sentinel, exceptions
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.connection import AbstractConnection
from redis.crc import key_slot
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError

from eigenlink.errors import UnavailableError
from eigenlink.storage.redis.breaker import Breaker
from eigenlink.storage.redis.failures import unreachable
from eigenlink.storage.redis.server import Server
from eigenlink.storage.redis.urls import Address, RedisUrl

TIMEOUT_SECONDS = 3
DISCOVERY_SECONDS = 1  # for one sentinel or node; the next is then asked


class OnePrimary:
    """A single server, or whichever one the sentinels name when a connection is made."""

    def __init__(self, url: RedisUrl) -> None:
        self.url = url
        self._sentinels = _sentinels(url) if url.kind == "sentinel" else None
        self._server = Server(lambda: connection(url, self._locate()))

    def server(self, key: str) -> Server:
        return self._server

    def servers(self) -> list[Server]:
        return [self._server]

    def discover(self) -> None:
        raise UnavailableError("this Redis is part of a cluster, so use redis+cluster://")

    def _locate(self) -> Address | None:
        if not self._sentinels:
            return next(iter(self.url.hosts), None)
        try:
            host, port = self._sentinels.discover_master(self.url.service)
        except MasterNotFoundError as error:
            refused = "AuthenticationError" in str(error)
            raise exceptions.ConnectionError(
                "the sentinels refuse this sentinel_password"
                if refused
                else f"no sentinel names a working primary for {self.url.service}"
            ) from None
        return host, port


class Cluster:
    """The map of slots is read at first use, and again when a server fails or redirects."""

    def __init__(self, url: RedisUrl) -> None:
        self.url = url
        self._slots: dict[int, Server] = {}
        self._servers: dict[Address, Server] = {}
        self._known = url.hosts
        self._discovered_at = 0.0
        self._breaker = Breaker()

    def server(self, key: str) -> Server:
        slot = key_slot(key.encode())
        if slot not in self._slots:
            self.discover()
        if slot not in self._slots:
            raise UnavailableError("Redis is unavailable: no shard of the cluster holds this site")
        return self._slots[slot]

    def servers(self) -> list[Server]:
        self.discover()
        return list(dict.fromkeys(self._slots.values()))

    def discover(self) -> None:
        self._breaker.check()
        started = monotonic()
        try:
            self._read_slots()
        except UnavailableError as error:
            self._breaker.failed(error, started, self._read_slots)
            raise
        finally:
            self._discovered_at = monotonic()

    def _read_slots(self) -> None:
        seeds = [ClusterNode(*address) for address in self._known]
        options = self.url.options | _patience(DISCOVERY_SECONDS)
        try:
            with RedisCluster(startup_nodes=seeds, require_full_coverage=False, **options) as found:
                slots, nodes = dict(found.nodes_manager.slots_cache), found.get_nodes()
        except (exceptions.RedisError, exceptions.RedisClusterException) as error:
            raise unreachable(error.__cause__ or error) from None
        addresses = [(node.host, node.port) for node in nodes]
        self._known = list(dict.fromkeys(self.url.hosts + addresses))
        self._servers = servers = {
            address: self._servers.get(address)
            or Server(partial(connection, self.url, address), self._look_for_successor)
            for address in addresses
        }
        self._slots = {slot: servers[held[0].host, held[0].port] for slot, held in slots.items()}

    def _look_for_successor(self) -> None:
        if monotonic() - self._discovered_at >= DISCOVERY_SECONDS:
            with suppress(UnavailableError):
                self.discover()


def connection(url: RedisUrl, address: Address | None) -> AbstractConnection:
    return cast(AbstractConnection, _client(url, address).connection_pool.make_connection())


def client(url: RedisUrl) -> Redis:
    """redis-py's own client, which RQ needs."""
    if url.kind == "sentinel":
        options = url.options | _patience(TIMEOUT_SECONDS)
        return cast(Redis, _sentinels(url).master_for(url.service, **options))
    return _client(url, next(iter(url.hosts), None))


def _client(url: RedisUrl, address: Address | None) -> Redis:
    where: dict[str, Any] = {"host": address[0], "port": address[1]} if address else {}
    return Redis(**where, **url.options, **_patience(TIMEOUT_SECONDS))


def _sentinels(url: RedisUrl) -> Sentinel:
    return Sentinel(url.hosts, sentinel_kwargs=url.sentinel_options | _patience(DISCOVERY_SECONDS))


def _patience(seconds: float) -> dict[str, Any]:
    """Left to itself, redis-py retries, and can so make a write twice."""
    return {
        "protocol": 2,
        "socket_timeout": seconds,
        "socket_connect_timeout": seconds,
        "retry": Retry(NoBackoff(), 0),
    }
