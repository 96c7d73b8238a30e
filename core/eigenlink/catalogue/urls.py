"""Which item an address means, where items such as SKUs give a `url` for their page."""

from collections import defaultdict


class UrlOwners:
    """By page key, the items that give it. Of variants that share one, the first stands for all."""

    def __init__(self) -> None:
        self.first: dict[str, int] = {}
        self._ranks: dict[str, dict[int, tuple[bool, int]]] = defaultdict(dict)

    def add(self, key: str, number: int, is_hidden: bool) -> None:
        """A hidden variant comes last, as a visit to it could steer no public list."""
        ranks = self._ranks[key]
        ranks[number] = is_hidden, number
        self.first[key] = min(number, self.first.get(key, number), key=ranks.__getitem__)

    def remove(self, key: str, number: int) -> None:
        ranks = self._ranks[key]
        del ranks[number]
        if not ranks:
            del self._ranks[key], self.first[key]
        elif self.first[key] == number:
            self.first[key] = min(ranks.values())[1]

    def count(self, key: str) -> int:
        return len(self._ranks.get(key, ()))
