"""A generated site with long tails: a user for every 10 events, and an item for every 100.

It has 400 items at least, and 200,000 at most.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenlink.domain.events import RATING, VISIT, Batch
from eigenlink.domain.records import ROW
from eigenlink.domain.rows import MAX_ROWS
from eigenlink.models.grouping import rows_by
from eigenlink.operations.ingest import record
from eigenlink.replica import SiteReplica

ORIGIN = "https://www.example.org"
TOPIC_SIZE = 200
START = 1_735_689_600
WORDS = 20_000
MOST_ITEMS = 200_000


class Generated:
    def __init__(self, events: int, seed: int = 0) -> None:
        rng = self._rng = np.random.default_rng(seed)
        self.n_users = events // 10
        self.n_items = min(max(events // 100, 2 * TOPIC_SIZE), MOST_ITEMS)
        appetite = rng.lognormal(0, 1.2, self.n_users)
        owners = rng.choice(self.n_users, events - self.n_users, p=appetite / appetite.sum())
        users = np.append(np.arange(self.n_users), owners)
        # A user's events fall close together, and most keep to one topic.
        order = (users + rng.exponential(self.n_users / 200, events)).argsort()
        self.users = users[order]
        topics = self._long_tail(self.n_items // TOPIC_SIZE, self.n_users)[self.users]
        self.items = self._items_for(topics)
        self.ratings = np.where(rng.random(events) < 0.05, 1 + (self.items + topics) % 5, 0)

    def batches(self, size: int = 10_000) -> Iterator[list[dict[str, Any]]]:
        for start in range(0, len(self.users), size):
            part = slice(start, start + size)
            rows = zip(
                *(each[part].tolist() for each in (self.users, self.items, self.ratings)),
                strict=True,
            )
            yield [
                {"user": user_id(user), "item": item_id(item), "time": START + at}
                | ({"rating": rating} if rating else {})
                for at, (user, item, rating) in enumerate(rows, start)
            ]

    def store(self, site: SiteReplica, start: int, end: int) -> None:
        """These events, packed here and a user at a time, which is far quicker than posting."""
        ids = [item_id(item) for item in range(self.n_items)]
        order = start + rows_by(self.users[start:end])
        for part in np.array_split(order, len(order) // MAX_ROWS + 1):
            rows = np.zeros(len(part), ROW)
            users, rows["user"] = np.unique(self.users[part], return_inverse=True)
            items, rows["item"] = np.unique(self.items[part], return_inverse=True)
            rows["seconds"], rows["value"] = START + part, self.ratings[part]
            rows["type"] = np.where(rows["value"], RATING, VISIT)
            names = [*map(user_id, users.tolist())], [ids[item] for item in items.tolist()]
            record(site, Batch(len(rows), rows.tobytes(), *names))

    def catalogue(self, size: int = 5000) -> Iterator[list[dict[str, Any]]]:
        for start in range(0, self.n_items, size):
            yield [
                {"item": item_id(item), "title": self.words(item, 6), "text": self.words(item, 30)}
                | {"tags": [f"section-{item % 100}", f"kind-{item % 3}"]}
                for item in range(start, min(start + size, self.n_items))
            ]

    def words(self, item: int, count: int) -> str:
        numbers = (item // TOPIC_SIZE * 37 + self._rng.zipf(1.3, count)) % WORDS
        return " ".join(f"w{number}x" for number in numbers)

    def newcomers(self, count: int) -> Iterator[list[int]]:
        """Two to six distinct items for each of some users who are not in the log."""
        topics = self._long_tail(self.n_items // TOPIC_SIZE, count)
        for at, items in enumerate(self._items_for(topics.repeat(20)).reshape(count, -1).tolist()):
            yield list(dict.fromkeys(items))[: 2 + at % 5]

    def some_user(self) -> str:
        return user_id(self._rng.choice(self.users))

    def some_item(self) -> str:
        return item_id(self._rng.choice(self.items))

    def _items_for(self, topics: Any) -> Any:
        own = topics * TOPIC_SIZE + self._long_tail(TOPIC_SIZE, len(topics))
        is_own = self._rng.random(len(topics)) < 0.8
        return np.where(is_own, own, self._long_tail(self.n_items, len(topics)))

    def _long_tail(self, choices: int, count: int) -> Any:
        weights = np.arange(1, choices + 1) ** -0.8
        return self._rng.choice(choices, count, p=weights / weights.sum())


def user_id(number: int) -> str:
    return f"anon-{int(number) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128:032x}"


def item_id(number: int) -> str:
    return f"{ORIGIN}/library/articles/{number}"
