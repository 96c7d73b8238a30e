"""A generated shop, whose products have substitutes and complements."""

import random

SHOP = "https://shop.example"
# Who buys the first of a pair often buys the second too, and nearly always of the same brand.
PAIRS = ("camera", "lens"), ("boot", "wax"), ("tent", "peg"), ("kettle", "filter")
BRANDS = "Acme", "Bolt", "Crux"


def products(models=4):
    return [
        {
            "item": f"{kind}-{brand}-{model}",
            "title": f"{brand} {kind} {model}",
            "url": f"{SHOP}/{kind}/{brand}/{model}",
            "attributes": {
                "category": kind,
                "brand": brand,
                "price": 10 * (model + 1),
                "_cost": model,
            },
        }
        for pair in PAIRS
        for kind in pair
        for brand in BRANDS
        for model in range(models)
    ]


def traffic(buyers=300, models=4, seed=0):
    """Each buyer compares some products of one kind, and buys one with its complement."""
    rng, events = random.Random(seed), []
    for buyer in range(buyers):
        (main, extra), brand = rng.choice(PAIRS), rng.choice(BRANDS)
        viewed = [f"{main}-{rng.choice(BRANDS)}-{rng.randrange(models)}" for _ in range(3)]
        bought = [f"{kind}-{brand}-{rng.randrange(models)}" for kind in (main, extra)]
        events += [{"user": f"u{buyer}", "item": item} for item in [*viewed, bought[0]]]
        purchase = {"user": f"u{buyer}", "type": "purchase", "value": 10}
        events += [
            purchase | {"item": item} | ({"order": buyer} if buyer % 2 else {}) for item in bought
        ]
    return events


def kinds(links):
    return {link.split("-")[0] for link in links}
