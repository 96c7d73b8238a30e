import time

import pytest

from eigenlink.errors import UnavailableError
from eigenlink.storage.redis.connection import Database
from tests.support.clients import wait_for
from tests.support.processes import Served
from tests.support.redises import PASSWORD, QUOTED_PASSWORD, SENTINEL_PASSWORD
from tests.support.steady import Steady, insist, start_fitted, wait_for_workers


def sentinel_url(fleet, sentinels, password=SENTINEL_PASSWORD):
    return fleet.url(*sentinels, kind="sentinel", path="/links", sentinel_password=password)


def served(fleet, sentinels):
    env = {"REDIS_URL": sentinel_url(fleet, sentinels), "EIGENLINK_CACHE_DIR": str(fleet.folder)}
    return Served(fleet.folder, env)


@pytest.mark.parametrize("fleet", [{"tls": True}], indirect=True)
def test_a_failover_loses_nothing_and_needs_no_restart(fleet):
    primary, *_ = fleet.replicated(2)
    sentinels = fleet.sentinels(primary)
    for url, cause in [
        (sentinel_url(fleet, sentinels, "wrong"), "refuse this sentinel_password"),
        (fleet.url(sentinels[0]).replace(QUOTED_PASSWORD, SENTINEL_PASSWORD), "is a sentinel"),
    ]:
        with pytest.raises(UnavailableError, match=cause):
            Database(url).call("PING")
    with served(fleet, sentinels) as service:
        start_fitted(service.api)
        with Steady(service.api):
            primary.kill()
        insist(service.api, "POST", "/v1/refit")
        wait_for_workers(service.api)
        for secret in PASSWORD, QUOTED_PASSWORD, SENTINEL_PASSWORD:
            assert secret not in service.output


@pytest.mark.trial
@pytest.mark.parametrize("fleet", [{}, {"server": "valkey-server"}], indirect=True)
def test_failovers_from_crashed_and_frozen_primaries(fleet):
    nodes = {node.port: node for node in fleet.replicated(2)}
    sentinels = fleet.sentinels(next(iter(nodes.values())))

    def primary():
        return nodes[sentinels[0].client.sentinel_master("links")["port"]]

    with served(fleet, sentinels) as service:
        start_fitted(service.api)
        with Steady(service.api) as steady:
            for fault in ["crash", "freeze"] * 2:
                old, started = primary(), time.monotonic()
                if fault == "crash":
                    old.kill()
                    steady.wait_for_more()
                    print(f"crash: writes are back after {time.monotonic() - started:.0f} s")
                    old.start()
                else:
                    with old.paused():
                        steady.wait_for_more()
                        print(f"freeze: writes are back after {time.monotonic() - started:.0f} s")
                wait_for(lambda old=old: primary() is not old and primary().replicas() == 2)
                insist(service.api, "POST", "/v1/refit")
                wait_for_workers(service.api)
        print(f"{len(steady.acknowledged):,} acknowledged events, each held once")
