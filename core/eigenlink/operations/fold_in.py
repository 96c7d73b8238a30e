"""Folding users in: caching their r·V, their rating factors and, if they ask for lists, a list."""

from collections.abc import Iterator, Sequence

from eigenlink.models.events import History
from eigenlink.operations.cache_entries import CachedList, CachedUser, cached_list, encode
from eigenlink.recommend.pipeline import recommend
from eigenlink.recommend.visitor import Visitor
from eigenlink.replica import SiteReplica
from eigenlink.replica.histories import read_histories
from eigenlink.replica.user_index import index_entry
from eigenlink.storage.caches import CacheEntry

_USERS_PER_WRITE = 500


def fold_in(site: SiteReplica, users: Sequence[str]) -> bool:
    """Write these users' caches. False if there is no model to fold them into."""
    heads, lists = site.store.histories.heads(users), site.store.caches.lists(users)
    site.refresh()
    if (model := site.model) is None:
        return False
    histories, revisions = read_histories(site, users, heads), [head.revision for head in heads]
    entries = list(_index_entries(site, users, revisions, histories))
    for user, revision, history, stored in zip(users, revisions, histories, lists, strict=True):
        embedding = model.ranker.fold_in(history)
        folded = CachedUser.of(site, embedding, model.ratings.fold_in(history), revision)
        entries.append(CacheEntry(user, revision, "folded", encode(folded)))
        # Ranking is the dear part, so it is done only for a user who has lately asked for a list.
        if revision and (old := cached_list(stored)) and not old.is_of(site, revision):
            visitor = Visitor.of(site, history, old.request)._replace(embedding=embedding)
            ranked = recommend(site.snapshot(), visitor, old.request)
            new = CachedList.of(site, old.request, ranked, revision)
            entries.append(CacheEntry(user, revision, "list", encode(new)))
    site.store.caches.write(entries)
    return True


def index_users(site: SiteReplica, users: Sequence[str] | None = None) -> None:
    """Put users in the index of a model that has just begun to serve, the most recent last.

    By default they are the users who are in the index now.
    """
    if users is None:
        users = [user for _, user, _ in site.store.caches.embeddings_since(0)]
    site.refresh()
    model = site.model_name or ""
    for start in range(0, len(users) if model else 0, _USERS_PER_WRITE):
        some = users[start : start + _USERS_PER_WRITE]
        heads = site.store.histories.heads(some)
        site.sync()
        histories, revisions = read_histories(site, some, heads), [head.revision for head in heads]
        site.store.caches.write(list(_index_entries(site, some, revisions, histories)))
    site.store.jobs.mark_indexed(model)


def _index_entries(
    site: SiteReplica, users: Sequence[str], revisions: Sequence[int], histories: Sequence[History]
) -> Iterator[CacheEntry]:
    assert site.model
    for user, revision, history in zip(users, revisions, histories, strict=True):
        entry = index_entry(site.model.svd.features(history), site.model_name or "")
        yield CacheEntry(user, revision, "places", entry)
