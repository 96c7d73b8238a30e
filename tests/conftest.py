import itertools
import os

# Before NumPy loads: tests run side by side, and BLAS threads would only fight.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

from eigenlink.operations.sites import create_site, prepare, rotate_key
from eigenlink.replica import Sites
from eigenlink.storage.redis.connection import Database
from tests.support import traffic
from tests.support.clients import LocalClient, api_process
from tests.support.processes import Served, redis_server

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_site_numbers = itertools.count()


@pytest.fixture(scope="session")
def redis_url():
    with redis_server() as url:
        yield url


@pytest.fixture(scope="session")
def new_site(redis_url, tmp_path_factory):
    """Makes an empty site on the shared Redis, and gives a client for it."""
    cache = tmp_path_factory.mktemp("cache")

    def make(**env):
        name, sites = f"site-{next(_site_numbers)}", Sites(Database(redis_url), cache)
        prepare(sites)
        create_site(sites, name)
        app = api_process(sites, env)
        return LocalClient(app, rotate_key(sites, name, "secret", 0), sites, name)

    return make


@pytest.fixture
def api(new_site):
    return new_site()


@pytest.fixture
def fitted(api):
    """A site with a model of four topics: see `traffic`."""
    api.record(traffic.visits())
    api.refit()
    return api


@pytest.fixture
def served(tmp_path):
    """`eigenlink serve`, with its own Redis and real workers."""
    with Served(tmp_path / "data") as service:
        yield service
