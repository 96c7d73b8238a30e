"""What events teach the catalogue: that an item is real, and its spelling, title and date.

The public key stands in a page's source and anonymous ids are free to mint, so what comes under it
counts only once browsers on several networks say the same. An item whose visitors may have been
minted is a *stranger*. It is shown once networks agree on it, or once the back end alone has
named enough visitors.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from eigenlink.events import Batch
from eigenlink.site.catalogue import Catalogue
from eigenlink.store.items import Items
from eigenlink.store.records import ROW

NETWORKS_TO_AGREE = 3


class Claim(NamedTuple):
    number: int
    field: str  # of its entry
    value: Any
    voices: Sequence[str] = ()  # who says so here: a network, or the back end's users
    needs: int = 0  # how many different ones must have said so


def learn(items: Items, catalogue: Catalogue, batch: Batch, network: str, secret: bytes) -> None:
    def digest(text: str) -> str:
        return hashlib.blake2b(text.encode(), digest_size=12, key=secret).hexdigest()

    changes: dict[str, dict[str, Any]] = defaultdict(dict)
    claims = _browsers(catalogue, batch, network) if batch.public else _back_end(catalogue, batch)
    for number, field, value, voices, needs in claims:
        if getattr(catalogue.entry(number), field) == value:
            continue
        if len(voices) < needs:
            claim = digest(f"{number} {field} {value}")
            if items.claim(claim, list(map(digest, voices))) < needs:
                continue
            # Spent, so that one network can't later bring back a title that has since changed.
            items.drop_claim(claim)
        for spelling in catalogue.spellings(number):
            changes[spelling][field] = value
    if changes:
        items.change(changes)


def _back_end(catalogue: Catalogue, batch: Batch) -> Iterator[Claim]:
    if catalogue.strangers:
        visitors: dict[int, set[str]] = defaultdict(set)
        rows = np.frombuffer(batch.rows, ROW)
        for user, item in zip(rows["user"].tolist(), rows["item"].tolist(), strict=True):
            if (number := catalogue.number(batch.items[item])) in catalogue.strangers:
                visitors[number].add(batch.users[user])
        for number, users in visitors.items():
            yield Claim(number, "stranger", False, list(users), int(catalogue.floors[number]))
    yield from _said(catalogue, batch, "said")


def _browsers(catalogue: Catalogue, batch: Batch, network: str) -> Iterator[Claim]:
    claims = [
        claim
        for claim in _said(catalogue, batch, "agreed")
        if catalogue.is_own(catalogue.ids[claim.number]) or catalogue.entry(claim.number).listed
    ]
    for item in set(batch.items):
        number = catalogue.number(item)
        if number in catalogue.strangers and catalogue.is_own(item):
            claims.append(Claim(number, "agreed", True))
            if item != catalogue.ids[number] and not catalogue.entry(number).listed:
                claims.append(Claim(number, "spelling", item))
    return (claim._replace(voices=[network], needs=NETWORKS_TO_AGREE) for claim in claims)


def _said(catalogue: Catalogue, batch: Batch, prefix: str) -> Iterator[Claim]:
    latest = {
        (number, f"{prefix}_{name}"): value
        for remark in batch.remarks
        if (number := catalogue.number(remark.item)) is not None
        and not catalogue.entry(number).deleted
        for name, value in (("title", remark.title), ("published", remark.published))
        if value
    }
    return (Claim(number, field, value) for (number, field), value in latest.items())
