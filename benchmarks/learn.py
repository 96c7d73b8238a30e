"""Learning the ranker's starting weights, on many young sites cut from the public sets.

No event that a task asks about is used, nor any event of a young site that a task judges.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import tasks
from benchmarks.datasets import as_visits, read, rows_by_user, short_visits, shuffled
from eigenlink.models.content import Content, ContentModel, Document
from eigenlink.models.events import Log
from eigenlink.models.ranker import Ranker
from eigenlink.models.ranker.features import FEATURES
from eigenlink.models.ranker.features.blocks import FeatureSet
from eigenlink.models.ranker.holdout import HoldoutSplit, order_matters, predictable_rows
from eigenlink.models.ranker.mlp import Mlp
from eigenlink.models.ranker.optimiser import Examples, optimise
from eigenlink.models.ranker.returns import RETURN_FEATURES, is_visit, previous_items
from eigenlink.models.ranker.starting_weights import FILE, Purpose, as_rows
from eigenlink.models.ranker.training import new_item_examples, return_examples

HIDDEN_UNITS = 48
# A site's events at its fit, and how many more arrive while it is asked.
AGES = (
    *((0, 30), (0, 30), (0, 300), (0, 3000), (0, 3000), (30, 100), (100, 300), (300, 1000)),
    *((1000, 1000), (3000, 3000), (10_000, 3000), (30_000, 3000)),
)
EXAMPLES_PER_SITE = 300
SMALL_CATALOGUE = 400


class Stretch(NamedTuple):
    """Events that no task judges."""

    log: Log
    documents: Sequence[Document] = ()
    is_shuffled: bool = False


def wikispeedia(folder: Path) -> Stretch:
    log, documents, _ = read(folder, "wikispeedia", listed=True)
    return Stretch(log.take(slice(-tasks.OLDEST["wikispeedia"] - tasks.YOUNG_TAIL)), documents)


def citeulike(folder: Path, is_shuffled: bool) -> Stretch:
    log, documents, _ = read(folder, "citeulike-t", listed=True)
    visits = short_visits(log)
    judged = visits.users[-tasks.OLDEST["citeulike-t"] - tasks.YOUNG_TAIL :]
    log = shuffled(log) if is_shuffled else visits
    return Stretch(log.take(~np.isin(log.users, judged)), documents, is_shuffled)


def fitted_part(folder: Path, name: str, is_shuffled: bool = False) -> Stretch:
    task = tasks.load(folder, name)
    return Stretch(as_visits(task.log.take(slice(task.fitted))), task.documents, is_shuffled)


def with_links(share: float, stretch: Stretch) -> Stretch:
    """Wikispeedia's texts come without their links, but every click in it follows one.

    So the clicks in the start of the log stand for the links, and the rest is learned from. A small
    `share` is like a site whose readers mostly move on by its menus.
    """
    log, cut = stretch.log, len(stretch.log) // 2
    clicks = log.take(slice(int(share * cut)))
    links: list[list[int]] = [[] for _ in range(log.n_items)]
    for page, link in zip(previous_items(clicks).tolist(), clicks.items.tolist(), strict=True):
        if page >= 0:
            links[page].append(link)
    documents = [each._replace(links=links[item]) for item, each in enumerate(stretch.documents)]
    return Stretch(log.take(slice(cut, None)), documents)


def unchanged(stretch: Stretch) -> Stretch:
    return stretch


def small(stretch: Stretch) -> Stretch:
    """A few hundred of the items, chosen by their visits."""
    log, rng = stretch.log, np.random.default_rng(0)
    visits = np.bincount(log.items[log.items < len(stretch.documents)])
    kept = np.sort(rng.choice(len(visits), SMALL_CATALOGUE, False, visits / visits.sum()))
    log = log.take(np.isin(log.items, kept))
    log = replace(log, items=kept.searchsorted(log.items).astype(np.int32), n_items=len(kept))
    return stretch._replace(log=log, documents=[stretch.documents[item] for item in kept])


def keeping(*fields: str) -> Callable[[Stretch], Stretch]:
    """Sites differ in which of title, text and tags they give."""
    return partial(_keeping, fields)


def _keeping(fields: Sequence[str], stretch: Stretch) -> Stretch:
    documents = [Document(**{name: getattr(d, name) for name in fields}) for d in stretch.documents]
    return stretch._replace(documents=documents if fields else ())


class Source(NamedTuple):
    stretch: Callable[[Path], Stretch]
    variant: Callable[[Stretch], Stretch] = unchanged
    rounds: int = 1  # sites of each age


_VISITS, _LIBRARIES = partial(citeulike, is_shuffled=False), partial(citeulike, is_shuffled=True)
_SHOP = partial(fitted_part, name="last:beauty:tagged")
_SESSIONS = partial(fitted_part, name="sessions:diginetica")
_NEWS = partial(fitted_part, name="live:deskdrop")
SOURCES = (
    Source(wikispeedia, rounds=4),
    Source(wikispeedia, small),
    *(Source(wikispeedia, partial(with_links, share)) for share in (1, 0.3)),
    *(
        Source(wikispeedia, keeping(*f))
        for f in (["title", "text"], ["title"], ["text", "tags"], [])
    ),
    Source(_VISITS, rounds=8),
    Source(_VISITS, small),
    Source(_LIBRARIES, rounds=2),
    Source(_SHOP, rounds=6),
    Source(_SHOP, small),
    Source(_SESSIONS, rounds=2),
    Source(_NEWS),
    Source(partial(fitted_part, name="live:movietweetings")),
    *(
        Source(partial(fitted_part, name=name, is_shuffled=True), rounds=3)
        for name in ("msweb:2", "newcomers:citeulike-a:3", "gowalla")
    ),
)
# Only these logs record returns.
RETURN_SOURCES = (Source(wikispeedia), Source(_SESSIONS, rounds=3), Source(_NEWS))


def young_sites(stretch: Stretch, rounds: int) -> Iterator[tuple[Log, int]]:
    """Logs of each age, with the number of events that are fitted on."""
    rng, log = np.random.default_rng(len(stretch.documents)), stretch.log
    users = rows_by_user(log)
    for age, more in AGES * rounds:
        if age + more > len(log):
            continue
        if stretch.is_shuffled:  # a run of such a log would hold no two events of one user
            rows = np.concatenate([users[n] for n in rng.permutation(len(users))])
            yield log.take(np.sort(rows[: age + more])), age
        else:
            start = rng.integers(len(log) - age - more + 1)
            yield log.take(slice(start, start + age + more)), age


def examples_of(folder: Path, are_returns: bool, source: Source) -> dict[Purpose, list[Examples]]:
    threadpool_limits(1)
    stretch, rng = source.variant(source.stretch(folder)), np.random.default_rng(0)
    content = Content(ContentModel.fit(stretch.documents))
    found: dict[Purpose, list[Examples]] = {"ordered": [], "unordered": [], "returns": []}
    for log, age in young_sites(stretch, source.rounds):
        past, positions, previous = log.take(slice(age)), np.arange(len(log)), previous_items(log)
        model = Ranker.untrained(past, (1, 5), order_matters(past))
        visits = np.flatnonzero((previous >= 0) & is_visit(log.history(slice(None)), previous))
        rows = visits if are_returns else predictable_rows(log)
        rows = np.sort(rng.permutation(rows[rows >= age])[:EXAMPLES_PER_SITE])
        moments = HoldoutSplit(log, positions, positions < age, rows, True).replay(rows)
        if are_returns:
            found["returns"] += return_examples(model, content, moments)
        else:
            purpose: Purpose = "ordered" if model.is_ordered else "unordered"
            found[purpose] += new_item_examples(model, content, moments)
    return found


def trained(examples: list[Examples], features: FeatureSet) -> Mlp:
    stacked, rng = Examples.stacked(examples), np.random.default_rng(0)
    assert stacked
    items, users = len(features.of_items), len(features.of_user)
    shapes = [items], [items, HIDDEN_UNITS], [users, HIDDEN_UNITS], [HIDDEN_UNITS], [HIDDEN_UNITS]
    start = Mlp(*(rng.normal(0, 0.05, shape).astype(np.float32) for shape in shapes))
    # A feature that never varies is not trained, and must not keep a random weight.
    varies = stacked.of_items.any((0, 1))
    start.linear[:] = start.of_items[~varies] = start.of_user[~stacked.of_user.any(0)] = 0
    return optimise(stacked, features, start, is_prior=False)


def learn(folder: Path) -> None:
    """The returns come second, since their features include the best new item's chance."""
    for are_returns, sources, features in (
        (False, SOURCES, FEATURES),
        (True, RETURN_SOURCES, RETURN_FEATURES),
    ):
        with ProcessPoolExecutor() as pool:
            parts = list(pool.map(partial(examples_of, folder, are_returns), sources))
        weights = json.loads(FILE.read_text())
        for purpose in parts[0]:
            if examples := [example for part in parts for example in part[purpose]]:
                print(f"{purpose}: {len(examples):,} examples", flush=True)
                weights[purpose] = as_rows(trained(examples, features), features)
        FILE.write_text(json.dumps(weights, separators=(",", ":")).replace("],", "],\n") + "\n")
