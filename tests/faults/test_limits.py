"""Inputs at and past each stated limit, sent to a real service under a cap on memory."""

import json
import re
import resource
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.support import traffic
from tests.support.processes import Served, is_alive

pytestmark = [
    pytest.mark.trial,
    pytest.mark.skipif(sys.platform != "linux", reason="it caps the memory of running processes"),
]

MIB = 1 << 20
HEADROOM = 400 * MIB  # for the API process, above what it has before an input
DEADLINE = 30
ORIGIN = "https://example.org"
ANON = "anon-" + "0" * 32
EVENT = {"user": "ann", "item": "a"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    env = {"EIGENLINK_PROCESSES": "1", "EIGENLINK_RATE_LIMIT": "0"}
    with Served(tmp_path_factory.mktemp("limits") / "data", env) as served:
        served.api.configure(auto_refit=False, allowed_origins=[ORIGIN])
        served.api.record(traffic.visits())
        served.api.refit()
        served.api.links(user="u1")
        served.worker = served.find("eigenlink_service")[-1]
        yield served


@pytest.fixture(autouse=True)
def _under_a_cap(service):
    """The cap is set anew for each input, since the catalogue keeps what earlier ones added."""
    worker, logged, started = service.worker, len(service.output), time.monotonic()
    before = worker.memory_info()
    # Unlike the address space, this leaves out mapped files and what is only reserved.
    worker.rlimit(resource.RLIMIT_DATA, (before.data + HEADROOM, resource.RLIM_INFINITY))
    Path(f"/proc/{worker.pid}/clear_refs").write_text("5")  # resets the peak
    yield
    assert service.api.links(user="u1")
    assert is_alive(worker)
    assert '"error"' not in service.output[logged:]
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1])
    more, kept = (peak << 10) - before.rss, worker.memory_info().rss - before.rss
    seconds = time.monotonic() - started
    print(f" {seconds:.1f} s; {more // MIB} MiB more at the peak, and {kept // MIB} afterwards")
    assert seconds < 2 * DEADLINE


def padded(size, event=EVENT):
    return json.dumps(event).encode().ljust(size)


def ids(count, length=8):
    return [f"{n:0{length}}" for n in range(count)]


def values(count):
    return b"[" + b",".join([b"[]"] * count) + b"]"


# The route, the limit, what makes a body of a given size, and the status at and past the limit.
EVENTS, ITEMS, LISTS = "POST /v1/events", "PUT /v1/items", "POST /v1/recommendations"
LIMITS = {
    "body": (EVENTS, 32 * MIB, padded, 202, 413),
    "values": (ITEMS, 1_000_000, lambda n: values(n + 1), 413, 413),
    "values in settings": (
        "PATCH /v1/settings",
        1_000_000,
        lambda n: b'{"a":%s}' % values(n + 1),
        400,
        413,
    ),
    "events": (EVENTS, 10_000, lambda n: [{"user": i, "item": "a"} for i in ids(n)], 202, 413),
    "events with long ids": (
        EVENTS,
        10_000,
        lambda n: [{"user": i[-256:], "item": i} for i in ids(n, 2048)],
        202,
        413,
    ),
    "items": (
        ITEMS,
        10_000,
        lambda n: [{"item": i, "title": "t" * 1000} for i in ids(n)],
        200,
        413,
    ),
    "item id": (EVENTS, 2048, lambda n: EVENT | {"item": "i" * n}, 202, 400),
    "user id": (EVENTS, 256, lambda n: EVENT | {"user": "u" * n}, 202, 400),
    "title": (ITEMS, 1000, lambda n: [{"item": "a", "title": "é" * n}], 200, 400),
    "text": (
        ITEMS,
        200_000,
        lambda n: [{"item": i, "text": " ".join(ids(30_000, 6))[:n]} for i in ids(160)],
        200,
        400,
    ),
    "tags": (ITEMS, 200, lambda n: [{"item": i, "tags": ids(n, 200)} for i in ids(750)], 200, 400),
    "short tags": (
        ITEMS,
        200,
        lambda n: [{"item": i, "tags": ids(n)} for i in ids(4900)],
        200,
        400,
    ),
    "tag": (ITEMS, 200, lambda n: [{"item": "a", "tags": ["t" * n]}], 200, 400),
    "page": (
        LISTS,
        200,
        lambda n: {"n": n, "details": True, "explain": True, "diversity": 1},
        200,
        400,
    ),
    "history": (LISTS, 1000, lambda n: {"history": ids(n, 2048), "among": ids(n)}, 200, 400),
    "tags in a query": (LISTS, 50, lambda n: {"any_tag": ids(n, 200)}, 200, 400),
    "users": (LISTS, 20, lambda n: {"users": [f"u{i}" for i in range(n)]}, 200, 400),
    "liked_by": (LISTS, 200, lambda n: {"liked_by": ids(n)}, 200, 400),
    "public body": (EVENTS, 256 << 10, lambda n: padded(n, EVENT | {"user": ANON}), 202, 413),
    "public events": (EVENTS, 100, lambda n: [{"user": ANON, "item": i} for i in ids(n)], 202, 413),
}


@pytest.mark.parametrize("name", LIMITS)
def test_at_and_past_a_limit(service, name):
    route, limit, make, *expected = LIMITS[name]
    headers = {}
    if name.startswith("public"):
        headers["Authorization"] = f"Bearer {service.api.get('/v1/settings')['public_key']}"
    answers = [service.api.request(*route.split(), make(n), headers) for n in (limit, limit + 1)]
    assert [answer.status for answer in answers] == expected, [str(a.body)[:200] for a in answers]
    assert not (answers[0].status < 300 and answers[0].body.get("rejected"))


@pytest.mark.parametrize(
    ("route", "field"),
    [
        (EVENTS, "item"),
        (EVENTS, "title"),
        (EVENTS, "type"),
        (ITEMS, "item"),
        (LISTS, "user"),
        (LISTS, "item"),
        (LISTS, "token"),
    ],
)
def test_a_body_that_is_all_one_value(service, route, field):
    # One emoji makes Python keep four bytes for each character.
    value = f"{ORIGIN}/\N{GRINNING FACE}".ljust(32 * MIB - 200, "x")
    body = (EVENT if route == EVENTS else {}) | {field: value}
    assert service.api.request(*route.split(), body).status < 500


def test_a_body_that_finds_no_memory_is_not_judged_until_there_is_some(service):
    before = service.worker.rlimit(resource.RLIMIT_DATA)
    service.worker.rlimit(resource.RLIMIT_DATA, (before[0] - HEADROOM + 8 * MIB, before[1]))
    body = padded(32 * MIB, EVENT | {"title": "\N{GRINNING FACE}".ljust(31 * MIB)})
    answer = service.api.request("POST", "/v1/events", body)
    assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
    service.worker.rlimit(resource.RLIMIT_DATA, before)
    assert "title" in service.api.request("POST", "/v1/events", body).body["detail"]


@pytest.mark.parametrize(("key", "status"), [(None, 202), ("wrong", 401)])
def test_many_large_bodies_at_once(service, key, status):
    body, headers = padded(32 * MIB), {"Authorization": f"Bearer {key}"} if key else {}
    with ThreadPoolExecutor(24) as pool:
        sent = [
            pool.submit(service.api.request, "POST", "/v1/events", body, headers) for _ in range(24)
        ]
        assert service.api.links(user="u1")
        assert [each.result().status for each in sent] == [status] * 24


@pytest.mark.parametrize(
    ("count", "data"),
    [
        (2000, b"POST /v1/events HTTP/1.1\r\nContent-Length: 500000\r\n\r\n".ljust(499_000)),
        (7000, b"GET /healthz HTTP/1.1\r\nCookie: ".ljust(64_000, b"c")),
        (20, b"GET /openapi.json HTTP/1.1\r\n\r\n" * 2000),
    ],
    ids=["unfinished bodies", "unfinished headers", "unread responses"],
)
def test_many_clients_without_a_key_hold_more_than_the_memory(service, count, data):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8192), hard))
    with ExitStack() as stack:
        for _ in range(count):
            connection = socket.create_connection(("127.0.0.1", service.port), DEADLINE)
            with suppress(ConnectionError):  # it was dropped to make room
                stack.enter_context(connection).sendall(data)
        assert service.api.request("POST", "/v1/events", padded(32 * MIB)).status == 202
