"""Redis down, stalled or full, and workers down."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from eigenlink.replica import Sites
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.redis.topology import TIMEOUT_SECONDS
from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import Served, run
from tests.support.steady import Steady, insist, is_refusal, start_fitted, wait_for_workers

QUEUED = 80


def test_a_stalled_or_dead_redis_gives_prompt_refusals_and_needs_no_restart(fleet, node, env):
    with Served(fleet.folder, env) as service:
        api = service.api
        start_fitted(api)
        with Steady(api) as steady:
            with node.paused(), ThreadPoolExecutor(QUEUED) as clients:
                started = time.monotonic()
                answers = clients.map(lambda _: api.request("GET", "/v1/popular"), range(QUEUED))
                assert all(map(is_refusal, answers))
                waited = time.monotonic() - started
                print(f"{QUEUED} queued requests were refused within {waited:.1f} s")
                assert waited < QUEUED * TIMEOUT_SECONDS / 8  # they did not each take a turn
            steady.wait_for_more()
            node.kill()
            assert is_refusal(api.request("POST", "/v1/events", {"user": "ann", "item": "a"}))
            assert is_refusal(api.request("GET", "/readyz"))
            assert api.request("GET", "/healthz").status == 200
            node.start()
        assert api.events_of("ann") == []
        assert "the API ended" not in service.output


def test_a_full_redis_refuses_events_whole_and_all_that_frees_room_works(fleet, node, env):
    local = fleet.api(env["REDIS_URL"])
    local.configure(auto_refit=False)
    local.record([*traffic.visits(), {"user": "long-ago", "item": "a", "time": "2001-01-01"}])
    local.visit("to-be-forgotten", "a")
    local.refit()
    before = local.status()["events"]
    node.client.config_set("maxmemory", 1)

    assert run("recommend", "u1", env=env).returncode == 0
    with Served(fleet.folder, env) as service:
        api = service.api
        refused = api.request("POST", "/v1/events", [{"user": u, "item": "new"} for u in "abc"])
        assert is_refusal(refused)
        assert "Redis is full" in refused.body["detail"]
        assert api.status()["events"] == before
        assert api.get("/v1/recommendations", user="u1")["source"] == "personal"

        api.call("DELETE", "/v1/users", user="to-be-forgotten")
        assert node.files_hold("to-be-forgotten")
        api.configure(retention_days=30)
        wait_for(lambda: not api.events_of("long-ago"))
        Sites(Database(env["REDIS_URL"])).get().store.keyspace.set(erased_at=1)  # an hour passes
        wait_for(lambda: not node.files_hold("to-be-forgotten"))

        node.client.config_set("maxmemory", 0)
        insist(api, "POST", "/v1/refit")
        wait_for_workers(api)


def test_with_no_workers_lists_stay_right_and_the_backlog_is_one_mark_a_user(fitted):
    fitted.fold_in()
    for number in range(10):
        page = traffic.page("chess", number)
        fitted.record([{"user": f"late-{user}", "item": page} for user in range(30)])
        assert page not in (links := fitted.links(user="late-0", n=5))
    assert {traffic.topic_of(link) for link in links} == {"chess"}
    assert fitted.status()["backlog"] == 30
    fitted.fold_in()
    assert fitted.status()["backlog"] == 0


@pytest.mark.trial
def test_filling_the_embedded_redis_to_its_limit(tmp_path):
    small, acknowledged = {"EIGENLINK_REDIS_MAXMEMORY": "6mb"}, 0
    with Served(tmp_path, small) as service:
        start_fitted(api := service.api)
        before = api.status()["events"]
        while True:
            batch = [{"user": f"filler-{acknowledged + n}", "item": "a"} for n in range(500)]
            if is_refusal(api.request("POST", "/v1/events", batch)):
                break
            acknowledged += len(batch)
        assert api.status()["events"] == before + acknowledged
    with Served(tmp_path, {"EIGENLINK_REDIS_MAXMEMORY": "5mb"}) as service:
        api = service.api
        assert is_refusal(api.request("POST", "/v1/events", batch))
        assert api.get("/v1/recommendations", user="u1")["source"] == "personal"
        assert api.status()["events"] == before + acknowledged
        api.configure(retention_days=1e-6)
        wait_for(lambda: api.status()["events"] == 0, 200)
        api.configure(retention_days=None)
        insist(api, "POST", "/v1/events", batch)
    print(f"full after {acknowledged:,} events, all held; retention then made room")
