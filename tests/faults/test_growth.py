"""Under endless traffic from the same people on the same pages, only histories may grow."""

import random
import time
from collections import Counter

import pytest

from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import Served
from tests.support.steady import insist, start_fitted, wait_for_workers

HISTORIES = {"heads", "archive", "seen"}


def census(node):
    """Keys and bytes by family, of all that never expires."""
    keys, sizes = Counter(), Counter()
    for key in node.client.scan_iter(count=1000):
        size = node.client.memory_usage(key, samples=0)
        if node.client.ttl(key) == -1:
            parts = key.decode().split(":")
            family = parts[3] if "{" in parts[1] else ":".join(parts[:2])
            keys[family] += 1
            sizes[family] += size
    return keys, sizes


def a_day(api, rng, users):
    """Something of all that writes, with a visitor who comes, is merged, and is erased."""
    mark = rng.getrandbits(64)
    events = traffic.visits(users, seed=mark)
    insist(api, "POST", "/v1/events", [e | {"id": f"{mark}-{n}"} for n, e in enumerate(events)])
    for user in rng.sample(range(users), 10):
        answer = insist(api, "GET", "/v1/recommendations", user=f"u{user}")
        click = {"user": f"guest-{mark}", "item": answer["items"][0]["item"]}
        insist(api, "POST", "/v1/events", click | {"list": answer["list"], "title": str(mark)})
    insist(api, "POST", "/v1/users/merge", {"from": f"guest-{mark}", "into": f"member-{mark}"})
    insist(api, "DELETE", "/v1/users", user=f"member-{mark}")
    insist(api, "POST", "/v1/refit")
    wait_for(lambda: not ((status := api.status())["refitting"] or status["backlog"]), 90)


def assert_bounded(node, early, capped=()):
    keys, sizes = census(node)
    for family in keys.keys() - HISTORIES - set(capped):
        # One more key or a few entries may be a job that is under way.
        assert keys[family] <= early[0][family] + 2, family
        assert sizes[family] <= 1.5 * early[1][family] + 4096, family
    return keys, sizes


@pytest.mark.trial
def test_a_few_days_leave_no_key_behind(fleet, node, env):
    rng = random.Random(0)
    with Served(fleet.folder, env) as service:
        service.api.configure(auto_refit=False)
        for _ in range(3):  # until three models are kept
            a_day(service.api, rng, users=40)
        early = census(node)
        for _ in range(3):
            a_day(service.api, rng, users=40)
        assert_bounded(node, early, capped=["feed"])  # it is far from its cap here


@pytest.mark.trial
def test_a_soak_with_killed_workers(fleet, node, env):
    rng = random.Random(0)
    with Served(fleet.folder, env) as service:
        start_fitted(api := service.api)
        for day in range(1, 41):
            if day % 10 == 5:
                insist(api, "POST", "/v1/refit")
                time.sleep(0.5)
                for worker in service.find("eigenlink_worker"):
                    worker.kill()
            a_day(api, rng, users=200)
            if day == 20:
                early = census(node)
        wait_for_workers(api)
        # RQ clears what a killed worker left a few minutes later.
        wait_for(
            lambda: node.client.scard("rq:workers") == 3 and not census(node)[0]["rq:job"], 300
        )
        keys, sizes = assert_bounded(node, early)
        for family in sorted(keys):
            print(
                f"{family:20}{keys[family]:5} keys {early[1][family]:10,} -> {sizes[family]:10,} B"
            )
        assert max(node.client.ttl(key) for key in node.client.keys("rq:*")) <= 720
