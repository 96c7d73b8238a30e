"""Refits that fail, models that are damaged, and workers that compete."""

import resource
import sys
import time

import psutil
import pytest
from rq import Queue
from rq.serializers import JSONSerializer

from eigenlink.domain.times import now
from eigenlink.errors import FullError
from eigenlink.operations import jobs, retention
from eigenlink.operations import refit as refitting
from eigenlink.storage.jobs import Lease
from eigenlink.storage.redis import topology
from eigenlink_worker.schedule import Scheduler
from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import EIGENLINK, Running, Served
from tests.support.steady import Steady, insist, job_runner, run_job, start_fitted, wait_for_workers


@pytest.fixture
def api(fleet, env):
    made = fleet.api(env["REDIS_URL"])
    made.configure(auto_refit=False)
    made.record(traffic.visits())
    made.refit()
    return made


def assert_serves(api, model, problem):
    answer = api.get("/v1/recommendations", user="u1")
    assert (answer["model"], answer["source"]) == (model, "personal")
    assert problem in api.status()["problem"]


def test_a_refit_that_runs_out_of_time(api, env):
    model = api.status()["model"]
    api.record(traffic.visits(users=10_000, pages=2000, each=8))
    api.call("POST", "/v1/refit")
    with Running([EIGENLINK, "worker"], env | {"EIGENLINK_REFIT_SECONDS": "1"}):
        wait_for(lambda: not api.status()["refitting"])
    assert_serves(api, model, "ran out of time")


def test_a_refit_that_is_killed_again_and_again_is_given_up(api):
    model = api.status()["model"]
    api.call("POST", "/v1/refit")
    for _ in range(refitting.MAX_CRASHES):
        assert api.status()["refitting"]
        job_runner().killed("refit", "default", "SIGKILL", now())
    assert not api.status()["refitting"]
    assert_serves(api, model, "out of memory")


def test_a_refit_that_is_killed_past_its_deadline_is_not_tried_again(api):
    model, started = api.status()["model"], now() - 1000 * jobs.SLOW_JOB_SECONDS
    api.call("POST", "/v1/refit")
    job_runner().killed("refit", "default", "SIGKILL", started)
    assert not api.status()["refitting"]
    assert_serves(api, model, "ran out of time")


def test_a_refit_that_takes_its_whole_worker_down_each_time_is_given_up(api, monkeypatch):
    model = api.status()["model"]
    monkeypatch.setattr(refitting.Ranker, "fit", lambda *_, **__: sys.exit())
    api.call("POST", "/v1/refit")
    for _ in range(refitting.MAX_STARTS):
        with pytest.raises(SystemExit):
            run_job("refit", "default")
    run_job("refit", "default")
    assert not api.status()["refitting"]
    assert_serves(api, model, "out of memory")


@pytest.mark.parametrize("rolled_back_to", [False, True])
def test_a_model_that_is_damaged_in_redis_gives_way(api, fleet, node, env, rolled_back_to):
    good = api.status()["model"]
    api.refit()
    bad = api.status()["model"]
    if rolled_back_to:
        api.refit()
        api.call("POST", "/v1/models/rollback")
    node.call("LSET", f"{api.site.store.keyspace.prefix}model:{bad}", 0, "damage")
    next(fleet.folder.glob(f"cache/*/model/{bad}")).unlink()
    assert_serves(fleet.api(env["REDIS_URL"]), good, "checksum")


@pytest.mark.parametrize("left", [b"", b"damage"])
def test_a_model_that_is_damaged_in_the_cache_folder_is_fetched_again(api, fleet, env, left):
    model, links = api.status()["model"], api.links(user="u1")
    for path in fleet.folder.glob("cache/*/*/2*"):
        path.unlink()  # this process has it mapped
        path.write_bytes(left)
    restarted = fleet.api(env["REDIS_URL"])
    assert restarted.links(user="u1") == links
    assert (restarted.status()["model"], restarted.status()["problem"]) == (model, None)


def test_a_model_too_large_for_redis_leaves_room_for_events(api, node):
    node.client.config_set("maxmemory", node.client.info()["used_memory"] + (4 << 20))
    with pytest.raises(FullError):
        api.site.store.models.write([memoryview(bytes(8 << 20))])
    api.visit("ann", "a")


def test_a_model_that_a_killed_refit_left_behind_expires(api, node):
    store, serving = api.site.store, api.status()["model"]
    store.models.keep(orphan := store.models.write([memoryview(b"never published")]))
    run_job("refit", "default")
    assert store.keyspace.read("TTL", f"model:{orphan}") > 0
    assert store.keyspace.read("TTL", f"model:{serving}") == -1


def test_a_job_that_fails_rests_and_holds_no_other_up(api, monkeypatch, caplog):
    def broken(site):
        raise ZeroDivisionError

    sites = job_runner().sites
    connection = topology.client(sites.database.url)
    quick, slow = (Queue(name, connection, serializer=JSONSerializer) for name in "qs")

    def due():
        slow.empty()
        assert Scheduler(sites, {"fold-in": quick, "refit": slow}).tick() == []
        return [job.args[0] for job in slow.jobs]

    monkeypatch.setattr(retention, "prune", broken)
    api.configure(retention_days=30)
    api.site.store.keyspace.set(placed="an earlier model")
    assert due() == ["prune"]
    run_job("prune", "default")
    assert "ZeroDivisionError" in caplog.text
    assert due() == ["index_users"]


def test_a_worker_that_stalled_past_its_lease_goes_on_only_if_nobody_took_over(api):
    space = api.site.store.keyspace
    stalled = Lease(space, "refit")
    assert stalled.taken
    assert not Lease(space, "refit").taken
    space.read("DEL", "lease:refit")
    assert stalled.hold()
    space.read("DEL", "lease:refit")
    api.refit()
    assert not stalled.hold()


@pytest.mark.trial
def test_a_refit_that_runs_out_of_memory(fleet, env):
    with Served(fleet.folder, env) as service:
        start_fitted(api := service.api)
        model = api.status()["model"]
        api.record(traffic.visits(users=20_000, pages=2000, each=10))
        worker = service.find("eigenlink_worker refit")[0]
        worker.rlimit(resource.RLIMIT_AS, (worker.memory_info().vms + (120 << 20), -1))
        with Steady(api):
            api.call("POST", "/v1/refit")
            wait_for(lambda: not api.status()["refitting"], 180)
        print(api.status()["problem"])
        assert_serves(api, model, "out of memory")


@pytest.mark.trial
def test_three_hosts_refit_one_at_a_time_even_when_one_freezes(fleet, env):
    def own(name):
        return env | {"EIGENLINK_CACHE_DIR": str(fleet.folder / name)}

    def published():
        return [f for f in insist(one.api, "GET", "/v1/models")["models"] if f["model"]]

    one, two, three = hosts = [fleet.enter_context(Served(fleet.folder, own(n))) for n in "abc"]
    start_fitted(one.api)
    with Steady(two.api, three.api):
        for count in range(2, 10):
            insist(hosts[count % 3].api, "POST", "/v1/refit")
            wait_for_workers(one.api)
            assert len(published()) == count

        one.api.record(traffic.visits(users=2000, pages=200))
        insist(one.api, "POST", "/v1/refit")
        wait_for(lambda: job_runner().sites.get().store.jobs.is_leased("refit"))
        time.sleep(0.5)
        (frozen,) = (job for host in hosts for job in host.find("eigenlink_worker refit")[1:])
        frozen.suspend()
        try:
            wait_for_workers(one.api)
        finally:
            frozen.resume()
        assert not psutil.wait_procs([frozen], 120)[1]
        assert len(published()) == 10
