"""Generated visitors: each has a taste, and opens, rates and clicks by it."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eigenlink.demo.directory import LINKS, TOPICS, DemoLink
from eigenlink.domain.events import Event

VISITORS = 900
DAYS = 14
RATED_SHARE = 0.2
CLICK_CHANCE = 0.07  # for each link of a visitor's own topic in a list
# A visitor's interest in their own topic, in one of its neighbours, and in the rest.
OWN, NEIGHBOURING, OTHER = 1.0, 0.35, 0.02


class DemoVisitor(NamedTuple):
    user: str
    interest: dict[str, float]  # by topic

    def clicked(self, items: Sequence[str], rng: random.Random) -> str | None:
        """The link that they take from a list, if any. They know nothing of how it was made."""
        for link in filter(None, map(LINKS.get, items)):
            if rng.random() < CLICK_CHANCE * (0.25 + self.interest[link.topic]):
                return link.item
        return None


class DemoSession(NamedTuple):
    visitor: DemoVisitor
    start: int  # in seconds
    events: list[Event]


def sessions(until: int) -> list[DemoSession]:
    """Two weeks of traffic that grows, in the order of time."""
    rng = random.Random(0)
    visitors = [_visitor(rng) for _ in range(VISITORS)]
    first, last = until - DAYS * 86_400, until - 3600
    starts = [
        (visitor, int(first + (last - first) * rng.random() ** 0.8))
        for visitor in visitors
        for _ in range(rng.choice((1, 1, 2, 3)))
    ]
    made = [DemoSession(who, start, list(_browse(who, start, rng))) for who, start in starts]
    return sorted(made, key=lambda session: session.start)


def _visitor(rng: random.Random) -> DemoVisitor:
    own = rng.randrange(len(TOPICS))
    interest = {topic.name: OTHER for topic in TOPICS}
    interest[TOPICS[(own + rng.choice((-1, 1))) % len(TOPICS)].name] = NEIGHBOURING
    interest[TOPICS[own].name] = OWN
    return DemoVisitor(f"anon-{rng.getrandbits(128):032x}", interest)


def _browse(visitor: DemoVisitor, time: int, rng: random.Random) -> Iterator[Event]:
    link = None
    for _ in range(rng.randint(2, 6)):
        link = _next_link(visitor, link, rng)
        yield Event(visitor.user, link.item, time=time)
        time += rng.randint(20, 300)
        if rng.random() < RATED_SHARE:
            liking = 2.2 + 1.6 * visitor.interest[link.topic] + link.appeal + rng.gauss(0, 0.6)
            yield Event(visitor.user, link.item, rating=min(max(round(liking), 1), 5), time=time)


def _next_link(visitor: DemoVisitor, last: DemoLink | None, rng: random.Random) -> DemoLink:
    [topic] = rng.choices(TOPICS, list(visitor.interest.values()))
    links = [link for link in topic.links if link != last]
    # People who have just read about a subject often want more of it.
    weights = [link.appeal * (8 if last and link.subject == last.subject else 1) for link in links]
    return rng.choices(links, weights)[0]
