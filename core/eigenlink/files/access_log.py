"""People's page views in an nginx or Apache log, in the common or the combined format."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import urlsplit

from crawlerdetect import CrawlerDetect

from eigenlink.files.cells import CHUNK, Cells
from eigenlink.files.dates import parse_written
from eigenlink.files.gone import GonePages
from eigenlink.files.options import ReadOptions
from eigenlink.files.report import FileError, Report
from eigenlink.files.source import Source

_QUOTED = r'[^"\\]*(?:\\.[^"\\]*)*'
LINE = re.compile(
    r"(?:(?P<host>[^\s,]+) (?=[\da-f]*[.:]))?(?P<client>[^\s,]+)(?:, \S+)* \S+ \S+ "
    r"\[(?P<minute>\d\d/\w{3}/\d{4}:\d\d:\d\d):(?P<second>\d\d)(?P<zone> [+-]\d{4})\] "
    rf'"(?P<request>{_QUOTED})" (?P<status>\d{{3}}) \S+(?: "{_QUOTED}" "(?P<agent>{_QUOTED})")?'
)
_FIELD = re.compile(rf'"{_QUOTED}"|\[[^]]*]|\S+')
_ASSET = re.compile(
    r"\.(css|m?js|map|json|xml|rss|atom|txt|webmanifest|wasm|ico|png|jpe?g|gif|svg|webp|avif|bmp"
    r"|woff2?|[ot]tf|eot|mp[34]|webm|ogg|m3u8|ts)$|/(feed|rss)/?$"
    r"|^/(api|v1|wp-json|_next|cdn-cgi|\.well-known)/|/(admin-ajax|wp-cron|xmlrpc)\.php$",
    re.IGNORECASE,
)
_ESCAPED_BYTE = re.compile(r"\\x(?=[\dA-Fa-f]{2})")

FEW_ADDRESSES = 10
_ADDRESSES_KEPT = 50_000


def read_access_log(
    source: Source, options: ReadOptions, report: Report, secret: bytes, gone: GonePages
) -> Iterator[Cells]:
    """Visits, with paths for items. Every answer that a page gave is also told to `gone`."""
    report.format = "access log"
    if not options.base_url:
        raise FileError("a log holds only paths: pass --base-url, such as https://example.org")
    own_host = _host(urlsplit(options.base_url).netloc)
    is_bot = lru_cache(maxsize=1 << 16)(CrawlerDetect().is_crawler)
    key = hashlib.sha256(b"visitors of a log:" + secret).digest()
    traffic = _Traffic()
    numbered = enumerate(source.lines(errors="replace"), 1)
    while chunk := list(islice(numbered, CHUNK)):
        visits = []
        for number, line in chunk:
            if not (found := LINE.match(line)) or (minute := _time(found)) is None:
                if line.strip():
                    report.skip(number, "not in the common or combined log format")
                continue
            host, client, _, second, _, request, status, agent = found.groups()
            method, path = _page(request)
            if host and _host(host) != own_host:
                report.skip(number, "another site's request")
                continue
            if path is None:
                report.skip(number, "an asset, not a page")
                continue
            if method not in ("GET", "HEAD"):
                report.skip(number, "not a GET request")
                continue
            if agent is None:
                report.note("this log has no user agents, so bots can't be told from people")
            time = minute + int(second)
            bot = agent is not None and (agent in ("", "-") or is_bot(agent))
            gone.see(path, int(status), time, bot)
            if bot:
                report.skip(number, "a bot")
            elif method == "HEAD":
                report.skip(number, "not a GET request")
            elif status not in ("200", "304"):
                report.skip(number, "a redirect" if status[0] == "3" else "not a successful view")
            else:
                if options.client_field != 1:
                    client = _field(line, options.client_field, number) or client
                traffic.see(client)
                visitor = hashlib.blake2b(f"{client} {agent}".encode(), key=key, digest_size=12)
                visits.append((number, f"log-{visitor.hexdigest()}", path, time))
        if visits:
            lines, users, items, times = zip(*visits, strict=True)
            yield Cells(False, {"user": users, "item": items, "time": times}, lines)
    traffic.warn(report)


class _Traffic:
    """Counts views by address, in memory only, to notice a proxy that stands for everyone."""

    def __init__(self) -> None:
        self.total = 0
        self.views: Counter[str] = Counter()

    def see(self, address: str) -> None:
        self.total += 1
        self.views[address] += 1
        if len(self.views) > _ADDRESSES_KEPT:
            self.views = Counter(dict(self.views.most_common(_ADDRESSES_KEPT // 10)))

    def warn(self, report: Report) -> None:
        busiest = self.views.most_common(FEW_ADDRESSES)
        share = sum(count for _, count in busiest) / max(self.total, 1)
        if share > 0.5 and self.total >= 5 * FEW_ADDRESSES:
            who = f"{len(busiest)} addresses make" if len(busiest) > 1 else "one address makes"
            report.note(
                f"{who} {share:.0%} of the page views. Behind a CDN or a proxy, name the field "
                "that holds the visitor's address: --client-field -1 is the last"
            )


def _time(found: re.Match[str]) -> float | None:
    return _minute(found["minute"], found["zone"])


@lru_cache(maxsize=1024)
def _minute(minute: str, zone: str) -> float | None:
    try:
        return parse_written(minute + zone).timestamp()
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=1 << 14)
def _page(request: str) -> tuple[str, str | None]:
    """The method, and the path with its query; None for an asset. A garbled one has no method."""
    method, _, rest = request.partition(" ")
    target = _ESCAPED_BYTE.sub("%", rest.partition(" HTTP/")[0]).replace('\\"', "%22")
    if not target.startswith("/"):
        return "", ""
    return method, None if _ASSET.search(target.partition("?")[0]) else target


def _host(name: str) -> str:
    return name.lower().partition(":")[0].removeprefix("www.")


def _field(line: str, position: int, number: int) -> str | None:
    """The first address in a field; None where the request came by no proxy."""
    fields: list[str] = _FIELD.findall(line)
    if abs(position) > len(fields):
        raise FileError(
            f"line {number}: --client-field {position}, but it has {len(fields)} fields"
        )
    address = fields[position - (position > 0)].strip('"').partition(",")[0].strip()
    return None if address in ("", "-") else address
