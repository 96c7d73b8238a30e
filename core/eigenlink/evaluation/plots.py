"""The plots of the report and of the study."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigenlink.evaluation.comparison import Row
from eigenlink.evaluation.study import EXPERIMENTS, Study

BLUE, AMBER, INK = "#2b62d9", "#e09a2d", "#1d2433"


def bars(rows: Sequence[Row], figure: str) -> Figure:
    """Each method's `ndcg` or `rmse`, for newcomers and for regulars."""
    plot, axes = _plot(1.1 + 0.36 * len(rows))
    places = np.arange(len(rows))
    for group, shift, colour in (("newcomers", -0.19, AMBER), ("regulars", 0.19, BLUE)):
        values = [getattr(getattr(row, group), figure) for row in rows]
        if None not in values:
            axes.barh(places + shift, values, 0.36, color=colour, label=group.capitalize())
    axes.set_yticks(places, [row.method for row in rows])
    axes.set_xlabel(figure.upper())
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    plot.legend(loc="outside upper right", ncols=2, frameon=False)
    return plot


def spectrum(singular_values: Sequence[float]) -> Figure:
    plot, axes = _plot(2.8)
    axes.plot(range(1, len(singular_values) + 1), singular_values, "o-", color=BLUE, markersize=3)
    axes.set(xlabel="Feature", ylabel="Singular value", ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    return plot


def curves(study: Study, number: int) -> Figure:
    """One experiment, on the same axes as the other three."""
    plot, axes = _plot(4.2)
    *by_features, raw = study.scores[number]
    colours = colormaps["viridis"](np.linspace(0.9, 0.2, len(by_features)))
    for scores, label, colour in zip(by_features, study.lines, colours, strict=False):
        axes.plot(study.neighbours, scores, "o-", color=colour, label=label, markersize=3)
    axes.plot(study.neighbours, raw, color=INK, label=study.lines[-1], linewidth=3, zorder=1.9)
    axes.update_datalim([(study.neighbours[0], end(study.scores)) for end in (np.min, np.max)])
    axes.set(xscale="log", xlabel="Neighbours", ylabel="Mean log probability (higher is better)")
    axes.set_xticks(study.neighbours, map(str, study.neighbours))
    axes.minorticks_off()
    axes.set_title(f"{EXPERIMENTS[number].title}: {study.users:,} users", loc="left")
    axes.legend(loc="lower right", frameon=False)
    return plot


def _plot(height: float) -> tuple[Figure, Axes]:
    plot = Figure((7, height), layout="constrained")
    axes = plot.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e9ef")
    axes.set_axisbelow(True)
    return plot, axes
