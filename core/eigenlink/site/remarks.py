"""What events teach the catalogue: that an item is real, and its title and date.

The secret key is believed. The public key stands in a page's source and anonymous ids are free to
mint, so what comes under it counts only once browsers on several networks say the same.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from eigenlink.events import Batch
from eigenlink.site.catalogue import Catalogue
from eigenlink.store.items import Items

NETWORKS_TO_AGREE = 3


def learn(items: Items, catalogue: Catalogue, batch: Batch, network: str) -> None:
    changes: dict[str, dict[str, Any]] = defaultdict(dict)
    for number, field, value in (_claims if batch.public else _facts)(catalogue, batch):
        if getattr(catalogue.entry(number), field) == value:
            continue
        if batch.public:
            claim = hashlib.blake2b(
                f"{number} {field} {value}".encode(), digest_size=12
            ).hexdigest()
            if items.claim(claim, network) < NETWORKS_TO_AGREE:
                continue
            # Spent, so that one network can't later bring back a title that has since changed.
            items.drop_claim(claim)
        for spelling in catalogue.spellings(number):
            changes[spelling][field] = value
    if changes:
        items.change(changes)


def _facts(catalogue: Catalogue, batch: Batch) -> Iterator[tuple[int, str, Any]]:
    if catalogue.strangers:
        for number in catalogue.strangers.intersection(map(catalogue.number, batch.items)):
            yield number, "stranger", False
    yield from _said(catalogue, batch, "said")


def _claims(catalogue: Catalogue, batch: Batch) -> Iterator[tuple[int, str, Any]]:
    for item in set(batch.items):
        number = catalogue.number(item)
        if number is not None and number in catalogue.strangers and catalogue.is_own(item):
            yield number, "agreed", True
    for number, field, value in _said(catalogue, batch, "agreed"):
        if catalogue.is_own(catalogue.ids[number]) or catalogue.entry(number).listed:
            yield number, field, value


def _said(catalogue: Catalogue, batch: Batch, prefix: str) -> Iterator[tuple[int, str, Any]]:
    latest = {
        (number, f"{prefix}_{name}"): value
        for remark in batch.remarks
        if (number := catalogue.number(remark.item)) is not None
        and not catalogue.entry(number).deleted
        for name, value in (("title", remark.title), ("published", remark.published))
        if value
    }
    for (number, field), value in latest.items():
        yield number, field, value
