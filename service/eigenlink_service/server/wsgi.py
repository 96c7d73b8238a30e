"""The server's side of WSGI (PEP 3333): from a request to the bytes of its response."""

import io
import sys
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from wsgiref.handlers import format_date_time
from wsgiref.types import WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import ServiceUnavailable

from eigenlink_service.server.parser import HttpRequest

_http_date = lru_cache(1)(format_date_time)


class _DiscardedBody(io.RawIOBase):
    """The application normally refuses such a request by its key or its length, unread.

    It gets this far only if the key could not be checked when the body began, and now can.
    """

    def readinto(self, buffer: Any) -> int:
        raise ServiceUnavailable("the body could not be taken just now: send it again")


def base_environ(server: tuple[str, int], client: tuple[str, int]) -> WSGIEnvironment:
    """What all requests on one connection share."""
    return {
        "SERVER_NAME": server[0],
        "SERVER_PORT": str(server[1]),
        "REMOTE_ADDR": client[0],
        "SCRIPT_NAME": "",
        "wsgi.version": (1, 0),
        "wsgi.errors": sys.stderr,
        "wsgi.input_terminated": True,
        "wsgi.multithread": False,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }


def respond(app: WSGIApplication, request: HttpRequest, keep_alive: bool) -> bytes:
    environ = request.environ
    if environ.pop("HTTP_TRANSFER_ENCODING", None):
        environ["CONTENT_LENGTH"] = str(request.received)
    if request.body:
        request.body.seek(0)
    environ["wsgi.input"] = request.body or _DiscardedBody()
    status, headers, body = _run(app, environ)

    lines = [f"HTTP/1.1 {status}", f"Date: {_http_date(int(time.time()))}"]
    if environ["REQUEST_METHOD"] == "HEAD" or status.startswith(("204", "304")):
        body = b""
    else:
        headers = [header for header in headers if header[0].lower() != "content-length"]
        lines.append(f"Content-Length: {len(body)}")
    lines += map(": ".join, headers)
    lines.append("Connection: keep-alive\r\n\r\n" if keep_alive else "Connection: close\r\n\r\n")
    head = "\r\n".join(lines)
    if not head.count("\n") == head.count("\r") == len(lines) + 1:
        raise ValueError("a header of the response holds a line break")
    return head.encode("latin-1") + body


def _run(
    app: WSGIApplication, environ: WSGIEnvironment
) -> tuple[str, list[tuple[str, str]], bytes]:
    started: list[tuple[str, list[tuple[str, str]]]] = []
    chunks: list[bytes] = []

    def start_response(
        status: str, headers: list[tuple[str, str]], exc_info: object = None
    ) -> Callable[[bytes], None]:
        started.append((status, headers))
        return chunks.append

    result = app(environ, start_response)
    try:
        chunks.extend(result)
    finally:
        if hasattr(result, "close"):
            result.close()
    return *started[-1], b"".join(chunks)
