"""Groups: the variants, or the translations, of one thing."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from eigenlink.models.events import Ints


class Groups:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}  # by name; they count down from -1
        self._members: dict[int, set[int]] = defaultdict(set)
        self._of_items = np.zeros(0, np.intp)
        self._extra_members = 0  # beyond each group's first

    def __bool__(self) -> bool:
        """Whether any group has more than one item."""
        return self._extra_members > 0

    def of(self, items: Ints) -> Ints:
        """Each item's group. An item that is in none is a group of its own, under its number."""
        return self._of_items.take(items)

    def family(self, items: Ints) -> Ints:
        """These items, with all others of their groups, in order."""
        groups = set(self.of(items).tolist())
        members = [each for group in groups for each in self._members.get(group, (group,))]
        return np.sort(np.array(members, np.intp))

    def firsts(self, items: Ints) -> Ints:
        """For each item, the earliest of its group."""
        return np.array([min(self.members(item)) for item in items.tolist()], np.intp)

    def members(self, item: int) -> Iterable[int]:
        return self._members.get(int(self._of_items[item]), (item,))

    def make_room(self, size: int) -> None:
        self._of_items = np.append(self._of_items, np.arange(len(self._of_items), size))

    def set(self, item: int, name: str | None) -> None:
        if (old := int(self._of_items[item])) < 0:
            self._members[old].remove(item)
            self._extra_members -= bool(self._members[old])
        self._of_items[item] = item
        if name is not None:
            group = self._of_items[item] = self._numbers.setdefault(name, -1 - len(self._numbers))
            self._extra_members += bool(self._members[group])
            self._members[group].add(item)
