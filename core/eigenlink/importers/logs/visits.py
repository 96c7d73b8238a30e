"""The rules that find people's page views among the requests of any log."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Self

import msgspec
from crawlerdetect import CrawlerDetect

from eigenlink.domain.ids import item_id, origin_of, path_of, shown
from eigenlink.errors import InvalidError
from eigenlink.importers.cells import Cells
from eigenlink.importers.logs.assets import EMBEDDED, Requested, resource_at
from eigenlink.importers.logs.gone import SERVED, GonePages
from eigenlink.importers.logs.request import LoggedRequest
from eigenlink.importers.logs.traffic import Traffic
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.pseudonyms import Pseudonyms
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.runs import chunks
from eigenlink.importers.spool import Spool

_AN_ASSET, _ANOTHER_SITE = "an asset, not a page", "another site's request"
_PAGE_TYPES = ("text/html", "application/xhtml", "application/pdf")
_ABSOLUTE = re.compile(r"https?://([^/?]*)/?(.*)", re.DOTALL)
_ESCAPED_BYTE = re.compile(r"\\x(?=[\dA-Fa-f]{2})")


class _Answer(msgspec.Struct, gc=False):
    """What a URL answered. It was a visit if there is no `cause` against that."""

    line: int
    url: str
    status: str
    time: float
    visitor: str
    cause: str | None


class Logs:
    """The logs of one command."""

    _doubtful: Spool[tuple[int, list[_Answer]]]  # with the log's place in `_reports`

    def __init__(
        self, options: ReadOptions, pseudonyms: Pseudonyms, is_listed: Callable[[str], bool]
    ) -> None:
        self.gone = GonePages()
        self._origin = origin_of(options.base_url) if options.base_url else ""
        self._host = _host(self._origin.partition("//")[2])
        self._visitor, self._is_listed = lru_cache(1 << 12)(pseudonyms.of_visitor), is_listed
        self._reports: list[FileReport] = []
        self._vouched: set[str] = set()  # pages that look like assets

    @contextmanager
    def reading(self) -> Iterator[Self]:
        """Holds the temporary file that `visits` and `doubtful_visits` share."""
        with ExitStack() as owner:
            self._doubtful = Spool(owner)
            yield self

    def visits(self, requests: Iterable[LoggedRequest], report: FileReport) -> Iterator[Cells]:
        """One log's visits, but for those to doubtful URLs, which wait until all is read."""
        if not self._origin:
            raise FileError("a log holds only paths: pass --base-url, such as https://example.org")
        self._reports.append(report)
        traffic, other_host = Traffic(), None
        for chunk in chunks(requests):
            answers: dict[Requested, list[_Answer]] = {Requested.PAGE: [], Requested.DOUBTFUL: []}
            for request in chunk:
                host, path = _host_and_path(request.target, request.host)
                if host and host != self._host:
                    other_host = host
                    report.skip(request.line, _ANOTHER_SITE)
                elif request.method not in ("GET", "HEAD") or not path.startswith("/"):
                    report.skip(request.line, "not a GET request")
                elif (found := self._page(request, path)) is None:
                    report.skip(request.line, _AN_ASSET)
                else:
                    answers[found[1]].append(answer := self._answer(request, found[0], report))
                    if found[1] is Requested.PAGE and not answer.cause:
                        traffic.see(request.client)
            if doubtful := answers[Requested.DOUBTFUL]:
                self._doubtful.add((len(self._reports) - 1, doubtful))
            yield from self._counted(answers[Requested.PAGE], report)
        if other_host and not traffic.total:
            report.note(f"this log has requests to {shown(other_host)}: is --base-url right?")
        traffic.warn(report)

    def vouch_for(self, page: str) -> None:
        """Take note that this is a page, whatever it looks like."""
        path = self._origin and path_of(page)
        if path and resource_at(path.removesuffix("/")) is Requested.DOUBTFUL:
            self._vouched.add(page)

    def doubtful_visits(self, key_of: Callable[[str], str]) -> Iterator[tuple[FileReport, Cells]]:
        """The visits to doubtful URLs that a catalogue or a log has shown to be pages."""
        vouched = set(map(key_of, self._vouched))
        is_page = lru_cache(1 << 14)(lambda url: key_of(url) in vouched or self._is_listed(url))
        for log, rows in self._doubtful:
            report, answers = self._reports[log], []
            for answer in rows:
                if is_page(answer.url):
                    answers.append(answer)
                else:
                    report.skip(answer.line, _AN_ASSET)
            yield from ((report, cells) for cells in self._counted(answers, report))

    def _page(self, request: LoggedRequest, path: str) -> tuple[str, Requested] | None:
        """A request's URL, unless it is surely an asset's."""
        url, resource = _located(self._origin, path)
        # Only a page has pictures and styles, or a link that leads to another page.
        referring = request.referrer and _doubtful_path(request.referrer, self._host)
        if referring and (resource is Requested.PAGE or EMBEDDED.search(path)):
            self._vouched.add(_located(self._origin, referring)[0])
        if resource is Requested.ASSET:
            return None
        if request.content_type and request.status == "200":
            if not request.content_type.lower().startswith(_PAGE_TYPES):
                return None
            self.vouch_for(url)
        return url, resource

    def _answer(self, request: LoggedRequest, url: str, report: FileReport) -> _Answer:
        visitor, cause = "", None
        if request.method == "HEAD":
            cause = "not a GET request"
        elif request.status not in SERVED:
            cause = "a redirect" if request.status.startswith("3") else "not a successful view"
        elif request.agent is not None and _is_bot(request.agent):
            cause = "a bot"
        else:
            visitor = self._visitor(request.client, request.agent)
            if request.agent is None:
                report.note("this log has no user agents, so bots can't be told from people")
        return _Answer(request.line, url, request.status, request.time, visitor, cause)

    def _counted(self, answers: list[_Answer], report: FileReport) -> Iterator[Cells]:
        """The visits among these. Every answer that a page gave, to anyone, is told to `gone`."""
        for answer in answers:
            self.gone.see(answer.url, answer.status, answer.time)
            if answer.cause:
                report.skip(answer.line, answer.cause)
        if visits := [answer for answer in answers if not answer.cause]:
            lines, items, _, times, users, _ = zip(
                *map(msgspec.structs.astuple, visits), strict=True
            )
            yield Cells(False, {"user": users, "item": items, "time": times}, lines)


@lru_cache(maxsize=1 << 15)
def _is_bot(agent: str) -> bool:
    return agent in ("", "-") or bool(CrawlerDetect().is_crawler(agent[:500]))


@lru_cache(maxsize=1 << 14)
def _located(origin: str, path: str) -> tuple[str, Requested]:
    """The URL as live traffic would bring it. What is too long for one counts as an asset."""
    try:
        url = item_id(origin + _ESCAPED_BYTE.sub("%", path).replace('\\"', "%22"))
    except InvalidError:
        return "", Requested.ASSET
    return url, resource_at(path)


@lru_cache(maxsize=1 << 14)
def _doubtful_path(url: str, own_host: str) -> str | None:
    host, path = _host_and_path(url, None)
    return path if host == own_host and resource_at(path) is Requested.DOUBTFUL else None


def _host_and_path(target: str, host: str | None) -> tuple[str | None, str]:
    if target[:1] != "/" and (url := _ABSOLUTE.match(target)):
        return _host(url[1]), f"/{url[2]}"
    return _host(host) if host and host != "-" else None, target


def _host(name: str) -> str:
    return name.lower().partition(":")[0].removeprefix("www.")
