import pytest


@pytest.fixture
def public(api):
    """A client with the public key of `api`'s site."""
    return api.with_key(api.get("/v1/settings")["public_key"])
