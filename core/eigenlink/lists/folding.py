"""Folding users in: their r·V, rating factors and, for those who ask for lists, their list."""

from collections.abc import Iterator, Sequence

from eigenlink.lists.kinds import own_list
from eigenlink.models.events import History
from eigenlink.site import Site
from eigenlink.site.cached import Folded, current_list, pack_folded, pack_list, pack_place
from eigenlink.site.model import Model
from eigenlink.store.caches import CacheEntry
from eigenlink.store.records import Head


def fold_in(site: Site, users: Sequence[str]) -> bool:
    """Writes these users' caches. False where there is no model to fold them into."""
    heads, lists = site.store.histories.heads(users), site.store.caches.lists(users)
    steps = site.look().steps_end
    model, name = site.model, site.model_name
    if not (model and name):
        return False
    histories = site.histories(users, heads)
    entries = list(_places(model, name, users, heads, histories))
    rows = zip(users, heads, histories, model.blend.fold_in(histories), lists, strict=True)
    for user, head, history, features, cached in rows:
        folded = pack_folded(Folded(features, model.ratings.fold_in(history)), head.revision, name)
        entries.append(CacheEntry(user, head.revision, "folded", folded))
        # Only a user who lately asked has a list here. Ranking is the dear part, so others wait.
        if cached and head.revision and not _is_of(cached, head, site):
            ranking = pack_list(own_list(site, model, history), head.revision, site.stamp, steps)
            entries.append(CacheEntry(user, head.revision, "list", ranking))
    site.store.caches.write(entries)
    return True


def place(site: Site, users: Sequence[str]) -> None:
    """Writes only where these users are among their neighbours, as a new model needs."""
    heads = site.store.histories.heads(users)
    site.look()
    if site.model and site.model_name:
        histories = site.histories(users, heads)
        site.store.caches.write(list(_places(site.model, site.model_name, users, heads, histories)))


def _is_of(cached: bytes, head: Head, site: Site) -> bool:
    """Whether the API has already ranked this very history; the site's later steps don't count."""
    return current_list(cached, head.revision, site.stamp, 0) is not None


def _places(
    model: Model,
    name: str,
    users: Sequence[str],
    heads: Sequence[Head],
    histories: Sequence[History],
) -> Iterator[CacheEntry]:
    for user, head, features in zip(users, heads, model.svd.fold_in(histories), strict=True):
        yield CacheEntry(user, head.revision, "places", pack_place(features, name))
