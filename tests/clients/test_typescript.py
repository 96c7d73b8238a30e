"""The packed client, run by Node.js against a real site."""

import json

import pytest

from tests.clients.support import check, intact, late, lost, newer, replaced
from tests.support import traffic
from tests.support.tools import tool

PRELUDE = """
import assert from "node:assert/strict";
import { inspect } from "node:util";
import { Client, EigenlinkError, signToken } from "eigenlink";
const [url, key] = process.argv.slice(1);
const client = new Client(url, key);
const event = Object.freeze({ user: "u", item: "a" });
const failure = (promise) => promise.then(assert.fail, (error) => error);
const give = (...values) => console.log(JSON.stringify(values));
"""


@pytest.fixture
def node(node_project, front, api):
    """Runs a script, and gives what it passes to `give`."""

    def run(script):
        command = tool("node"), "--input-type=module", "--eval", PRELUDE + script
        return json.loads(check(*command, front.url + "/", api.key, cwd=node_project))

    return run


def test_every_call_reads_its_answer(node, fitted):
    page = traffic.page("jazz", 1)
    script = """
        const moment = new Date("2024-05-01");
        await client.record({ ...event, time: moment });
        await client.putItems({ item: page, title: "Jazz", published: moment });
        assert.equal((await client.item(page)).published, moment / 1000);
        assert.equal((await client.recommendations({ user: "u1" })).source, "personal");
        for (const list of ["similar", "together", "popular", "onboarding"]) {
          assert.equal((await client[list]({ item: page, n: 3, events: [] })).items.length, 3);
        }
        assert.equal((await client.search({ q: "jazz" })).source, "search");
        assert.equal((await client.predictions({ user: "u1", items: [page] })).items.length, 1);
        assert.ok((await client.neighbours({ user: "u1" })).users.length);
        assert.ok((await client.items({ n: 1 })).next && (await client.users({ n: 1 })).next);
        assert.equal((await client.user("u")).events.length, 1);
        await client.putPlacement({ name: "a & b", n: 2, pins: [{ item: page, from: moment }] });
        assert.equal((await client.placement("a & b")).n, 2);
        const { lists } = await client.lists({ lists: [{ placement: "a & b" }] });
        await client.deletePlacement("a & b");
        assert.deepEqual(await client.placements(), { placements: [] });
        assert.equal((await client.stats({ days: 1 })).days.length, 1);
        assert.deepEqual((await client.sources()).sources, (await client.refreshSources()).sources);
        assert.equal((await client.changeSettings({ min_visitors: 1 })).min_visitors, 1);
        assert.equal((await client.models()).model, (await client.status()).model);
        assert.equal((await failure(client.rollBack("another"))).status, 409);
        assert.equal((await failure(client.erase(undefined))).status, 400);
        assert.ok((await client.refit()).refitting);
        assert.equal((await client.merge("u", "v")).moved, 1);
        assert.equal((await client.takeBack("v", "a")).removed, 1);
        assert.ok((await client.erase("u1")).removed);
        await client.deleteItem(page);
        give(lists[0].items[0].item);
    """
    assert node(f"const page = {json.dumps(page)};{script}") == [page]
    assert page not in fitted.links("popular", n=200)


def test_events_count_once_when_answers_are_lost(node, front, api):
    front.faults = [lost, replaced(502), intact] * 3
    assert node("""
        await client.popular({ events: event });
        await client.lists({ lists: [{}], events: [event] });
        give((await client.record(new Set([event]))).accepted);
    """) == [1]
    assert (len(front.seen), api.status()["events"]) == (9, 3)


def test_it_keeps_to_retry_after_and_gives_up_in_time(node, front):
    front.faults = [replaced(429, Retry_After="1"), replaced(503, Retry_After="600"), late]
    retry_after, detail = node("""
        const hasty = new Client(url, key, { timeoutMs: 100, retryForMs: 0 });
        give((await failure(client.status())).retryAfter, (await failure(hasty.status())).detail);
    """)
    assert front.seen[1].time - front.seen[0].time >= 1
    assert retry_after == 600
    assert "Timeout" in detail


def test_rejections_keep_their_index_across_batches(node):
    answer, refused, nothing = node("""
        const bad = Array(10_000).fill({ user: "u" });
        const error = await failure(client.record([...bad, {}]));
        give(await client.record([...bad, event, {}]), error.rejected, await client.record([]));
    """)
    assert [row["index"] for row in answer["rejected"]] == [*range(10_000), 10_001]
    assert (answer["accepted"], len(refused), nothing["accepted"]) == (1, 10_001, 0)


def test_batches_are_bounded_in_bytes_and_a_failure_says_how_far_they_got(node, front):
    front.faults = [intact, replaced(500)]
    assert node("""
        const items = [1, 2, 3, 4, 5].map((item) => ({ item, text: "é".repeat(200_000) }));
        const error = await failure(client.putItems(items));
        give(error.accepted, (await client.putItems(items)).accepted);
    """) == [2, 5]
    assert [len(json.loads(seen.body)) for seen in front.seen[2:]] == [2, 2, 1]


def test_a_newer_answer_is_read(node, front):
    front.faults = [newer]
    assert node("give((await client.popular()).source)") == ["oracle"]


def test_errors_carry_the_detail_and_never_the_key(node, api):
    detail, shown = node("""
        const error = await failure(client.popular({ filter: "price <" }));
        assert.ok(error instanceof EigenlinkError && error.requestId);
        const call = async (...given) => new Client(...given).status();
        const wrong = [call(url, key + "x"), call(url, key + "\\nx"), call(key, url)];
        const all = [client, error, ...(await Promise.all(wrong.map(failure)))];
        give(error.detail, inspect(all, { showHidden: true, depth: 9 }));
    """)
    assert detail == api.request("GET", "/v1/popular", filter="price <").body["detail"]
    assert api.key not in shown


def test_the_service_accepts_a_signed_token(node, api):
    key, good, expired = node("""
        const { public_key, signing_secret: secret } = await client.settings();
        const expired = await signToken("zoë", secret, { expiresIn: -3600 });
        give(public_key, await signToken("zoë", secret), expired);
    """)
    for token, status in (good, 202), (expired, 403):
        event = {"user": "zoë", "item": "a", "token": token}
        assert api.with_key(key).request("POST", "/v1/events", event).status == status
