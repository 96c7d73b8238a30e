import asyncio
import json
import pickle
import time
import traceback
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import formatdate

import pytest

from eigenlink_client import AsyncClient, Client, EigenlinkError, sign_token
from tests.clients.support import intact, late, lost, newer, replaced
from tests.support import traffic
from tests.support.clients import in_thread

EVENT = {"user": "u", "item": "a"}


@pytest.fixture
def client(front, api):
    with Client(front.url, api.key) as client:
        yield client


def failure(call, *arguments, **fields):
    with pytest.raises(EigenlinkError) as caught:
        call(*arguments, **fields)
    return caught.value


def test_every_call_reads_its_answer(client, api):
    page, moment = traffic.page("jazz", 1), datetime(2024, 5, 1, tzinfo=UTC)
    client.record(traffic.visits() + traffic.ratings())
    client.record(EVENT | {"type": "purchase", "value": Decimal("9.5"), "time": moment})
    client.put_items({"item": page, "title": "Jazz", "published": moment, "attributes": {"a": 1}})
    assert client.refit().refitting
    api.refit()
    assert client.recommendations(user="u1", explain=True).source == "personal"
    assert len(client.similar(item=page, n=3, details=True).items) == 3
    assert client.together(item=page).items
    assert client.popular(days=7).items[0].title is None
    assert client.onboarding().source == "onboarding"
    assert client.search(q="jazz").items[0].item == page
    assert client.predictions(user="u1", items=[page]).items[0].item == page
    assert client.neighbours(user="u1").users
    assert client.item(page).published == moment.timestamp()
    assert client.items(n=1, cursor=client.items(n=1).next).items
    assert client.user("u").events[0].value == 9.5
    assert len(client.users(n=2).users) == 2
    client.put_placement(name="home", n=2, pins=[{"item": page, "from": moment}])
    assert client.lists(lists=[{"placement": "home"}]).lists[0].items[0].item == page
    assert client.placement("home").n == 2
    client.delete_placement("home")
    assert client.placements().placements == []
    assert client.stats(days=1).shown > 0
    assert client.sources().sources == client.refresh_sources().sources == []
    assert client.change_settings(min_visitors=1).min_visitors == client.settings().min_visitors
    assert client.models().model == client.status().model
    assert failure(client.roll_back, "another").status == 409
    assert client.merge("u", into="v").moved == 1
    assert client.take_back("v", "a").removed == 1
    assert client.erase("u1").removed > 0
    client.delete_item(page)
    assert client.search(q="jazz").items == []


def test_events_count_once_when_answers_are_lost(client, front, api):
    event = dict(EVENT)
    for call in (
        lambda: client.record(iter([event])),
        lambda: client.popular(events=event),
        lambda: client.lists(lists=[{}], events=[event]),
    ):
        front.faults = [lost, replaced(502)]
        call()
    assert (len(front.seen), api.status()["events"], event) == (9, 3, EVENT)


def test_the_async_client_retries_and_raises(front, api):
    async def use():
        async with AsyncClient(front.url + "/", api.key, timeout=0.5) as client:
            assert (await client.record(EVENT)).accepted == 1
            with pytest.raises(EigenlinkError, match=r"\$\.n"):
                await client.popular(n=0)

    front.faults = [late, lost]
    in_thread(asyncio.run, use())
    assert api.status()["events"] == 1


def test_retry_after_is_kept_to(client, front):
    front.faults = [replaced(429, Retry_After="1")]
    client.status()
    assert front.seen[1].time - front.seen[0].time >= 1
    front.faults = [replaced(503, Retry_After=formatdate(time.time() + 600, usegmt=True))]
    assert failure(client.status).retry_after == pytest.approx(600, abs=5)
    assert len(front.seen) == 3


def test_it_gives_up_in_time(front, api):
    front.faults = [late]
    error = failure(Client(front.url, api.key, timeout=0.1, retry_for=0).status)
    assert (error.status, len(front.seen)) == (None, 1)
    assert "Timeout" in error.detail


def test_rejections_keep_their_index_across_batches(client, front):
    bad = {"user": "u"}
    answer = client.record([bad] * 10_000 + [EVENT, bad])
    assert (answer.accepted, len(front.seen)) == (1, 2)
    assert [row.index for row in answer.rejected] == [*range(10_000), 10_001]
    assert len(failure(client.record, [bad] * 10_001).rejected) == 10_001
    assert client.record([]).accepted == 0


def test_batches_are_bounded_in_bytes_and_a_failure_says_how_far_they_got(client, front):
    items = [{"item": n, "text": "é" * 200_000} for n in range(5)]
    front.faults = [intact, replaced(500)]
    assert failure(client.put_items, items).accepted == 2
    assert client.put_items(items).accepted == 5
    assert [len(json.loads(seen.body)) for seen in front.seen[2:]] == [2, 2, 1]


def test_a_newer_answer_is_read(client, front):
    client.put_items({"item": "a"})
    front.faults = [newer]
    links = client.popular()
    assert (links.source, links.items[0].item) == ("oracle", "a")


def test_errors_carry_the_detail_and_never_the_key(client, front, api):
    error = pickle.loads(pickle.dumps(failure(client.popular, filter="price <")))
    refusal = api.request("GET", "/v1/popular", filter="price <").body
    assert (error.status, error.detail, len(front.seen)) == (400, refusal["detail"], 1)
    assert error.request_id
    for url, key in (front.url, api.key + "x"), (front.url, api.key + "\nx"), (api.key, front.url):
        with pytest.raises((EigenlinkError, ValueError)) as caught:
            Client(url, key).status()
        assert api.key not in "".join(traceback.format_exception(caught.value)) + repr(client)


def test_the_service_accepts_a_signed_token(client, api):
    settings = client.settings()
    browser = api.with_key(settings.public_key)
    for expires_in, status in (60, 202), (-3600, 403):
        token = sign_token(7, settings.signing_secret, expires_in=expires_in)
        event = {"user": "7", "item": "a", "token": token}
        assert browser.request("POST", "/v1/events", event).status == status
