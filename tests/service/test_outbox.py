from eigenlink_service.outbox import Outbox
from tests.support.clients import wait_for


def test_a_write_that_fails_is_logged_and_stops_no_other(caplog):
    outbox, written = Outbox(), []
    outbox.put(lambda rows: 1 / 0, "key", "lost")
    outbox.put(written.extend, "key", "beside it")
    wait_for(lambda: written, 10)
    outbox.put(written.extend, "key", "after it")
    wait_for(lambda: written == ["beside it", "after it"], 10)
    assert "ZeroDivisionError" in caplog.text
