"""Fitting the methods. The ranker takes as long as all others, so it may get a core of its own."""

import multiprocessing
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from eigenlink.models.baselines.registry import METHODS
from eigenlink.models.content import Content, ContentModel
from eigenlink.models.events import Log
from eigenlink.models.interface import ListMethod, RatingMethod
from eigenlink.models.ranker import Ranker

RANKER = "blend"
EVENTS_FOR_A_PROCESS = 50_000  # with fewer, starting it takes about as long as it saves

Fitted = tuple[ListMethod | RatingMethod, float]  # with the seconds that it took
Fit = Callable[[str], Fitted]


@contextmanager
def fitting(log: Log, names: Collection[str], content: ContentModel) -> Iterator[Fit]:
    """Gives a function that fits one of these methods, by its name."""
    if RANKER not in names or len(log) < EVENTS_FOR_A_PROCESS:
        yield lambda name: _fit(name, log, content)
        return
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        ranker = pool.submit(_fit, RANKER, log, content)
        yield lambda name: ranker.result() if name == RANKER else _fit(name, log, content)


def _fit(name: str, log: Log, content: ContentModel) -> Fitted:
    began = time.perf_counter()
    if name == RANKER:
        return Ranker.fit(log, content=Content(content)), time.perf_counter() - began
    return METHODS[name].model.fit(log), time.perf_counter() - began
