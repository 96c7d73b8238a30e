"""The W3C extended log format of IIS and CloudFront: a table whose header is a #Fields line."""

import re
from collections.abc import Iterator

from eigenlink.importers.objects import Objects
from eigenlink.importers.report import FileReport
from eigenlink.importers.runs import Record, Run, chunks
from eigenlink.importers.source import TextFile

_DIRECTIVE = re.compile(r'^"?#Fields:', re.MULTILINE)
_CELL = re.compile(r'"[^"]*"|\S+')
_ESCAPED_TWICE = re.compile(r"%25(?=[\dA-Fa-f]{2})")


def is_w3c_log(head: str) -> bool:
    return bool(_DIRECTIVE.search(head[:20_000].replace("\r", "\n")))


def read_w3c_log(source: TextFile, report: FileReport) -> Iterator[Run]:
    return map(Objects.of, chunks(_records(source, report)))


def _records(source: TextFile, report: FileReport) -> Iterator[tuple[int, Record]]:
    names: list[str] = []
    for number, line in enumerate(source.lines(errors="replace"), 1):
        line = line.strip()
        if directive := _DIRECTIVE.match(line):  # a server that restarts may log other fields
            names = line[directive.end() :].replace('"', "").split()
        elif line and not line.startswith(("#", '"#')):
            if "\t" in line:  # CloudFront, which escapes a URL's own escapes again
                cells = _ESCAPED_TWICE.sub("%", line).split("\t")
            else:
                cells = _CELL.findall(line)
            if len(cells) == len(names):
                yield number, {n: cell.strip('"') for n, cell in zip(names, cells, strict=True)}
            else:
                report.skip(number, f"{len(cells)} fields where #Fields names {len(names)}")
