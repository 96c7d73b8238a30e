import time

import pytest
from redis.crc import key_slot

from eigenlink.errors import EigenlinkError
from eigenlink.operations.sites import delete_site
from eigenlink.replica import Sites
from eigenlink.storage.redis.connection import Database
from tests.support.clients import HttpClient, wait_for
from tests.support.processes import Served
from tests.support.steady import Steady, insist, is_refusal, start_fitted, wait_for_workers

NAMES = "b", "c", "a"  # one for each third of the slots


def keys_of(node, site):
    return node.call("KEYS", f"eigenlink:{{{site}}}:*")


def served(fleet, nodes):
    """The service, and a client for a site on each shard."""
    url = fleet.url(nodes[0], kind="cluster")
    env = {"REDIS_URL": url, "EIGENLINK_QUEUE_URL": fleet.url(fleet.node(appendonly="no"))}
    service = fleet.enter_context(Served(fleet.folder, env | {"XDG_CACHE_HOME": str(fleet.folder)}))
    return [HttpClient(service.port, fleet.api(url, name).key) for name in NAMES]


def move_slot(site, source, target, halfway):
    slot = key_slot(site.encode())
    source_id, target_id = source.call("CLUSTER", "MYID"), target.call("CLUSTER", "MYID")
    target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)

    def migrate(keys):
        password = source.client.get_connection_kwargs()["password"]
        source.client.migrate("127.0.0.1", target.port, keys, 0, 30_000, auth=password)

    migrate([key for key in keys_of(source, site) if key.endswith(b":feed")])
    halfway()
    migrate(keys_of(source, site))
    for node in target, source:
        node.call("CLUSTER", "SETSLOT", slot, "NODE", target_id)


@pytest.mark.parametrize("fleet", [{"tls": True}], indirect=True)
@pytest.mark.trial
def test_sites_spread_over_three_shards_and_move_between_them(fleet):
    nodes = fleet.cluster()
    moving, *others = served(fleet, nodes)
    with pytest.raises(EigenlinkError, match=r"use redis\+cluster://"):
        Sites(Database(fleet.url(nodes[0])), fleet.folder).current("a")
    start_fitted(moving)
    for api in others:
        api.visit("ann", "a-page")
    assert [[bool(keys_of(node, name)) for node in nodes] for name in NAMES] == [
        [True, False, False],
        [False, True, False],
        [False, False, True],
    ]

    def halfway():
        event = {"user": "halfway", "item": "https://example.org/jazz/1"}
        assert is_refusal(moving.request("POST", "/v1/events", event))
        assert others[0].status()["events"] == 1

    with Steady(moving):
        move_slot("b", nodes[0], nodes[2], halfway)
    assert moving.events_of("halfway") == []

    delete_site(Sites(Database(fleet.url(nodes[1], kind="cluster")), fleet.folder), "a")
    assert not keys_of(nodes[2], "a")
    assert keys_of(nodes[2], "b")


@pytest.mark.trial
@pytest.mark.parametrize("fleet", [{}, {"server": "valkey-server"}], indirect=True)
def test_a_shard_fails_over(fleet):
    nodes = fleet.cluster(with_replicas=True)
    api, *_ = served(fleet, nodes)
    start_fitted(api)
    with Steady(api) as steady:
        nodes[0].kill()  # the one node that REDIS_URL names
        started = time.monotonic()
        wait_for(lambda: nodes[3].client.info()["role"] == "master")
        insist(api, "GET", "/v1/popular")
        print(f"reads are back after {time.monotonic() - started:.0f} s")
        assert is_refusal(api.request("PUT", "/v1/items", [{"item": "needs-a-replica"}]))
        nodes[0].start()
    insist(api, "POST", "/v1/refit")
    wait_for_workers(api)
    print(f"{len(steady.acknowledged):,} acknowledged events, each held once")
