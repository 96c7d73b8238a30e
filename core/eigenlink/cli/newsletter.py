"""`eigenlink recommend --all`: a list for every user, written as it is made."""

import csv
import io
import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache, partial

import msgspec

from eigenlink.domain.placements import Fields
from eigenlink.importers.formulas import guard
from eigenlink.operations.newsletter import Letter, check_fields, letters, recipients
from eigenlink.operations.status import status_of
from eigenlink.replica import SiteReplica, Sites
from eigenlink.runtime import limits, roles
from eigenlink.runtime.service import Deployment

COLUMNS = "user", "position", "item", "title", "url", "image", "price"
USERS_FOR_A_PROCESS = 2000  # fewer are done before another process has started


def write_all(
    site: SiteReplica, where: Deployment, fields: Fields, active_days: float | None, as_json: bool
) -> None:
    check_fields(site, fields)
    pages, out = recipients(site, active_days), sys.stdout.buffer
    if not as_json:
        out.write(",".join(COLUMNS).encode() + b"\r\n")
    if (processes := min(limits.cores(), status_of(site).users // USERS_FOR_A_PROCESS)) < 2:
        out.writelines(_encoded(letters(site, fields, users), as_json) for users in pages)
    else:
        os.environ.update(where.env | roles.ONE_THREAD)
        out.writelines(_in_processes(processes, partial(_page, site.name, fields, as_json), pages))
    out.flush()


def _in_processes(count: int, make: partial[bytes], pages: Iterable[list[str]]) -> Iterator[bytes]:
    """Only a few pages are under way at a time, so a slow reader doesn't fill the memory."""
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as pool:
        under_way = deque[Future[bytes]]()
        for users in pages:
            under_way.append(pool.submit(make, users))
            if len(under_way) > 2 * count:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)


def _page(name: str, fields: Fields, as_json: bool, users: list[str]) -> bytes:
    return _encoded(letters(_own_sites().get(name), fields, users), as_json)


@cache
def _own_sites() -> Sites:
    return Sites.at(os.environ["REDIS_URL"])


def _encoded(found: list[Letter], as_json: bool) -> bytes:
    if as_json:
        return msgspec.json.Encoder().encode_lines(found)
    rows = (
        (
            letter.user,
            place,
            link.item,
            link.title,
            link.url,
            link.image,
            (link.attributes or {}).get("price"),
        )
        for letter in found
        for place, link in enumerate(letter.items, 1)
    )
    csv.writer(text := io.StringIO()).writerows(
        [guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode()
