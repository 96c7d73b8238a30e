"""Which pages are gone, going by the answers that logs show, read in any order."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

SERVED, MISSING, MOVED = ("200", "304"), ("404", "410"), ("301", "308")


@dataclass(slots=True)
class _Answers:
    """When one URL last gave each kind of answer."""

    served: float = -math.inf
    missing: float = -math.inf
    moved: float = -math.inf
    first_moved: float = math.inf

    @property
    def gone(self) -> float:
        # A URL that is served after a redirect has not moved: that one leads to https, or to www.
        return self.missing if self.first_moved <= self.served else max(self.missing, self.moved)


class GonePages:
    def __init__(self) -> None:
        self._urls: defaultdict[str, _Answers] = defaultdict(_Answers)

    def see(self, url: str, status: str, time: float) -> None:
        if status in SERVED:
            answers = self._urls[url]
            answers.served = max(answers.served, time)
        elif status in MISSING:
            answers = self._urls[url]
            answers.missing = max(answers.missing, time)
        elif status in MOVED:
            answers = self._urls[url]
            answers.moved = max(answers.moved, time)
            answers.first_moved = min(answers.first_moved, time)

    def urls(self, key_of: Callable[[str], str]) -> list[str]:
        """One URL for each page whose latest answer is 404, 410 or a permanent redirect."""
        spellings = defaultdict(list)
        for url in self._urls:
            spellings[key_of(url)].append(url)
        return [urls[0] for urls in spellings.values() if self._is_gone(urls)]

    def _is_gone(self, spellings: list[str]) -> bool:
        # That /a redirects says nothing against /a/: only a spelling that once worked can go.
        working = [self._urls[url] for url in spellings if self._urls[url].served > -math.inf]
        return not working or max(a.gone for a in working) > max(a.served for a in working)
