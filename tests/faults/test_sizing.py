"""What an event costs, for docs/running/operations.md."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tests.support.processes import environment

PAGES = 10_000


def generated(events, each):
    """Anonymous visitors who keep near one part of the site, where a few pages get most visits."""
    rng = np.random.default_rng(0)
    users = rng.integers(events // each, size=events)
    pages = (users % 50 * 200 + rng.zipf(1.2, events)) % PAGES
    for start in range(0, events, 10_000):
        rows = zip(users[start : start + 10_000], pages[start : start + 10_000], strict=True)
        yield [
            {"user": f"anon-{u:032x}", "item": f"https://example.org/pages/{p}"} for u, p in rows
        ]


@pytest.mark.trial
@pytest.mark.parametrize(
    ("events", "each"), [(10**6, 2), (10**6, 10), (10**6, 1000), (3 * 10**6, 10)]
)
def test_bytes_per_event(fleet, node, env, events, each):
    api = fleet.api(env["REDIS_URL"])

    def size(*families):
        patterns = (f"eigenlink:{{default}}:*:{family}" for family in families)
        keys = [key for pattern in patterns for key in node.client.keys(pattern)]
        return sum(node.client.memory_usage(key, samples=0) for key in keys)

    for batch in generated(events, each):
        api.record(batch)
    api.call("POST", "/v1/refit")
    command = [sys.executable, "-m", "eigenlink_worker", "once", "refit", "default"]
    refit = subprocess.Popen(command, env=environment(**env))
    usage = os.wait4(refit.pid, 0)[2]
    assert refit.wait() == 0
    assert api.status()["model"]

    active = [f"anon-{user:032x}" for user in range(500)]
    before = size("folded")
    for user in active:
        api.record([{"user": user, "item": "https://example.org/pages/1", "id": user}])
        api.links(user=user)
    api.fold_in()
    space = api.site.store.keyspace
    histories = size("heads", "archive:*", "seen:*")
    figures = {
        "visitors": api.status()["users"],
        "history bytes an event": histories / events,
        "feed bytes an event": size("feed") / events,
        "id bytes an item": size("ids", "numbers") / api.status()["items"],
        "bytes a retry id": size("id:*") / len(active),
        "bytes a cached list": size("list:*") / len(active),
        "bytes an active user": (size("folded") - before) / len(active)
        + size("places", "active") / space.read("ZCARD", "active"),
        "model bytes": size("model:*"),
        "counts bytes": size("counts:*"),
        "refit CPU seconds": usage.ru_utime + usage.ru_stime,
        "refit peak MB": usage.ru_maxrss / 1024,
    }
    print(f"\n{events:,} events:", *(f"{k} {v:,.1f}" for k, v in figures.items()), sep="\n  ")
    assert histories < 26 * events + 120 * api.status()["users"]
