"""When a refit comes by itself."""

import pytest
from msgspec.structs import replace

from eigenlink.store.work import Progress
from eigenlink_worker.schedule import is_refit_due

MINUTE, NOW = 60_000, 1_800_000_000_000
FITTED = Progress(model="m", sequence=1000, revision=10, events=1000, items=100)
FITTED = replace(FITTED, tried_sequence=1000, tried_revision=10, tried_events=1000)


def after(minutes, events=0, **changes):
    grown = {"sequence": 1000 + events, "events": 1000 + events, "revision": 10 + bool(events)}
    return replace(FITTED, tried_at=NOW - minutes * MINUTE, **grown | changes)


@pytest.mark.parametrize(
    ("progress", "new_texts", "due"),
    [
        pytest.param(Progress(), 0, False, id="an empty site"),
        pytest.param(Progress(sequence=1, revision=1, events=1), 0, True, id="the first event"),
        pytest.param(after(10_000), 0, False, id="nothing has changed"),
        pytest.param(after(5, events=50), 0, False, id="a little growth"),
        pytest.param(after(61, events=1), 0, True, id="a little growth, an hour on"),
        pytest.param(after(61, revision=11), 0, True, id="an erasure, an hour on"),
        pytest.param(after(5, events=100), 0, True, id="a tenth more events"),
        pytest.param(after(5), 10, True, id="a tenth more texts"),
        pytest.param(after(5, events=100, tried_millis=2 * MINUTE), 0, False, id="resting"),
        pytest.param(after(5, model=""), 0, False, id="the first fit has just failed"),
        pytest.param(after(61, model=""), 0, True, id="the first fit failed an hour ago"),
    ],
)
def test_when_a_refit_is_due(progress, new_texts, due):
    assert is_refit_due(progress, new_texts, NOW) == due
