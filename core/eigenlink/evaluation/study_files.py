"""A study's results, as plots and tables."""

import csv
from pathlib import Path

import numpy as np

from eigenlink.evaluation.plots import curves
from eigenlink.evaluation.study import EXPERIMENTS, Study
from eigenlink.evaluation.tables import Table


def write_study(study: Study, folder: Path) -> None:
    """A PNG and a CSV file for each experiment."""
    for number, experiment in enumerate(EXPERIMENTS):
        curves(study, number).savefig(folder / f"{experiment.name}.png", dpi=110)
        with (folder / f"{experiment.name}.csv").open("w", newline="", encoding="utf-8") as file:
            rows = zip(study.neighbours, *study.scores[number].round(4), strict=True)
            csv.writer(file).writerows([("neighbours", *study.lines), *rows])


def best_scores(study: Study) -> Table:
    """Each line's best point in each experiment."""
    rows = [
        [line, *(f"{each.max():.2f} ({study.neighbours[each.argmax()]})" for each in scores)]
        for line, scores in zip(study.lines, np.swapaxes(study.scores, 0, 1), strict=True)
    ]
    caption = "Higher is better. In brackets, the number of neighbours that gave it."
    if not study.has_opinions:
        caption += (
            " No visit is liked or disliked, so the last two experiments repeat the first two."
        )
    title = f"Best mean log probability, for {study.users:,} users and {study.items:,} items"
    return Table(title, caption, ["Compared by", *(each.title for each in EXPERIMENTS)], rows)
