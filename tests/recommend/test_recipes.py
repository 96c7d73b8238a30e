"""The recipes in docs/design/architecture.md work as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import eigenlink

DOCS = Path(__file__).parents[2] / "docs/design/architecture.md"
FEATURE_IMPORTS = "from eigenlink.models.ranker.features.blocks import Block, Feature\n"
TRIAL = """
from eigenlink.models.events import History
from eigenlink.models.ranker import Ranker
from tests.models.planted import browsing
from tests.recommend.sites import items, snapshot_of

log = browsing(200)
ranker = Ranker.fit(log)
favoured = items(snapshot_of(log, ranker), [3, 4], n=200)[20]
site = snapshot_of(log, ranker, {favoured: {"has_text": True}})
assert "unvisited" in site.ranker.feature_names
found = items(site, History.of([3, 4], [5, float("nan")]), n=200, include_seen=True)
assert 3 not in found and 4 in found
assert items(site, [3, 4], n=200).index(favoured) < 20
"""


def add(file, table, code, name):
    """Put the code in front of the table, and its name first in it."""
    start = re.search(rf"(?m)^{table}\b.*= \(", text := file.read_text())
    file.write_text(f"{text[: start.start()]}{code}\n{start[0]}{name},{text[start.end() :]}")


def test_a_filter_a_feature_and_a_reranker_can_be_added(tmp_path):
    keep, feature, reranker = re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)
    copy = shutil.copytree(Path(eigenlink.__file__).parent, tmp_path / "eigenlink")
    add(copy / "recommend/filter.py", "VISITOR_FILTERS", keep, "_not_rated")
    add(
        copy / "models/ranker/features/__init__.py",
        "BLOCKS",
        FEATURE_IMPORTS + feature,
        "UNVISITED",
    )
    add(copy / "recommend/rerank.py", "RERANKERS", reranker, "_favour_words")
    paths = f"import sys; sys.path[:0] = {[str(tmp_path), str(DOCS.parents[1])]!r}"
    subprocess.run([sys.executable, "-c", paths + TRIAL], check=True)
