import csv
from itertools import combinations
from math import lgamma

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlink.cli.study import study
from eigenlink.errors import InvalidError
from eigenlink.evaluation.likelihood import log_probability
from eigenlink.evaluation.study import EXPERIMENTS, run_study
from tests.models.planted import log_of, two_camps


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(1e-9, 1 - 1e-9), st.booleans()), min_size=1, max_size=8))
def test_the_metric_equals_enumeration(items):
    chances, visited = map(np.array, zip(*items, strict=True))

    def probability(chosen):
        return np.where(np.isin(range(len(items)), chosen), chances, 1 - chances).prod()

    every = sum(map(probability, combinations(range(len(items)), visited.sum())))
    expected = np.log(probability(np.flatnonzero(visited)) / every)
    assert log_probability(chances[:, None], visited) == pytest.approx([expected], abs=1e-9)


@pytest.mark.parametrize("visits", [1, 500, 999])
def test_the_metric_does_not_underflow(visits):
    chances = np.tile([1e-9, 0.5, 1 - 1e-9], (1000, 1))
    sets = lgamma(1001) - lgamma(visits + 1) - lgamma(1001 - visits)
    assert log_probability(chances, np.arange(1000) < visits) == pytest.approx([-sets] * 3)


def test_some_neighbours_beat_one_and_all():
    result = run_study(two_camps(120), 120)
    assert result.has_opinions
    for plain in result.scores[0]:
        assert 10 <= result.neighbours[plain.argmax()] <= 60
    assert np.ptp(result.scores[0, :, -1]) == pytest.approx(0)
    for one, other in combinations(result.scores, 2):
        assert not np.allclose(one, other)


def test_random_visits_cannot_be_predicted():
    """A leak of the hidden half into the search would let near neighbours beat popularity."""
    users, items = np.nonzero(np.random.default_rng(0).random((100, 30)) < 0.3)
    result = run_study(log_of(users, items), 100)
    assert result.scores.max() < result.scores[0, -1, -1] + 0.15
    assert not result.has_opinions
    assert np.array_equal(result.scores[:2], result.scores[2:])


def test_too_few_users_are_refused():
    with pytest.raises(InvalidError, match=r"needs 10 users .* found 1"):
        run_study(log_of([0] * 5, range(5)), 250)


def test_the_command_writes_four_plots_and_tables(tmp_path):
    log, file, out = two_camps(30), tmp_path / "events.csv", tmp_path / "new" / "folder"
    file.write_text(
        "user,item\n" + "".join(map("{},{}\n".format, log.users, log.items, strict=True))
    )
    result = CliRunner().invoke(study, [str(file), "--out", str(out)], catch_exceptions=False)
    assert "repeat the first" in " ".join(result.stdout.split())
    for experiment in EXPERIMENTS:
        assert (out / f"{experiment.name}.png").read_bytes().startswith(b"\x89PNG")
        header, *rows = csv.reader((out / f"{experiment.name}.csv").read_text().splitlines())
        assert header == ["neighbours", "5 features", "10 features", "25 features", "raw cosine"]
        assert [row[0] for row in rows] == ["3", "5", "10", "20", "29"]
