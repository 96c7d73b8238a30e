"""A generated shop: how well `together` finds the rest of an order, and what its lists cost."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.generated import Generated, item_id
from benchmarks.harness import KeptOpen, command, seconds_of, service

CATEGORIES, BRANDS, PRODUCTS = 60, 8, 1500
QUESTIONS = 1000
ROUNDS, REQUESTS = 5, 100

Order = list[int]


class Shoppers:
    """Shoppers compare some products of one category, buy one, and add what goes with it."""

    def __init__(self, seed: int = 0) -> None:
        rng = self._rng = np.random.default_rng(seed)
        self.category, self.brand = (rng.integers(n, size=PRODUCTS) for n in (CATEGORIES, BRANDS))
        self._appeal = rng.lognormal(0, 1, PRODUCTS)
        self._complements = rng.integers(CATEGORIES, size=(CATEGORIES, 3))

    def catalogue(self) -> list[dict[str, Any]]:
        return [
            {"item": n, "title": f"brand{brand} kind{kind} model{n}", "tags": [f"kind{kind}"]}
            for n, (kind, brand) in enumerate(zip(self.category, self.brand, strict=True))
        ]

    def visit(self) -> tuple[list[int], Order]:
        rng, main = self._rng, self._one_of(np.ones(PRODUCTS))
        viewed = [self._one_of(self.category == self.category[main]) for _ in range(3)]
        loyalty = 1 + 5 * (self.brand == self.brand[main])
        kinds = [kind for kind in self._complements[self.category[main]] if rng.random() < 0.45]
        extras = [self._one_of((self.category == kind) * loyalty) for kind in kinds]
        impulses = [self._one_of(self._appeal) for _ in range(rng.poisson(0.4))]
        return viewed, list(dict.fromkeys([main, *extras, *impulses]))

    def _one_of(self, weights: Any) -> int:
        weights = weights * self._appeal
        return int(self._rng.choice(PRODUCTS, p=weights / weights.sum()))


def report_together() -> None:
    print("| Orders | `together` | Co-purchase counts | `similar` | Best sellers |")
    for count in 300, 1000, 10_000:
        shoppers = Shoppers()
        visits = [shoppers.visit() for _ in range(count)]
        with service() as served:
            served.api.put(*shoppers.catalogue())
            served.api.record(list(_events(visits)))
            served.api.refit()
            methods = _methods(served.api, [order for _, order in visits])
            orders = (order for _, order in iter(shoppers.visit, None) if len(order) > 1)
            hits = np.zeros(len(methods))
            for order in itertools.islice(orders, QUESTIONS):
                hidden = order.pop(sum(order) % len(order))
                hits += [str(hidden) in method(order) for method in methods]
        print(
            f"| {count:,} |", " | ".join(f"{hit / QUESTIONS:.3f}" for hit in hits), "|", flush=True
        )


def _events(visits: list[tuple[list[int], Order]]) -> Iterator[dict[str, Any]]:
    for user, (viewed, order) in enumerate(visits):
        yield from ({"user": user, "item": item} for item in (*viewed, order[0]))
        yield from (
            {"user": user, "item": item, "type": "purchase", "order": user} for item in order
        )


def _methods(api: KeptOpen, orders: list[Order]) -> list[Callable[[Order], list[str]]]:
    """Each gives ten items for a cart."""
    beside, sales = defaultdict(Counter), Counter(itertools.chain(*orders))
    for order in orders:
        for item in order:
            beside[item].update(order)
    ties = Counter({item: count / len(orders) for item, count in sales.most_common(50)})

    def counted(cart: Order) -> list[str]:
        totals = sum((beside[item] for item in cart), ties)
        return [str(item) for item, _ in totals.most_common() if item not in cart][:10]

    return [
        lambda cart: api.links("together", history=cart),
        counted,
        lambda cart: api.links("similar", item=cart[0], exclude=cart),
        lambda cart: api.links("popular", by="purchases", exclude=cart),
    ]


def report_costs(items: int = 100_000) -> None:
    """On a site with this many items, each with 20 attributes, and ten times as many events."""
    site, rng = Generated(10 * items), np.random.default_rng(0)
    site.n_items = items
    with service() as served:
        api = served.api
        for batch in site.batches():
            api.record(batch)
        for rows in site.catalogue():
            api.put(*(row | {"attributes": _attributes(rng)} for row in rows))
        print(f"First fit: {seconds_of(api.refit):.0f} s")

        def asking(route: str = "recommendations", **fields: Any) -> Callable[[], object]:
            return lambda: api.call(
                "POST",
                f"/v1/{route}",
                {"user": site.some_user(), "item": site.some_item()} | fields,
            )

        def after_a_change(request: Callable[[], object]) -> Callable[[], object]:
            def change_and_ask() -> None:
                item, price = item_id(rng.integers(items)), float(rng.integers(1, 200))
                api.put({"item": item, "attributes": {"price": price}, "available": price > 10})
                request()

            return change_and_ask

        cheap = 'price < 50 and brand in ["b1", "b2", "b3", "b4"] and not clearance'
        rows = [{}, {"kind": "similar"}, {"kind": "popular", "filter": cheap}]
        requests = {
            "A plain list": asking(),
            "A filter that half pass": asking(filter="price < 100"),
            "One that 2% pass": asking(filter=cheap),
            "One that 0.1% pass": asking(filter='category == "c7"'),
            "Dearer items of the current one's category": asking(
                filter="category == current.category and price > current.price"
            ),
            "Three rows in one call": asking("lists", lists=rows),
            "Three personal rows": asking(
                "lists", lists=[{}, {"filter": "price < 100"}, {"filter": cheap}]
            ),
            "A plain list, just after a change of price": after_a_change(asking()),
            "The 0.1% filter, just after one": after_a_change(asking(filter='category == "c7"')),
        }
        seconds = defaultdict(list)
        for _, (name, request) in itertools.product(range(ROUNDS), requests.items()):
            seconds[name] += [(request(), api.seconds)[1] for _ in range(REQUESTS)]
        plain = np.median(seconds["A plain list"])
        print("| Request | Median, ms | To a plain list | Slowest, ms |")
        for name, own in seconds.items():
            median = np.median(own)
            print(
                f"| {name} | {1000 * median:.2f} | {median / plain:.2f} | {1000 * max(own):.0f} |"
            )
        spent = seconds_of(lambda: command(served, "recommend", "--all", "--json"))
        print(f"A list for every user: {site.n_users / spent:,.0f} users a second")


def _attributes(rng: np.random.Generator) -> dict[str, Any]:
    draws = rng.integers(1000, size=20).tolist()
    named = {"price": draws[0] / 5 + 0.99, "brand": f"b{draws[1] % 50}", "category": f"c{draws[2]}"}
    named |= {"clearance": draws[3] < 50, "_cost": draws[4] / 10, "sizes": [*"SML"[: draws[5] % 4]]}
    return named | {f"a{n}": f"v{draws[n] % 30}" if n % 2 else draws[n] / 7 for n in range(6, 20)}
