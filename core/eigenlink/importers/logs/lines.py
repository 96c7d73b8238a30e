"""Logs whose lines have a fixed layout. Each is described by a pattern with named groups."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from eigenlink.domain.times import parse_time
from eigenlink.errors import InvalidError
from eigenlink.importers.dates import parse_written
from eigenlink.importers.logs.request import LoggedRequest, address_in, method_and_target
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.source import TextFile


@dataclass(frozen=True)
class LineFormat:
    name: str
    pattern: re.Pattern[str]


_QUOTED = r'[^"\\]*(?:\\.[^"\\]*)*'
_TIME = r"\[(?P<time>\d\d/\w{3}/\d{4}:\d\d:\d\d:\d\d(?:\.\d+)?(?: [+-]\d{4})?)\]"
_ISO_TIME = r"(?P<time>\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+))"
_REQUEST, _AGENT = f'"(?P<request>{_QUOTED})"', f'"(?P<agent>{_QUOTED})"'
_BROWSER = f'"(?P<referrer>{_QUOTED})" +{_AGENT}'
_HOST_NAME = r"[\w.-]+\.[A-Za-z]{2,}(?::\d+)?"
# `rest` holds further fields, among which may be the user agent.
_PATTERNS = {
    # The host stands in front, or in the place of the identity that no server looks up any more.
    "common or combined": r"(?:(?P<host>[^\s,]+) (?=\[?[\da-f]*[.:]))?(?P<client>[^\s,]+)"
    rf"(?:, ?[^\s,]+)* +(?:(?P<later_host>{_HOST_NAME})|\S+) +\S+ +{_TIME} +{_REQUEST} +"
    rf"(?P<status>\d{{3}}) +\S+(?: +{_BROWSER}|(?P<rest>.*))",
    "AWS load balancer": rf"(?:\w+ )?{_ISO_TIME} \S+ (?P<client>\S+):\d+ (?:\S+ ){{4}}"
    rf"(?P<status>\d{{3}}|-) \S+ \d+ \d+ {_REQUEST} {_AGENT}",
    "Amazon S3": rf"\w+ \S+ {_TIME} (?P<client>\S+) (?:\S+ ){{4}}{_REQUEST} (?P<status>\d{{3}}) "
    rf"(?:\S+ ){{5}}{_BROWSER}",
    "HAProxy": rf"(?P<client>\S+):\d+ {_TIME} \S+ \S+ [-+\d/]+ (?P<status>-?\d+) (?:\S+ ){{6}}"
    rf"(?:\{{(?P<rest>[^}}]*)}} )?(?:\{{[^}}]*}} )?{_REQUEST}",
    "Envoy": rf'\[{_ISO_TIME}] {_REQUEST} (?P<status>\d+) [^"]*(?:"[^"]*" \d[^"]*)?'
    rf'"(?P<client>[^"]*)" {_AGENT} "[^"]*" "(?P<host>[^"]*)"',
}
FORMATS = [LineFormat(name, re.compile(pattern)) for name, pattern in _PATTERNS.items()]

# What syslog, journald and container runtimes put before a program's own line.
_PREFIX = re.compile(
    r"(?:<\d+>|\w{3} [ \d]?\d \d\d:\d\d|\d{4}-\d\d-\d\dT)[^\"{]{0,200}?(?:: | std\w+ F | - - )"
    r"|[\w.-]+(?:\[\d+]:| +\|) "
)
_FIELD = re.compile(rf'"{_QUOTED}"|\[[^]]*]|\S+')
_LOOSE_AGENT = re.compile(r'(?:^|[ "|])([A-Za-z][\w.-]*/\d[^"|]*)')
_ANY_REQUEST = re.compile(r"\b(GET|POST)\b.{0,40}/")


def without_prefix(line: str) -> str:
    prefix = _PREFIX.match(line)
    return line[prefix.end() :] if prefix else line


def line_format(head: str) -> LineFormat | None:
    """The format that most of a file's first lines have, if any has one."""
    lines = head[:20_000].splitlines()
    counts = {each: sum(bool(_match(each, line)) for line in lines) for each in FORMATS}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else None


def refuse_unknown_log(head: str) -> None:
    lines = head[:20_000].splitlines()
    if 2 * sum(bool(_ANY_REQUEST.search(line)) for line in lines) > len(lines):
        raise FileError(
            "this is an access log in a layout that is not known: have the server write the "
            "combined format or JSON, or name its fields, as in --header "
            "time,client,method,path,status,agent"
        )


def read_lines(
    source: TextFile, format: LineFormat, options: ReadOptions, report: FileReport
) -> Iterator[LoggedRequest]:
    report.format = "access log" if format is FORMATS[0] else f"{format.name} access log"
    for number, line in enumerate(source.lines(errors="replace"), 1):
        found = _match(format, line)
        if found and (request := _request(number, found, options.client_field)):
            yield request
        elif line.strip():
            report.skip(number, f"not in the {format.name} log format")


def _match(format: LineFormat, line: str) -> re.Match[str] | None:
    return format.pattern.match(line) or format.pattern.match(without_prefix(line).strip())


def _request(number: int, found: re.Match[str], client_field: int) -> LoggedRequest | None:
    fields: Mapping[str, str] = found.groupdict()
    agent = fields.get("agent")
    if rest := fields.get("rest"):
        if rest.replace('\\"', "").count('"') % 2:  # the line is cut off
            return None
        agent = loose[1].strip() if (loose := _LOOSE_AGENT.search(rest)) else None
    if (time := _time(fields["time"])) is None:
        return None
    chosen = _field(found.string, client_field) if client_field != 1 else None
    return LoggedRequest(
        number,
        chosen or address_in(fields["client"]) or "-",
        time,
        *method_and_target(fields["request"]),
        fields["status"],
        agent,
        fields.get("host") or fields.get("later_host"),
        fields.get("referrer"),
    )


@lru_cache(maxsize=1024)
def _time(text: str) -> float | None:
    try:
        if text[2] != "/":
            return parse_time(text) / 1000
        seconds, _, zone = text[18:].partition(" ")
        return _minute(f"{text[:17]} {zone or '+0000'}") + float(seconds)
    except InvalidError, ValueError, OverflowError:
        return None


@lru_cache(maxsize=1024)
def _minute(text: str) -> float:
    return parse_written(text).timestamp()


def _field(line: str, position: int) -> str | None:
    """The address in a field; None where the request came by no proxy."""
    fields: list[str] = _FIELD.findall(line)
    return address_in(fields[position - (position > 0)]) if abs(position) <= len(fields) else None
