"""Reading stored histories in the form that the models take."""

from collections.abc import Sequence

import numpy as np

from eigenlink.domain.records import RECORD, Head, Records
from eigenlink.models.events import History
from eigenlink.replica.site import SiteReplica


def read_history(site: SiteReplica, user: str, head: Head) -> History:
    return site.decoder.history(read_records(site, user, head))


def read_histories(
    site: SiteReplica, users: Sequence[str], heads: Sequence[Head] | None = None
) -> list[History]:
    """Heads that are given must have been read before the last refresh."""
    if heads is None:
        heads = site.store.histories.heads(users)
        site.sync()  # they may hold newer items
    records = [read_records(site, user, head) for user, head in zip(users, heads, strict=True)]
    return site.decoder.histories(records)


def read_records(site: SiteReplica, user: str, head: Head) -> Records:
    """The history that ends in this head, with its archive in compact form."""
    while head.archive:
        if (archived := site.compact_archive(head.archive, head.chunks)) is not None:
            return np.frombuffer(archived.tobytes() + head.packed, RECORD)
        head = site.store.histories.heads([user])[0]  # the history has been rewritten meanwhile
        site.sync()
    return head.records
