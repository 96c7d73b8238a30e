import pytest

from eigenlink.errors import UnavailableError
from eigenlink.operations.sites import create_site, delete_site, rotate_key, rotate_signing_secret
from tests.support.clients import wait_for
from tests.support.steady import insist, is_refusal, run_job

both_servers = pytest.mark.parametrize(
    "fleet", [{}, {"server": "valkey-server"}], ids=["redis", "valkey"], indirect=True
)


def event(id):
    return {"user": "ann", "item": f"item-{id}", "id": id}


@both_servers
def test_an_event_is_acknowledged_only_once_a_replica_has_it(fleet):
    primary, replica = fleet.replicated(1)
    url = fleet.url(primary)
    one, other = fleet.api(url), fleet.api(url)
    one.key = other.key
    insist(one, "POST", "/v1/events", event("a"))
    assert replica.call("KEYS", "*:heads")
    with replica.paused():
        assert is_refusal(one.request("POST", "/v1/events", event("b")))
        # The primary has it, so this retry writes nothing, and on a connection of its own.
        assert is_refusal(other.request("POST", "/v1/events", event("b")))
        refused = one.request("POST", "/v1/events", event("c"))
        assert "0 working replicas" in refused.body["detail"]
        assert is_refusal(one.request("DELETE", "/v1/users", user="ann"))
        assert [held["item"] for held in one.events_of("ann")] == ["item-a", "item-b"]
    insist(one, "POST", "/v1/events", event("b"))
    assert len(one.events_of("ann")) == 2


def test_a_primary_whose_replica_has_gone_refuses_events_unless_told_not_to(fleet):
    primary, replica = fleet.replicated(1)
    api = fleet.api(fleet.url(primary))
    insist(api, "POST", "/v1/events", event("a"))
    replica.kill()
    assert is_refusal(api.request("POST", "/v1/events", event("b")))
    fleet.api(fleet.url(primary, replicas=0)).record([event("c")])


def test_a_process_follows_a_store_that_has_gone_back_in_time(fleet):
    """The item number and revision that it knew are given out again, so no counter looks wrong."""
    primary, replica = fleet.replicated(1)
    url = fleet.url(primary, replicas=0)
    stale, fresh = fleet.api(url), fleet.api(url)
    stale.key = fresh.key
    stale.put({"item": "kept"})
    wait_for(lambda: replica.call("KEYS", "*:entries"))
    replica.call("REPLICAOF", "NO", "ONE")
    stale.put({"item": "lost"})
    assert sorted(stale.links("popular")) == ["kept", "lost"]

    primary.call("REPLICAOF", "127.0.0.1", replica.port)
    wait_for(lambda: primary.client.info()["master_link_status"] == "up")
    primary.call("REPLICAOF", "NO", "ONE")
    primary.call("CLIENT", "KILL", "TYPE", "normal")  # as Sentinel does
    insist(fresh, "PUT", "/v1/items", [{"item": "new"}])

    insist(stale, "POST", "/v1/events", {"user": "ann", "item": "lost"})
    assert [held["item"] for held in fresh.events_of("ann")] == ["lost"]
    assert sorted(stale.links(user="ann")) == ["kept", "new"]


@both_servers
def test_a_purge_clears_the_logs_and_snapshots_of_every_server(fleet, monkeypatch):
    nodes = fleet.replicated(1)
    monkeypatch.setenv("REDIS_URL", url := fleet.url(nodes[0]))
    api, neighbour = fleet.api(url), fleet.api(url, "next-door")
    for site, user in (api, "to-be-forgotten"), (neighbour, "to-be-forgotten"), (api, "stays"):
        insist(site, "POST", "/v1/events", {"user": user, "item": "a"})
    for node in nodes:
        wait_for(lambda node=node: not node.client.info()["aof_rewrite_in_progress"])
        node.call("SAVE")
        assert b"to-be-forgotten" in (node.folder / "dump.rdb").read_bytes()
    for site in api, neighbour:
        insist(site, "DELETE", "/v1/users", user="to-be-forgotten")

    run_job("purge", "default")

    wait_for(lambda: not any(node.files_hold("to-be-forgotten") for node in nodes))
    assert all(node.files_hold("stays") for node in nodes)
    for site in api, neighbour:
        upkeep = site.site.store.jobs.state().upkeep
        assert (upkeep.erased_at, upkeep.purging) == (0, 0)


def test_settings_keys_and_sites_wait_for_a_replica_as_events_do(fleet):
    primary, replica = fleet.replicated(1)
    api = fleet.api(fleet.url(primary))
    sites = api.sites
    create_site(sites, "shop")
    before = api.get("/v1/settings")
    replica.kill()

    assert is_refusal(api.request("PATCH", "/v1/settings", {"min_visitors": 9}))
    for change in (
        lambda: rotate_key(sites, "default", "secret", 0),
        lambda: rotate_signing_secret(sites, "default", 0),
        lambda: create_site(sites, "another"),
        lambda: delete_site(sites, "shop"),
    ):
        with pytest.raises(UnavailableError, match="0 working replicas"):
            change()
    assert api.get("/v1/settings") == before  # with the old key, so nobody is locked out
    assert [store.keyspace.name for store in sites.stores()] == ["default", "shop"]
