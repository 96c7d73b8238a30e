"""Reading what the pipeline needs to know of a visitor or a group."""

from collections.abc import Iterable

import numpy as np

from eigenlink.domain.ids import item_id, user_id
from eigenlink.domain.queries import MAX_ITEMS, ForVisitor, Id, ListQuery
from eigenlink.errors import InvalidError
from eigenlink.models.baselines.neighbours import NEIGHBOURS
from eigenlink.models.events import History
from eigenlink.operations.cache_entries import cached_user
from eigenlink.recommend.request import Request
from eigenlink.recommend.visitor import SimilarUsers, Visitor
from eigenlink.replica import SiteReplica
from eigenlink.replica.histories import read_histories, read_history, read_records
from eigenlink.storage.caches import SiteRead


def read_visitor(site: SiteReplica, query: ForVisitor, request: Request, read: SiteRead) -> Visitor:
    """`read` is the round trip that refreshed the site, with the query's user."""
    user = "" if query.user is None else user_id(query.user)
    if users := getattr(query, "users", None):
        names = list(dict.fromkeys(user_id(name, "users") for name in users))
        if histories := [each for each in read_histories(site, names) if len(each.items)]:
            everyone = History.joined(histories)
            members = [_visitor(site, "", history, request) for history in histories]
            return Visitor.of(site, everyone, request)._replace(members=members)
    visitor = _visitor(site, user, read_history(site, user, read.head), request)
    cached = cached_user(site, read.cached_user)
    return visitor._replace(embedding=cached.embedding) if cached else visitor


def item_numbers(site: SiteReplica, items: Iterable[Id], field: str) -> list[int]:
    """The numbers of those items that exist."""
    numbers = (site.catalogue.number(item_id(item, field)) for item in items)
    return [number for number in numbers if number is not None]


def items_with_event(site: SiteReplica, query: ListQuery, read: SiteRead) -> list[int]:
    """The latest items on which the visitor has an event of the type in `only_seen`."""
    user = "" if query.user is None else user_id(query.user)
    records = read_records(site, user, read.head)
    of_type = records[records["type"] == type_number(site, query.only_seen)]
    items: list[int] = site.decoder.history(of_type).items.tolist()
    if query.only_seen == "visit":
        items += item_numbers(site, query.history or (), "history")
    return list(dict.fromkeys(reversed(items)))[:MAX_ITEMS]


def type_number(site: SiteReplica, name: str | None) -> int:
    if name not in site.config.types:
        known = ", ".join(site.config.types)
        raise InvalidError(f"only_seen: there is no event type {name!r}; this site has {known}")
    return site.config.types.index(name)


def nearest_users(
    site: SiteReplica, history: History, user: str, count: int
) -> tuple[list[str], SimilarUsers]:
    """The active users nearest to this history in the plain SVD, other than `user`."""
    if site.model is None:
        return [], SimilarUsers()
    spare = count // 4 + 5  # for the user, and for any who have been erased
    embedding = site.model.svd.features(history)
    cosines = dict(site.user_index.nearest(site.model_name or "", embedding, count + spare))
    cosines.pop(user, None)
    histories = dict(zip(cosines, read_histories(site, list(cosines)), strict=True))
    users = [other for other in cosines if len(histories[other].items)][:count]
    values = np.array([cosines[other] for other in users], np.float32)
    return users, SimilarUsers([histories[other] for other in users], values)


def _visitor(site: SiteReplica, user: str, history: History, request: Request) -> Visitor:
    visitor = Visitor.of(site, history, request)
    if request.method != "neighbours":
        return visitor
    # Similar items go by the context item alone, which is the end of the evidence.
    evidence = visitor.evidence.take(slice(-1 if request.kind == "similar" else None, None))
    return visitor._replace(similar_users=nearest_users(site, evidence, user, NEIGHBOURS)[1])
