import pytest

from tests.support.redises import Fleet


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path) as made:
        yield made


@pytest.fixture
def node(fleet, monkeypatch):
    """A Redis of this test's own, which jobs run in this process use too."""
    started = fleet.node()
    monkeypatch.setenv("REDIS_URL", fleet.url(started))
    monkeypatch.setenv("EIGENLINK_CACHE_DIR", str(fleet.folder / "cache"))
    return started


@pytest.fixture
def env(fleet, node):
    """For the `eigenlink` command on that Redis."""
    return {"REDIS_URL": fleet.url(node), "EIGENLINK_CACHE_DIR": str(fleet.folder / "cache")}
