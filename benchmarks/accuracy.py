"""Accuracy on the public sets, through the pipeline that serves lists, on default settings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import numpy as np

from benchmarks import peers, tasks
from benchmarks.tasks import Task
from eigenlink.catalogue.index import Catalogue
from eigenlink.models.content import Content, ContentModel
from eigenlink.models.events import Floats, Ints
from eigenlink.models.model import Model
from eigenlink.models.popularity.counts import FrozenCounts, LiveCounts
from eigenlink.models.popularity.interactions import first_interaction_rows, first_interactions
from eigenlink.models.ranker import Ranker
from eigenlink.models.ratings import RatingModel
from eigenlink.recommend.pipeline import recommend
from eigenlink.recommend.request import Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor

# For one list: what it gains from the ranks of its hits, and the most that it could.
Measure = Callable[[Ints, int, int], tuple[float, float]]


def _ndcg(ranks: Ints, wanted: int, n: int) -> tuple[float, float]:
    discounts = 1 / np.log2(np.arange(n) + 2)
    return discounts[ranks].sum() / discounts[:wanted].sum(), 1


MEASURES: dict[str, Measure] = {
    "NDCG": _ndcg,
    "HR": lambda ranks, wanted, n: (100 * (len(ranks) > 0), 1),
    "MRR": lambda ranks, wanted, n: ((100 / (ranks[:1] + 1)).sum(), 1),
    "ranked score": lambda ranks, wanted, n: (
        100 * np.exp2(-ranks / 4).sum(),
        np.exp2(-np.arange(wanted) / 4).sum(),
    ),
}


def our_lists(task: Task) -> Iterator[list[int]]:
    log, past = task.log, task.log.take(slice(task.fitted))
    content = Content(ContentModel.fit(task.documents))
    model = replace(Model.untrained(), ranker=Ranker.fit(past, content=content))
    catalogue = Catalogue.unrestricted(log.n_items, range(len(task.documents)))
    interactions, rows = first_interactions(log), first_interaction_rows(log)
    counted = int(rows.searchsorted(task.fitted))
    counts = LiveCounts(FrozenCounts.after(interactions[:counted], log.n_items))
    snapshot = Snapshot(catalogue, counts, model, content)
    request = Request(n=task.n, include_seen=task.include_seen)
    for arrived, history, *_ in task.questions:
        counts.add(interactions[counted : (counted := int(rows.searchsorted(arrived)))])
        yield recommend(snapshot, Visitor.of(snapshot, history, request), request).items


def list_figures(task: Task, lists: Iterable[list[int]]) -> dict[str, float]:
    """The task's measures, and coverage: the share of all items that are in some list."""
    sums, shown = np.zeros((len(task.measures), 2)), set()
    for question, items in zip(task.questions, lists, strict=True):
        wanted = np.unique(question.wanted.items)
        hits = np.flatnonzero(np.isin(items, wanted)), len(wanted), task.n
        sums += [MEASURES[name.partition("@")[0]](*hits) for name in task.measures]
        shown.update(items)
    figures = dict(zip(task.measures, (sums[:, 0] / sums[:, 1]).tolist(), strict=True))
    return figures | {"coverage": len(shown) / task.log.n_items}


def our_ratings(task: Task) -> Iterator[Floats]:
    model = RatingModel.fit(task.log.take(slice(task.fitted)))
    for _, history, wanted, _ in task.questions:
        yield model.predict(history, wanted.items).ratings


def rating_figures(task: Task, ratings: Iterable[Floats]) -> dict[str, float]:
    given = np.concatenate([*ratings]).clip(task.log.ratings.min(), task.log.ratings.max())
    real = np.concatenate([question.wanted.ratings for question in task.questions])
    return {"RMSE": float(np.sqrt(np.mean((given - real) ** 2)))}


def report(folder: Path, names: Iterable[str], with_peers: bool) -> None:
    for name in names:
        task = tasks.load(folder, name)
        figures, ours, others, best = (
            (rating_figures, our_ratings, peers.rating_peers, min)
            if "RMSE" in task.measures
            else (list_figures, our_lists, peers.list_peers, max)
        )
        show(name, figures(task, ours(task)))
        runs = defaultdict(list)
        for peer, answers in others(task) if with_peers else ():
            runs[peer].append(figures(task, answers))
        for peer, found in runs.items():
            show(f"  {peer}", best(found, key=itemgetter(task.measures[0])))


def show(name: str, figures: dict[str, float]) -> None:
    print(f"{name}:", ", ".join(f"{key} {value:.4f}" for key, value in figures.items()), flush=True)
