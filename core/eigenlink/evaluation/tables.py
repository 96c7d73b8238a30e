"""A comparison in words and rows of text, for the terminal and the report alike."""

from collections.abc import Iterator
from typing import NamedTuple

from eigenlink.evaluation.comparison import Asked, Evaluation, Row
from eigenlink.evaluation.figures import Improvement
from eigenlink.evaluation.split import REGULAR_FROM
from eigenlink.models.baselines.registry import BASELINE

ABSENT = "–"


class Table(NamedTuple):
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]


def summary(result: Evaluation) -> str:
    held = "the latest" if result.split == "time" else "a random"
    return (
        f"{result.events:,} events by {result.users:,} users on {result.items:,} items. "
        f"Fitted on {result.fitted_on:,}, and judged on {held} {result.held_out:,}."
    )


def ranked(result: Evaluation) -> list[Row]:
    """The methods that made lists, best first."""
    rows = [row for row in result.methods if row.ndcg is not None]
    return sorted(rows, key=lambda row: -(row.ndcg or 0))


def rated(result: Evaluation) -> list[Row]:
    """The methods that predicted ratings, best first."""
    rows = [row for row in result.methods if row.rmse is not None]
    return sorted(rows, key=lambda row: row.rmse or 0)


def tables(result: Evaluation) -> Iterator[Table]:
    """Lists, then ratings if there are any, then the methods that could not run."""
    yield Table(
        f"Lists of {result.list_length}: higher is better",
        _caption("NDCG", result.list_questions),
        ["Method", "NDCG", "New", "Regular", "Recall", "Coverage", "Lift", "Fit, s"],
        [
            [
                row.method,
                *_numbers(row.ndcg, row.newcomers.ndcg, row.regulars.ndcg, row.recall),
                f"{row.coverage:.1%}",
                _lift(row, row.lift, ".0%"),
                f"{row.fit_seconds:.2f}",
            ]
            for row in ranked(result)
        ],
    )
    if rated(result):
        yield Table(
            "Ratings: lower is better",
            _caption("RMSE", result.rating_questions),
            ["Method", "RMSE", "New", "Regular", "MAE", "Lift", "Fit, s"],
            [
                [
                    row.method,
                    *_numbers(row.rmse, row.newcomers.rmse, row.regulars.rmse, row.mae),
                    _lift(row, row.rating_lift, ".1%"),
                    f"{row.fit_seconds:.2f}",
                ]
                for row in rated(result)
            ],
        )
    if skipped := [[row.method, row.skipped] for row in result.methods if row.skipped]:
        yield Table("Not run", "", ["Method", "Why"], skipped)


def _caption(figure: str, asked: Asked) -> str:
    return (
        f"New is the {figure} on {asked.newcomers:,} questions to users with under {REGULAR_FROM} "
        f"earlier items, and Regular on {asked.regulars:,} to the others. Lift is how much better "
        f"the {figure} is than {BASELINE}'s, with its 95% interval."
    )


def _numbers(*values: float | None) -> list[str]:
    return [ABSENT if value is None else f"{value:.3f}" for value in values]


def _lift(row: Row, lift: Improvement | None, form: str) -> str:
    if lift is None or row.method == BASELINE:
        return ABSENT
    if lift.low is None:
        return f"{lift.value:+z{form}}"
    return f"{lift.value:+z{form}} " + f"({lift.low:z{form}} to {lift.high:z{form}})".replace(
        "%", ""
    )
