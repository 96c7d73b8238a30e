"""People's page views in an nginx or Apache log, in the common or the combined format."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from crawlerdetect import CrawlerDetect

from eigenlink.domain.ids import item_id, origin_of
from eigenlink.errors import InvalidError
from eigenlink.importers.cells import CHUNK, Cells
from eigenlink.importers.dates import parse_written
from eigenlink.importers.gone import SERVED, GonePages
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.source import TextFile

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
    source: TextFile, options: ReadOptions, report: FileReport, secret: bytes, gone: GonePages
) -> Iterator[Cells]:
    """The visits. Every answer that a page gave, to anyone, is also told to `gone`."""
    report.format = "access log"
    if not options.base_url:
        raise FileError("a log holds only paths: pass --base-url, such as https://example.org")
    log = _Log(origin_of(options.base_url), options.client_field, secret, gone)
    numbered = enumerate(source.lines(errors="replace"), 1)
    while chunk := list(islice(numbered, CHUNK)):
        visits = []
        for number, line in chunk:
            if not isinstance(visit := log.visit(line), str):
                visits.append((number, *visit))
            elif line.strip():
                report.skip(number, visit)
        if visits:
            lines, users, items, times = zip(*visits, strict=True)
            yield Cells(False, {"user": users, "item": items, "time": times}, lines)
    if log.lacks_agents:
        report.note("this log has no user agents, so bots can't be told from people")
    log.traffic.warn(report)


class _Log:
    def __init__(self, origin: str, client_field: int, secret: bytes, gone: GonePages) -> None:
        self.origin, self.client_field, self.gone = origin, client_field, gone
        self.host = _host(origin.partition("//")[2])
        self.key = hashlib.sha256(b"visitors of a log:" + secret).digest()
        self.traffic = _Traffic()
        self.lacks_agents = False

    def visit(self, line: str) -> tuple[str, str, float] | str:
        """The visitor, the page and the time; or why this line is no visit."""
        found = LINE.match(line)
        if not found or (minute := _minute(found["minute"], found["zone"])) is None:
            return "not in the common or combined log format"
        host, client, _, second, _, request, status, agent = found.groups()
        if host and _host(host) != self.host:
            return "another site's request"
        if not request.startswith(("GET /", "HEAD /")):
            return "not a GET request"
        if (url := _page(self.origin, request)) is None:
            return "an asset, not a page"
        self.gone.see(url, status, time := minute + int(second))
        if request.startswith("HEAD"):
            return "not a GET request"
        if status not in SERVED:
            return "a redirect" if status.startswith("3") else "not a successful view"
        if agent is None:
            self.lacks_agents = True
        elif _is_bot(agent):
            return "a bot"
        if self.client_field != 1:
            client = _field(line, self.client_field) or client
        self.traffic.see(client)
        visitor = hashlib.blake2b(f"{client} {agent}".encode(), key=self.key, digest_size=12)
        return f"log-{visitor.hexdigest()}", url, time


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

    def warn(self, report: FileReport) -> None:
        busiest = self.views.most_common(FEW_ADDRESSES)
        share = sum(count for _, count in busiest) / max(self.total, 1)
        if share > 0.5 and self.total >= 5 * FEW_ADDRESSES:
            who = f"{len(busiest)} addresses make" if len(busiest) > 1 else "one address makes"
            report.note(
                f"{who} {share:.0%} of the page views. Behind a CDN or a proxy, name the field "
                "that holds the visitor's address: --client-field -1 is the last"
            )


@lru_cache(maxsize=1 << 15)
def _is_bot(agent: str) -> bool:
    return agent in ("", "-") or bool(CrawlerDetect().is_crawler(agent[:500]))


@lru_cache(maxsize=1024)
def _minute(minute: str, zone: str) -> float | None:
    try:
        return parse_written(minute + zone).timestamp()
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=1 << 14)
def _page(origin: str, request: str) -> str | None:
    """The URL as live traffic would bring it; None for an asset, or for what is too long."""
    target = request.partition(" ")[2].partition(" HTTP/")[0]
    if _ASSET.search(target.partition("?")[0]):
        return None
    try:
        return item_id(origin + _ESCAPED_BYTE.sub("%", target).replace('\\"', "%22"))
    except InvalidError:
        return None


def _host(name: str) -> str:
    return name.lower().partition(":")[0].removeprefix("www.")


def _field(line: str, position: int) -> str | None:
    """The first address in a field; None where the request came by no proxy."""
    fields: list[str] = _FIELD.findall(line)
    field = fields[position - (position > 0)] if abs(position) <= len(fields) else "-"
    address = field.strip('"').partition(",")[0].strip()
    return None if address in ("", "-") else address
