import json
import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from eigenlink.catalogue.index import Catalogue
from eigenlink.cli.evaluate import evaluate
from eigenlink.domain.events import Event
from eigenlink.errors import InvalidError
from eigenlink.evaluation import split as splitting
from eigenlink.evaluation.comparison import compare
from eigenlink.evaluation.figures import Answers, figures, lift
from eigenlink.evaluation.replay import Replay
from eigenlink.evaluation.split import Split
from eigenlink.models.baselines.registry import METHODS
from eigenlink.models.content import NO_CONTENT
from eigenlink.models.interface import FixedScores
from eigenlink.operations import ingest
from eigenlink.operations.settings import change_settings
from eigenlink.runtime.service import deployment
from tests.models.planted import log_of, two_camps

UNDATED = two_camps(100)
DATED = replace(UNDATED, times=1e9 + np.arange(len(UNDATED)))


@pytest.mark.parametrize("log", [DATED, UNDATED])
def test_a_method_sees_nothing_of_the_future(log):
    split = Split.of(log)
    rows, log = iter(split.lists.rows), split.log

    class Witness:
        def scorer(self, history, counts):
            row = next(rows)
            assert row >= split.cut
            assert list(history.items) == list(log.items[:row][log.users[:row] == log.users[row]])
            assert list(counts.visitors) == list(np.bincount(log.items[:row], minlength=40))
            return FixedScores(np.arange(10), np.ones(10))

    replay = Replay(split, Catalogue.unrestricted(log.n_items), NO_CONTENT)
    assert len(list(replay.lists(Witness()))) == len(split.lists.rows) > 100


def test_a_dated_log_is_cut_by_time():
    split = Split.of(DATED)
    assert split.past.times.max() < split.log.times[split.lists.rows].min()


def test_repeats_of_a_hidden_event_are_hidden_with_it():
    split = Split.of(UNDATED.take(np.tile(np.arange(len(UNDATED)), 2)))
    past = set(zip(split.past.users, split.past.items, strict=True))
    assert not past & set(
        zip(*(c[split.cut :] for c in (split.log.users, split.log.items)), strict=True)
    )


def test_a_very_long_log_is_judged_on_its_end(monkeypatch):
    monkeypatch.setattr(splitting, "MOST_EVENTS", 500)
    assert list(Split.of(DATED).log.times) == list(DATED.times[-500:])


def test_figures_by_hand():
    split = Split.of(DATED)
    wanted, truth = split.log.items[split.lists.rows], split.log.ratings[split.ratings.rows]
    first, third = np.full((2, len(wanted), 10), -1)
    first[:, 0] = third[:, 2] = wanted
    found = figures(split, Answers(third, truth + 0.5), Answers(first, truth - 2), None)
    assert (found.ndcg, found.recall, found.coverage) == (0.5, 1, len(set(wanted)) / 40)
    assert (found.lift.low, found.lift.value, found.lift.high) == (-0.5, -0.5, -0.5)
    assert (found.rmse, found.mae, found.rating_lift.value) == pytest.approx((0.5, 0.5, 0.75))


def test_one_users_many_answers_do_not_narrow_the_interval():
    own, usual, users = np.random.default_rng(0).random(20), np.ones(20), np.arange(20)
    once = lift(users, own, usual, float)
    repeated = lift(*(np.repeat(each, 50) for each in (users, own, usual)), float)
    assert once.low < once.value < once.high
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))
    assert lift(users, own, 0 * usual, float) is None


@pytest.mark.parametrize("log", [log_of([], []), log_of([0], [0]), log_of(range(50), range(50))])
def test_too_little_data_is_refused(log):
    with pytest.raises(InvalidError, match="too little"):
        compare(log)


def test_an_unknown_method_is_refused():
    with pytest.raises(InvalidError, match="no method 'sdv'"):
        compare(DATED, ["sdv"])


def run(tmp_path, header, *arguments):
    columns = (DATED.users, DATED.items, DATED.ratings.round(1), DATED.times.astype(int))
    rows = zip(*columns[: header.count(",") + 1], strict=True)
    file = tmp_path / "<b>events.csv"
    file.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return CliRunner().invoke(evaluate, [str(file), *arguments], catch_exceptions=False)


def test_json_has_every_method_with_null_where_a_figure_does_not_apply(tmp_path):
    result = json.loads(run(tmp_path, "user,item,rating,time", "--json").stdout)
    rows = {row["method"]: row for row in result["methods"]}
    assert (list(rows), result["split"]) == (list(METHODS), "time")
    for name, method in METHODS.items():
        assert (rows[name]["ndcg"] is not None) == method.ranks
        assert (rows[name]["rmse"] is not None) == method.rates
    assert rows["svd"]["lift"]["low"] > 0
    assert rows["pmf"]["rmse"] < 0.5 < rows["popular"]["rmse"]


def test_tables_and_report_say_why_a_method_did_not_run(tmp_path):
    report = tmp_path / "report.html"
    result = run(tmp_path, "user,item", "--report", str(report), "--method=svd", "--method=pmf")
    assert re.search(r"^svd +0\.\d{3}", result.stdout, re.M)
    assert re.search(r"^pmf +needs ratings", result.stdout, re.M)
    page = report.read_text()
    assert "needs ratings" in page
    assert "&lt;b&gt;events.csv" in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data", "data"]


def test_a_report_with_nowhere_to_go_is_refused_before_the_work(tmp_path):
    result = run(tmp_path, "user,item", "--report", str(tmp_path / "absent" / "report.html"))
    assert result.exit_code == 2
    assert "there is no folder" in result.stderr


def test_without_a_file_the_sites_own_events_give_the_same_figures(tmp_path, monkeypatch):
    monkeypatch.delenv("REDIS_URL", raising=False)
    arguments = ["--json", "--method=pearson"]
    from_file = json.loads(run(tmp_path, "user,item,rating,time", *arguments).stdout)
    with deployment(tmp_path / "data") as where:
        site = where.sites.current("default")
        change_settings(site, {"rating_scale": [0, 6]})
        columns = DATED.users, DATED.items, DATED.ratings.round(1), DATED.times
        ingest.record(
            site,
            ingest.check(
                site,
                [
                    Event(user=str(user), item=str(item), rating=rating, time=time)
                    for user, item, rating, time in zip(*(c.tolist() for c in columns), strict=True)
                ],
            ),
        )
    arguments += ["--data-dir", str(tmp_path / "data")]
    from_site = json.loads(CliRunner().invoke(evaluate, arguments, catch_exceptions=False).stdout)
    assert from_site["events"] == len(DATED)
    assert from_site["methods"][1]["rmse"] == pytest.approx(from_file["methods"][1]["rmse"], 1e-3)


def test_a_ranker_that_is_fitted_in_another_process_gives_the_same_figures(monkeypatch):
    log = two_camps(60, 20)
    here = compare(log, ["blend"]).methods[-1]
    monkeypatch.setattr("eigenlink.evaluation.fitting.EVENTS_FOR_A_PROCESS", 0)
    assert compare(log, ["blend"]).methods[-1].ndcg == here.ndcg > 0
