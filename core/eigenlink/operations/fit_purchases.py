"""The part of a refit that learns from purchases."""

import numpy as np

from eigenlink.domain.events import IN_ORDER
from eigenlink.models.content import Content
from eigenlink.models.purchases import Baskets, Sales, order_numbers
from eigenlink.replica import SiteReplica
from eigenlink.replica.site_log import SiteLog


def fit_purchases(
    site: SiteReplica, read: SiteLog, content: Content, kept: Baskets | None
) -> tuple[Sales, Baskets | None]:
    """`kept` is the previous model, if its weights need no training anew."""
    rows = np.flatnonzero(read.types == site.config.type_number("purchase"))
    purchases, named = read.log.take(rows), np.full(len(rows), -1)
    places, numbers = np.flatnonzero(read.flags[rows] & IN_ORDER), dict[tuple[int, object], int]()
    names = site.store.orders.at(read.sequences[rows[places]].tolist())
    # One visitor's purchases can't join another's order.
    orders = zip(purchases.users[places].tolist(), names, strict=True)
    named[places] = [numbers.setdefault(order, len(numbers)) for order in orders]
    # A group's first item stands for it, so that all sizes count together.
    sold, positions = np.unique(purchases.items, return_inverse=True)
    items = site.catalogue.groups.firsts(sold)[positions]
    baskets = Baskets.fit(order_numbers(purchases, named), items, purchases.n_items, content, kept)
    return Sales.fit(purchases), baskets
