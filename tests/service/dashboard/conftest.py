import pytest

from tests.service.dashboard.owner import Owner


@pytest.fixture
def public(api):
    """A client with the public key of `api`'s site."""
    return api.with_key(api.get("/v1/settings")["public_key"])


@pytest.fixture
def owner(api):
    return Owner(api.app, api.key)
