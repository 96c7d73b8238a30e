"""Which pages are gone, going by the answers that logs show, read in any order."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

SERVED, MISSING, MOVED = (200, 304), (404, 410), (301, 308)


@dataclass(slots=True)
class _Answers:
    """When one path last gave each kind of answer."""

    served: float = -math.inf
    refused: float = -math.inf  # missing for anyone, or moved for a person
    moved_for_bot: float = -math.inf
    first_moved: float = math.inf

    @property
    def gone(self) -> float:
        # A path that was served after a redirect has the kind from http to https, or to www.
        # A person follows that one at once, but a bot may not, and leaves it as the last word.
        bounces = self.first_moved <= self.served
        return self.refused if bounces else max(self.refused, self.moved_for_bot)


class GonePages:
    def __init__(self) -> None:
        self._paths: defaultdict[str, _Answers] = defaultdict(_Answers)

    def see(self, path: str, status: int, time: float, bot: bool) -> None:
        if status in SERVED:
            answers = self._paths[path]
            answers.served = max(answers.served, time)
        elif status in MISSING or status in MOVED:
            answers = self._paths[path]
            if status in MOVED:
                answers.first_moved = min(answers.first_moved, time)
            if status in MOVED and bot:
                answers.moved_for_bot = max(answers.moved_for_bot, time)
            else:
                answers.refused = max(answers.refused, time)

    def paths(self, item_of: Callable[[str], str | None]) -> list[str]:
        """One path for each item whose latest answer is 404, 410 or a permanent redirect."""
        spellings = defaultdict(list)
        for path in self._paths:
            spellings[item_of(path)].append(path)
        spellings.pop(None, None)  # paths that are no item
        return [paths[0] for paths in spellings.values() if self._is_gone(paths)]

    def _is_gone(self, spellings: list[str]) -> bool:
        answers = [self._paths[path] for path in spellings]
        # That /a redirects says nothing against /a/: only a spelling that once worked can go.
        working = [each for each in answers if each.served > -math.inf]
        return not working or max(a.gone for a in working) > max(a.served for a in working)
