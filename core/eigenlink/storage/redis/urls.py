"""What REDIS_URL says. No error here quotes it, since it may hold a password."""

import os
import re
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from eigenlink.errors import EigenlinkError

Address = tuple[str, int]

_SCHEME = re.compile(r"unix|redis(?P<tls>s?)(?:\+(?P<kind>sentinel|cluster))?")
_TLS_OPTIONS = "ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs"
_OPTIONS = "replicas", "db", "sentinel_username", "sentinel_password", *_TLS_OPTIONS


@dataclass(frozen=True)
class RedisUrl:
    kind: str  # server, sentinel or cluster
    hosts: list[Address]  # none for a Unix socket
    service: str  # what the sentinels call the primary
    replicas: int | None
    options: dict[str, Any] = field(repr=False)  # redis-py's, for a server that holds data
    sentinel_options: dict[str, Any] = field(repr=False)

    @classmethod
    def parse(cls, text: str, variable: str = "REDIS_URL") -> Self:
        try:
            return cls._parse(text)
        except EigenlinkError as error:
            cause = str(error)
        except ValueError:
            cause = "a host, port or number in it can't be read"
        raise EigenlinkError(f"{variable} is not a Redis URL: {cause}")

    @classmethod
    def _parse(cls, text: str) -> Self:
        # Newer Pythons take a bracket for the one IPv6 host, and refuse a list of hosts.
        start, at, rest = text.rpartition("@")
        url = urlsplit(start + at + rest.replace("[", "%5B").replace("]", "%5D"))
        if not (scheme := _SCHEME.fullmatch(url.scheme)) or "://" not in text:
            raise EigenlinkError(
                "it must start with redis://, redis+sentinel://, redis+cluster://, "
                "one of those with rediss, or unix://"
            )
        if "@" in url.path + url.query + url.fragment:
            raise EigenlinkError("percent-encode any of @ / ? # % in a password")
        kind, query = scheme["kind"] or "server", dict(parse_qsl(url.query))
        if query.keys() - _OPTIONS:
            raise EigenlinkError(f"its only options are {', '.join(_OPTIONS)}")
        tls: dict[str, Any] = {name: query[name] for name in _TLS_OPTIONS if name in query}
        if tls.get("ssl_cert_reqs", "required") not in ("required", "none"):
            raise EigenlinkError("ssl_cert_reqs must be required or none")
        if scheme["tls"]:
            tls["ssl"] = True
        elif tls:
            raise EigenlinkError("its ssl options need rediss in place of redis")
        options = tls | {
            "username": unquote(url.username or "") or None,
            "password": unquote(url.password or "") or None,
        }
        hosts, service, db = [], "", url.path.strip("/")
        if url.scheme == "unix":
            options["unix_socket_path"], db = unquote(url.path), ""
        else:
            port = 26379 if kind == "sentinel" else 6379
            names = unquote(url.netloc.rpartition("@")[2]).split(",")
            hosts = [_address(name, port) for name in names]
        if kind == "sentinel":
            service, _, db = db.partition("/")
            if not service:
                raise EigenlinkError("name the sentinels' service after the hosts, as /NAME")
        if kind == "server" and len(hosts) > 1:
            raise EigenlinkError("several hosts need redis+sentinel:// or redis+cluster://")
        if number := _count(query.get("db", db) or "0"):
            if kind == "cluster":
                raise EigenlinkError("a cluster has only database 0")
            options["db"] = number
        replicas = _count(query["replicas"]) if "replicas" in query else None
        login = {name: query.get(f"sentinel_{name}") for name in ("username", "password")}
        return cls(kind, hosts, unquote(service), replicas, options, tls | login)


def queue_url(data_url: str) -> RedisUrl:
    """Where RQ keeps its jobs: beside the data, unless EIGENLINK_QUEUE_URL says otherwise."""
    text = os.environ.get("EIGENLINK_QUEUE_URL")
    url = RedisUrl.parse(text, "EIGENLINK_QUEUE_URL") if text else RedisUrl.parse(data_url)
    if url.kind == "cluster":
        raise EigenlinkError(
            "the job queue can't be on Redis Cluster: "
            "set EIGENLINK_QUEUE_URL to a single Redis, or to one under Sentinel"
        )
    return url


def _address(host: str, default_port: int) -> Address:
    parts = urlsplit(f"//{host}")
    return parts.hostname or "localhost", parts.port or default_port


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError
    return int(text)
