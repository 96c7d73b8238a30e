"""A list for every user, to be sent to them."""

from collections.abc import Iterator, Sequence

import msgspec

from eigenlink.domain.ids import is_page
from eigenlink.domain.placements import Fields
from eigenlink.domain.queries import Link
from eigenlink.domain.records import Head
from eigenlink.domain.times import DAY, now
from eigenlink.domain.tokens import PARAMETER
from eigenlink.operations.count_stats import count_served
from eigenlink.operations.recommend import ListCall
from eigenlink.operations.requests import check_query, row_query
from eigenlink.replica import SiteReplica


class Letter(msgspec.Struct, gc=False):
    user: str
    items: list[Link]
    list: str


def recipients(site: SiteReplica, active_days: float | None) -> Iterator[list[str]]:
    """Every user once, some hundreds at a time."""
    since = now() - active_days * DAY if active_days else 0
    for page in site.store.keyspace.scan("heads", 500):
        yield [n.decode() for n, head in page if not since or Head.read(head).last_seen >= since]


def check_fields(site: SiteReplica, fields: Fields) -> None:
    site.refresh()
    check_query(site, row_query(site, fields, public=False)[0])


def letters(site: SiteReplica, fields: Fields, users: Sequence[str]) -> list[Letter]:
    """These users' lists, which count as shown. Each link's `url` carries its list's token."""
    heads = site.store.histories.heads(users)
    read = site.refresh()
    query, placement = row_query(site, fields, public=False)
    found, tokens = [], []
    for user, head in zip(users, heads, strict=True):
        if head.revision:  # or they have been erased meanwhile
            query.user = user
            links = ListCall(site, user, read._replace(head=head), is_mailed=True).to(
                query, placement
            )
            tokens.append(links.list)
            token = site.signer.as_counted(links.list)
            for link in links.items:
                url = link.url or (link.item if is_page(link.item) else None)
                link.url = url and f"{url}{'&' if '?' in url else '?'}{PARAMETER}={token}"
            found.append(Letter(user, links.items, token))
    count_served(site, tokens)
    return found
