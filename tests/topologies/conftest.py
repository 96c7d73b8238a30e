import pytest

from tests.support.redises import Fleet


@pytest.fixture
def fleet(tmp_path, request):
    """Its parameter, if it has one, holds the options of `Fleet`."""
    with Fleet(tmp_path, **getattr(request, "param", {})) as made:
        yield made
