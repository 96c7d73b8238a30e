"""A generated site with long tails: a user for every 10 events, and an item for every 100."""

from collections.abc import Iterator
from typing import Any

import numpy as np

ORIGIN = "https://www.example.org"
TOPIC_SIZE = 200
START = 1_735_689_600
WORDS = 20_000


class Generated:
    def __init__(self, events: int, seed: int = 0) -> None:
        rng = self._rng = np.random.default_rng(seed)
        self.n_users, self.n_items = events // 10, max(events // 100, 2 * TOPIC_SIZE)
        appetite = rng.lognormal(0, 1.2, self.n_users)
        owners = rng.choice(self.n_users, events - self.n_users, p=appetite / appetite.sum())
        users = np.append(np.arange(self.n_users), owners)
        # A user's events fall close together, and most keep to one topic.
        order = (users + rng.exponential(self.n_users / 200, events)).argsort()
        self.users = users[order]
        topics = self._long_tail(self.n_items // TOPIC_SIZE, self.n_users)[self.users]
        own = topics * TOPIC_SIZE + self._long_tail(TOPIC_SIZE, events)
        self.items = np.where(rng.random(events) < 0.8, own, self._long_tail(self.n_items, events))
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

    def some_user(self) -> str:
        return user_id(self._rng.choice(self.users))

    def some_item(self) -> str:
        return item_id(self._rng.choice(self.items))

    def _long_tail(self, choices: int, count: int) -> Any:
        weights = np.arange(1, choices + 1) ** -0.8
        return self._rng.choice(choices, count, p=weights / weights.sum())


def user_id(number: int) -> str:
    return f"anon-{int(number) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128:032x}"


def item_id(number: int) -> str:
    return f"{ORIGIN}/library/articles/{number}"
