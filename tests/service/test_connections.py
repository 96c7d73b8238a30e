"""HTTP with no proxy in front: no client's connection holds the API for the others."""

import http.client
import json
import resource
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from eigenlink_service.server.capacity import UPLOAD_BYTES
from tests.support.processes import EIGENLINK, KEY, Served

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: test\r\n"
POST = f"POST /v1/events HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {KEY}\r\n".encode()
EVENT = b'{"user": "ann", "item": "a"}'
SIZED = b"Content-Length: %d\r\n\r\n%s" % (len(EVENT), EVENT)
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(EVENT), EVENT)
UPGRADE = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n"
DEADLINE = 15  # less than the service waits for a stalled client


def limited_to(open_files, folder):
    """A program that is `eigenlink` under `ulimit -n`."""
    program = folder / "limited"
    program.write_text(f'#!/bin/sh\nulimit -n {open_files}\nexec "{EIGENLINK}" "$@"\n')
    program.chmod(0o755)
    return program


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """One API process, so that a client who held it would hold everyone."""
    folder = tmp_path_factory.mktemp("connections")
    env = {"EIGENLINK_PROCESSES": "1"}
    with Served(folder / "data", env, program=limited_to(256, folder)) as served:
        processes = served.find("eigenlink_service")
        yield served
        assert served.find("eigenlink_service") == processes  # none has crashed
        assert "Traceback" not in served.output


@pytest.fixture
def connect(service):
    with ExitStack() as stack:

        def connect(data=b""):
            made = socket.create_connection(("127.0.0.1", service.port), DEADLINE)
            stack.enter_context(made).sendall(data)
            return made

        yield connect


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


def response_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


def test_slow_senders_are_answered_when_they_finish_and_others_meanwhile(connect):
    requests = [POST + SIZED, POST + CHUNKED, POST + UPGRADE + SIZED] * 3
    slow = [(connect(), request) for request in requests]
    for at in range(max(map(len, requests))):
        for connection, request in slow:
            connection.sendall(request[at : at + 1])
        with connect(HEALTH + b"\r\n") as other:
            assert response_on(other)[0] == 200
    assert [response_on(connection)[0] for connection, _ in slow] == [202] * 9


def test_clients_that_close_late_get_their_answers_and_hold_nobody(connect):
    # At even a second for each, these would outlast the deadline.
    late = [connect(b"GET /healthz HTTP/1.0\r\n\r\n") for _ in range(50)]
    assert response_on(connect(POST + SIZED))[0] == 202
    assert all(read_to_end(connection).startswith(b"HTTP/1.1 200") for connection in late)


def test_a_client_that_reads_nothing_holds_nobody_and_loses_nothing(connect):
    request = b"GET /openapi.json HTTP/1.1\r\nHost: test\r\n"
    unread = connect((request + b"\r\n") * 600 + request + b"Connection: close\r\n\r\n")
    for _ in range(700):  # each gives the other connection a turn, until its buffers are full
        with connect(HEALTH + b"\r\n") as other:
            assert response_on(other)[0] == 200
    answers = read_to_end(unread)
    assert (answers.count(b"HTTP/1.1 200 OK"), len(answers) > 10 << 20) == (601, True)


def test_more_idle_connections_than_open_files_displace_none_that_is_in_use(connect):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8192), hard))
    in_use = connect(POST + SIZED)
    assert response_on(in_use)[0] == 202
    for n in range(2000):
        connect([b"", b"GET /", POST + SIZED[:-1], HEALTH + b"\r\n"][n % 4])
    assert response_on(connect(POST + SIZED))[0] == 202
    in_use.sendall(POST + SIZED)
    assert response_on(in_use)[0] == 202


def test_clients_that_vanish(connect):
    for request in [b"", POST + SIZED[:-1], (HEALTH + b"\r\n") * 50, POST + SIZED] * 20:
        with connect(request) as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    cut_off = connect(POST + SIZED[:-1])
    cut_off.shutdown(socket.SHUT_WR)
    assert response_on(cut_off)[1]["detail"] == "the body was cut off"


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("key", "size", "status"),
    [
        ("wrong", 4_500_000, 401),
        ("wrong", 40_000_000, 401),
        ("public", 4_500_000, 413),
        (KEY, 40_000_000, 413),
        (KEY, (32 << 20) + 1, 413),
        (KEY, 32 << 20, 202),
    ],
)
def test_a_large_body_gets_its_answer(service, key, size, status, chunked):
    key = service.api.get("/v1/settings")["public_key"] if key == "public" else key
    body = EVENT.ljust(size)
    with closing(
        http.client.HTTPConnection("127.0.0.1", service.port, timeout=DEADLINE)
    ) as connection:
        headers = {"Authorization": f"Bearer {key}"}
        connection.request("POST", "/v1/events", [body] if chunked else body, headers)
        assert connection.getresponse().status == status


def test_a_client_that_asks_first_is_spared_sending_a_refused_body(connect):
    asking = POST + b"Expect: 100-continue\r\n"
    assert connect(asking + b"Content-Length: 40000000\r\n\r\n").recv(12) == b"HTTP/1.1 413"
    welcome = connect(asking + SIZED.removesuffix(EVENT))
    assert welcome.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
    welcome.sendall(EVENT)
    assert response_on(welcome)[0] == 202


def test_more_large_bodies_than_fit_in_memory_take_turns_beside_a_stalled_one(service, connect):
    connect(POST + b"Content-Length: 30000000\r\n\r\n[")
    body = EVENT.ljust(UPLOAD_BYTES // 3)
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda _: service.api.request("POST", "/v1/events", body), range(8))
        assert [answer.status for answer in answers] == [202] * 8


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        (POST + CHUNKED, 202),
        (POST + UPGRADE + SIZED, 202),
        (POST + UPGRADE + CHUNKED, 202),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n" + b"1\r\n \r\n" * 40_000 + CHUNKED[30:], 202),
        (b"GET http://test/healthz HTTP/1.1\r\nHost: test\r\n\r\n", 200),
        (b"GET /%68ealthz?" + b"x" * 8166 + b" HTTP/1.1\r\n\r\n", 200),
        (b"GET /%68ealthz?" + b"x" * 8167 + b" HTTP/1.1\r\n\r\n", 414),
        (HEALTH + b"A: b\r\n" * 100 + b"\r\n", 431),
        (HEALTH + b"A: " + b"b" * 1_000_000, 431),
        (POST + b"Content-Length: 1\r\n" + CHUNKED, 400),
        (POST + b"Content-Length: 1\r\n" + SIZED, 400),
        (POST + b"Content-Length: -1\r\n\r\n", 400),
        (POST + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400),
        (POST + b"Transfer-Encoding: gzip\r\n\r\n", 400),
        (b"\x16\x03\x01\x02\x00\x01\xfc", 400),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_framing(connect, request_, status):
    answered, body = response_on(connect(request_))
    assert answered == status
    assert status < 400 or body["status"] == status


def test_a_query_may_be_sent_unescaped(service, connect):
    service.api.visit("zoë", "a")
    head = f"GET /v1/users?user=zoë HTTP/1.1\r\nAuthorization: Bearer {KEY}\r\n\r\n"
    assert response_on(connect(head.encode()))[1]["events"][0]["item"] == "a"


def test_neither_a_trailer_nor_an_underscore_passes_for_a_header(connect):
    forged = POST + b"X_Request_Id: forged\r\nConnection: close\r\n"
    answer = read_to_end(connect(forged + CHUNKED[:-2] + b"X-Request-Id: forged\r\n\r\n"))
    assert answer.startswith(b"HTTP/1.1 202")
    assert b"forged" not in answer


def test_head_has_a_length_and_no_body(connect):
    answer = read_to_end(connect(b"HEAD /healthz HTTP/1.0\r\n\r\n"))
    assert answer.endswith(b"\r\n\r\n")
    assert b"Content-Length: 16\r\n" in answer


@pytest.mark.trial
def test_a_stalled_request_is_ended_and_a_slow_one_is_not(connect):
    stalled, slow = [connect(HEALTH), connect(POST + SIZED[:-1])], connect(POST + SIZED[:-12])
    for byte in SIZED[-12:]:
        time.sleep(2)
        slow.sendall(bytes([byte]))
    assert [response_on(connection)[0] for connection in (*stalled, slow)] == [408, 408, 202]


@pytest.mark.trial
def test_a_request_that_is_under_way_is_answered_before_the_service_stops(served):
    with socket.create_connection(("127.0.0.1", served.port), DEADLINE) as connection:
        connection.sendall(POST + b"Expect: 100-continue\r\n" + SIZED.removesuffix(EVENT))
        connection.recv(99)
        served.process.terminate()
        time.sleep(0.5)
        connection.sendall(EVENT)
        assert response_on(connection)[0] == 202
