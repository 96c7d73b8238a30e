"""The weights that every site starts from. `python -m benchmarks learn` writes their file.

They are kept by feature name. A feature that the file lacks starts at 0, so one can be added
without learning them again.
"""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

import numpy as np

from eigenlink.models.ranker.features.blocks import FeatureSet
from eigenlink.models.ranker.mlp import Mlp

FILE = Path(str(files("eigenlink.models.ranker") / "starting_weights.json"))

Purpose = Literal["ordered", "unordered", "returns"]
Rows = dict[str, list[float]]


def starting_mlp(purpose: Purpose, features: FeatureSet) -> Mlp:
    rows = _stored()[purpose]
    units = len(rows["(bias)"])
    of_items = [
        rows.get(each.name, [each.least_weight] + [0] * units) for each in features.of_items
    ]
    of_user = [rows.get(each.name, [0] * units) for each in features.of_user]
    table = np.array(of_items, np.float32)
    others = (np.array(each, np.float32) for each in (of_user, rows["(bias)"], rows["(output)"]))
    return Mlp(table[:, 0].copy(), table[:, 1:].copy(), *others)


def as_rows(mlp: Mlp, features: FeatureSet) -> Rows:
    """An item feature's row holds its linear weight, and then its weight in each hidden unit."""
    rows = *np.column_stack((mlp.linear, mlp.of_items)), *mlp.of_user, mlp.bias, mlp.output
    named = zip((*features.names, "(bias)", "(output)"), rows, strict=True)
    return {name: row.astype(float).round(4).tolist() for name, row in named if row.any()}


@cache
def _stored() -> dict[Purpose, Rows]:
    stored: dict[Purpose, Rows] = json.loads(FILE.read_text())
    return stored
