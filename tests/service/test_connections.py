"""One client's connection never holds the API for the others."""

import socket
from contextlib import ExitStack

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: test\r\n"


def connect(served):
    return socket.create_connection(("127.0.0.1", served.port), timeout=60)


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


def test_idle_stalled_and_pipelining_clients(served):
    with ExitStack() as stack:
        # At gunicorn's own five seconds each, these would outlast every client's patience.
        idle = [stack.enter_context(connect(served)) for _ in range(60)]
        stalled = [stack.enter_context(connect(served)) for _ in range(2)]
        stalled[0].sendall(HEALTH)
        start = f"POST /v1/events HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {served.api.key}"
        stalled[1].sendall(f"{start}\r\nContent-Length: 99\r\n\r\n[".encode())
        assert read_to_end(stalled[0]) == b""
        assert stalled[1].recv(12) == b"HTTP/1.1 400"
        stalled[1].close()
        assert served.api.status()["events"] == 0

        idle[0].sendall((HEALTH + b"\r\n") * 600 + HEALTH + b"Connection: close\r\n\r\n")
        assert read_to_end(idle[0]).count(b"200 OK") == 601


def test_a_body_may_come_in_chunks(served):
    event = b'{"user": "ann", "item": "a"}'
    head = f"POST /v1/events HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {served.api.key}\r\n"
    with connect(served) as connection:
        connection.sendall(f"{head}Transfer-Encoding: chunked\r\n\r\n{len(event):x}\r\n".encode())
        connection.sendall(event + b"\r\n0\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 202"
