"""The part of a refit that learns from purchases."""

import numpy as np

from eigenlink.domain.events import IN_ORDER
from eigenlink.models.events import Ints, Log
from eigenlink.models.purchases import Baskets, Sales, order_numbers
from eigenlink.replica import SiteReplica
from eigenlink.replica.decoding import SiteLog


def fit_purchases(
    site: SiteReplica, read: SiteLog, kept: Baskets | None
) -> tuple[Sales, Baskets | None]:
    """`kept` is the previous model, if its weights need no training anew."""
    rows = np.flatnonzero(read.types == site.config.type_number("purchase"))
    purchases, named = read.log.take(rows), np.full(len(rows), -1)
    places, numbers = np.flatnonzero(read.flags[rows] & IN_ORDER), dict[tuple[int, object], int]()
    names = site.store.orders.at(read.sequences[rows[places]].tolist())
    # One visitor's purchases can't join another's order.
    orders = zip(purchases.users[places].tolist(), names, strict=True)
    named[places] = [numbers.setdefault(order, len(numbers)) for order in orders]
    items = _best_selling_variants(site, purchases)
    baskets = Baskets.fit(order_numbers(purchases, named), items, purchases.n_items, kept)
    return Sales.fit(purchases), baskets


def _best_selling_variants(site: SiteReplica, purchases: Log) -> Ints:
    """Each purchase's item as its group's best seller, so that all sizes count together."""
    sold, places, counts = np.unique(purchases.items, return_inverse=True, return_counts=True)
    by_sales = (-counts).argsort(kind="stable")
    groups = site.catalogue.groups.of(sold)
    names, firsts = np.unique(groups[by_sales], return_index=True)
    best: Ints = sold[by_sales[firsts]][names.searchsorted(groups)][places]
    return best
