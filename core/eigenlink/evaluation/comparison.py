"""Every method's accuracy on one log."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import cast

import msgspec
import numpy as np

from eigenlink.catalogue.index import Catalogue
from eigenlink.errors import InvalidError
from eigenlink.evaluation.figures import Answers, Figures, figures
from eigenlink.evaluation.fitting import Fit, fitting
from eigenlink.evaluation.replay import LIST_LENGTH, Replay
from eigenlink.evaluation.split import Split
from eigenlink.models.baselines.registry import BASELINE, METHODS
from eigenlink.models.baselines.shared import UnsuitableDataError
from eigenlink.models.baselines.svd import RANK
from eigenlink.models.content import NO_CONTENT, Content
from eigenlink.models.events import Log
from eigenlink.models.interface import ListMethod, RatingMethod
from eigenlink.models.linalg import truncated_svd, visit_matrix

Progress = Callable[[str, float], None]  # what is being done, and the share of all that is done


class Row(Figures, kw_only=True):
    """One method's figures over all questions, and over each kind of user's."""

    method: str
    fit_seconds: float | None = None
    newcomers: Figures = msgspec.field(default_factory=Figures)
    regulars: Figures = msgspec.field(default_factory=Figures)
    skipped: str | None = None  # why the method could not run


class Asked(msgspec.Struct):
    newcomers: int
    regulars: int


class Evaluation(msgspec.Struct):
    events: int
    users: int
    items: int
    split: str  # "time" or "random"
    fitted_on: int
    held_out: int
    list_length: int
    list_questions: Asked
    rating_questions: Asked
    singular_values: list[float]
    methods: list[Row]


def compare(
    log: Log,
    names: Collection[str] = (),
    progress: Progress = lambda work, done: None,
    catalogue: Catalogue | None = None,
    content: Content = NO_CONTENT,
) -> Evaluation:
    """Fit and question the named methods, or all, one at a time. The baseline always runs.

    `catalogue` says which items a list may hold. By default, it may hold any. `content` is what
    they say of themselves.
    """
    if unknown := sorted(set(names) - set(METHODS)):
        raise InvalidError(f"there is no method {unknown[0]!r}; choose from {', '.join(METHODS)}")
    chosen = [name for name in METHODS if name == BASELINE or name in names or not names]
    progress("Splitting", 0)
    catalogue = catalogue or Catalogue.unrestricted(log.n_items)
    # The replay runs in the log's own time, and `max_age` goes by today's date.
    settings = msgspec.structs.replace(catalogue.rules.settings, max_age=None)
    catalogue = catalogue.under(settings, catalogue.rules.read_areas)
    log = log.take(~catalogue.is_unshowable[log.items])  # as a refit does
    split = Split.of(log)
    replay, answers, rows = Replay(split, catalogue, content), {}, []
    with fitting(split.past, chosen, content.model) as fit:
        for turn, name in enumerate(chosen):

            def report(work: str, done: float, turn: int = turn) -> None:
                progress(f"{work} {chosen[turn]}", (turn + done) / len(chosen))

            try:
                answers[name], seconds = _run(name, split, replay, fit, report)
            except UnsuitableDataError as error:
                rows.append(Row(method=name, skipped=str(error)))
            else:
                rows.append(_row(name, seconds, split, answers))
    list_questions, rating_questions = (
        Asked(int(each.newcomer.sum()), int((~each.newcomer).sum()))
        for each in (split.lists, split.ratings)
    )
    return Evaluation(
        events=len(log),
        users=len(np.unique(log.users)),
        items=len(np.unique(log.items)),
        split="time" if split.by_time else "random",
        fitted_on=split.cut,
        held_out=len(split.log) - split.cut,
        list_length=LIST_LENGTH,
        list_questions=list_questions,
        rating_questions=rating_questions,
        singular_values=truncated_svd(visit_matrix(split.past), RANK)[0].tolist(),
        methods=rows,
    )


def _row(name: str, seconds: float, split: Split, answers: Mapping[str, Answers]) -> Row:
    overall, newcomers, regulars = (
        figures(split, answers[name], answers[BASELINE], kind) for kind in (None, True, False)
    )
    fields = msgspec.structs.asdict(overall)
    return Row(method=name, fit_seconds=seconds, newcomers=newcomers, regulars=regulars, **fields)


def _run(
    name: str, split: Split, replay: Replay, fit: Fit, report: Progress
) -> tuple[Answers, float]:
    """One method's answers, and the seconds that its fit took."""
    method, no_ratings = METHODS[name], _why_no_ratings(split)
    if no_ratings and not method.ranks:
        raise UnsuitableDataError(no_ratings)
    report("Fitting", 0)
    model, seconds = fit(name)

    def gathered[Answer](answers: Iterable[Answer], count: int, start: float) -> list[Answer]:
        found: list[Answer] = []
        for answer in answers:
            report("Asking", start + len(found) / count / 3)
            found.append(answer)
        return found

    lists = ratings = None
    if method.ranks:
        lists = np.array(
            gathered(replay.lists(cast(ListMethod, model)), len(split.lists.rows), 1 / 3)
        )
    if method.rates and not no_ratings:
        given = replay.ratings(cast(RatingMethod, model))
        ratings = np.array(gathered(given, len(split.ratings.rows), 2 / 3))
    return Answers(lists, ratings), seconds


def _why_no_ratings(split: Split) -> str | None:
    if np.isnan(split.log.ratings).all():
        return "needs ratings, and there are none"
    if np.isnan(split.past.ratings).all():
        return "needs ratings, and all of them are in the held-out events"
    return None if len(split.ratings.rows) else "needs ratings among the held-out events"
