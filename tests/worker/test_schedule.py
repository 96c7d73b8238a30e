"""When work comes by itself, whatever the clock or another job has done."""

import json
import os
import sys

import pytest
from msgspec.structs import replace

from eigenlink.domain.times import DAY, now
from eigenlink.operations.schedule import is_refit_due
from eigenlink.runtime.service import deployment
from eigenlink.storage.jobs import Counters, LastRefit
from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import Served
from tests.support.redises import PASSWORD, Fleet

MINUTE, YEAR, NOW = 60_000, 365 * DAY, 1_800_000_000_000
FITTED = Counters(model="m", items=100)


def after(minutes, events=0, millis=0, **changes):
    grown = {"sequence": 1000 + events, "events": 1000 + events, "revision": 10 + bool(events)}
    last = LastRefit(NOW - minutes * MINUTE, millis, sequence=1000, revision=10, events=1000)
    return replace(FITTED, **grown | changes), last


@pytest.mark.parametrize(
    ("state", "new_texts", "due"),
    [
        pytest.param((Counters(), LastRefit()), 0, False, id="an empty site"),
        pytest.param(
            (Counters(sequence=1, revision=1, events=1), LastRefit()), 0, True, id="the first event"
        ),
        pytest.param(after(10_000), 0, False, id="nothing has changed"),
        pytest.param(after(5, events=50), 0, False, id="a little growth"),
        pytest.param(after(61, events=1), 0, True, id="a little growth, an hour on"),
        pytest.param(after(61, revision=11), 0, True, id="an erasure, an hour on"),
        pytest.param(after(5, events=100), 0, True, id="a tenth more events"),
        pytest.param(after(5), 10, True, id="a tenth more texts"),
        pytest.param(after(5, events=100, millis=2 * MINUTE), 0, False, id="resting"),
        pytest.param(after(5, model=""), 0, False, id="the first fit has just failed"),
        pytest.param(after(61, model=""), 0, True, id="the first fit failed an hour ago"),
        pytest.param(after(-YEAR // MINUTE, events=1), 0, True, id="the clock was ahead"),
        pytest.param(after(61, events=1, millis=YEAR), 0, True, id="it jumped in a refit"),
    ],
)
def test_when_a_refit_is_due(state, new_texts, due):
    assert is_refit_due(*state, new_texts, NOW) == due


def started_with(code, folder):
    """An environment in which every Python process first runs this code."""
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}


def test_work_goes_on_after_the_clock_was_a_year_ahead(served):
    api, ahead = served.api, now() + YEAR
    api.configure(auto_refit=False, retention_days=30)
    with deployment(served.data_dir) as where:
        store = where.sites.get().store
        wait_for(lambda: store.jobs.state().upkeep.pruned_at and not store.jobs.is_leased("refit"))
        store.keyspace.set(tried_at=ahead, pruned_at=ahead, erased_at=ahead)
        for lease in "refit", "fold-in", "purge", "rest:refit", "rest:prune":
            store.keyspace.write(("SET", f"lease:{lease}", 15_000, "PXAT", ahead))
        wait_for(lambda: store.jobs.state().upkeep.pruned_at < ahead)
        wait_for(lambda: store.jobs.state().upkeep.erased_at < ahead)
        wait_for(lambda: not store.jobs.state().upkeep.purging)
    api.configure(auto_refit=True)
    api.record(traffic.visits(users=40))
    wait_for(lambda: api.status()["model"])
    api.visit("new", traffic.page("jazz", 1))
    api.settle()


@pytest.mark.trial
def test_refits_go_on_while_retention_keeps_failing(tmp_path):
    env = started_with("from eigenlink.operations import retention\ndel retention.prune", tmp_path)
    with Served(tmp_path / "data", env) as served:
        served.api.configure(retention_days=30)
        wait_for(lambda: "prune failed" in served.output)
        served.api.record(traffic.visits(users=40))
        wait_for(lambda: served.api.status()["model"])


def test_a_refit_as_on_macos_logs_its_lines_and_shows_no_password(tmp_path):
    commands = tmp_path / "commands"
    code = f"""
import sys
print(sys.orig_argv, file=open({str(commands)!r}, "a"), flush=True)
if sys.orig_argv[-1] == "refit":
    from eigenlink_worker import workers
    workers.NEEDS_NEW_INTERPRETER = True
"""
    with Fleet(tmp_path) as fleet:
        env = started_with(code, tmp_path) | {"REDIS_URL": fleet.url(node := fleet.node())}
        with Served(tmp_path / "data", env) as served:
            served.api.record(traffic.visits(users=40))
            wait_for(lambda: "a new model serves" in served.output)
            wait_for(lambda: not node.client.keys("rq:job:*"))
            lines = [json.loads(line) for line in served.output.splitlines() if line[:1] == "{"]
    assert ("eigenlink.refit", "default") in {(line["logger"], line.get("site")) for line in lines}
    assert "'job'" in commands.read_text()
    assert PASSWORD not in commands.read_text()
