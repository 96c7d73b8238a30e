"""A comparison as one HTML page that needs no other file."""

import base64
import io
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from eigenlink.evaluation import plots
from eigenlink.evaluation.comparison import Evaluation
from eigenlink.evaluation.tables import ranked, rated, summary, tables
from eigenlink.models.baselines.registry import METHODS


def html_report(result: Evaluation, source: str) -> str:
    """The page, titled with the name of the file or site that was evaluated."""
    charts = [_embedded(plots.bars(ranked(result), "ndcg"))]
    if rated(result):
        charts.append(_embedded(plots.bars(rated(result), "rmse")))
    template = (files("eigenlink.evaluation") / "report.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined).from_string(template)
    return page.render(
        source=source,
        summary=summary(result),
        tables=tables(result),
        charts=charts,
        spectrum=_embedded(plots.spectrum(result.singular_values)),
        methods={row.method: METHODS[row.method].summary for row in result.methods},
    )


def _embedded(plot: Figure) -> str:
    image = io.BytesIO()
    plot.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
