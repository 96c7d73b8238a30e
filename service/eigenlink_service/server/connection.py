"""One client's connection: its requests are answered in order, each once it has all arrived."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast
from wsgiref.types import WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import BadRequest, RequestTimeout

from eigenlink_service.http.problems import problem_response
from eigenlink_service.server import wsgi
from eigenlink_service.server.capacity import Buffers, Connections, Uploads
from eigenlink_service.server.parser import HttpRequest, RequestParser

SMALL_BODY_BYTES = 512 << 10  # a body up to this size is taken from anyone
IDLE_SECONDS = 75  # longer than proxies keep an idle connection
STALL_SECONDS = 20  # of silence in the middle of a request

# A larger response counts as this much, so that two large downloads don't displace each other.
_RESPONSE_BYTES_COUNTED = 1 << 20
# All connections read into this. It is small, as a read may hold many pipelined requests.
_READ_BUFFER = memoryview(bytearray(16 << 10))


@dataclass
class Shared:
    """What the connections of one process share."""

    app: WSGIApplication
    body_limit: Callable[[WSGIEnvironment], int]  # asked only about a body that is not small
    connections: Connections[Connection]
    buffers: Buffers = field(default_factory=Buffers)
    uploads: Uploads = field(default_factory=Uploads)
    is_stopping: bool = False


class Connection(asyncio.BufferedProtocol):
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._upload_limit = 0  # set while a large body is being received
        self._is_closing = False  # the last response has been written
        self._silent_seconds = 0
        self._unsent = 0

    @property
    def is_busy(self) -> bool:
        """Whether closing it now would lose a request or a response."""
        return bool(self._unsent or self._parser.buffered)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        # Each response is then sent at once, and `resume_writing` says when the last has all gone.
        self._transport.set_write_buffer_limits(0)
        server, client = map(transport.get_extra_info, ("sockname", "peername"))
        gone = ("0.0.0.0", 0)  # a connection that was reset while it waited has no address
        self._parser = RequestParser(wsgi.base_environ(server or gone, client or gone))
        self._shared.connections.add(self)

    def get_buffer(self, sizehint: int) -> memoryview:
        return _READ_BUFFER

    def buffer_updated(self, nbytes: int) -> None:
        self._silent_seconds = 0
        self._shared.connections.touch(self)
        if not self._is_closing:
            self._parser.feed(bytes(_READ_BUFFER[:nbytes]))
            self._advance()

    def eof_received(self) -> None:
        if self._parser.partial:
            self._fail(BadRequest("the body was cut off"))

    def resume_writing(self) -> None:
        self._silent_seconds = self._unsent = 0
        self.proceed()

    def connection_lost(self, exc: Exception | None) -> None:
        self._shared.connections.remove(self)
        self._shared.buffers.hold(self, 0)
        self._drop_requests()

    def abort(self) -> None:
        self._transport.abort()

    def proceed(self) -> None:
        """Goes on after the other connections have had their turn."""
        asyncio.get_running_loop().call_soon(self._advance)

    def tick(self) -> None:
        """Called each second. Ticks are counted, so a long handler makes no client look silent."""
        unsent = self._transport.get_write_buffer_size()
        is_held_back = self._upload_limit and not self._transport.is_reading()
        if unsent < self._unsent or is_held_back:
            self._silent_seconds, self._unsent = 0, unsent
        self._silent_seconds += 1
        if self._silent_seconds > IDLE_SECONDS:
            self.abort()
        elif self._silent_seconds > STALL_SECONDS and self.is_busy and not unsent:
            self._fail(RequestTimeout(f"the request stalled for {STALL_SECONDS} seconds"))
            self._advance()

    def _advance(self) -> None:
        """Answers at most one request, so that pipelined ones take turns with other clients'."""
        if self._transport.is_closing():
            return
        parser = self._parser
        if parser.complete and not self._unsent:
            self._answer(parser.complete.popleft())
        if not (parser.complete or self._unsent or self._is_closing):
            if parser.error:
                self._fail(parser.error)
            elif parser.partial:
                self._await_body(parser.partial)
        if not self._transport.is_closing():
            self._control_flow()

    def _control_flow(self) -> None:
        """Accounts for the memory that is held, and reads on only if there is room for more."""
        parser, shared = self._parser, self._shared
        if self._is_closing:
            may_read, buffered = True, 0
        elif self._upload_limit:
            may_read, buffered = shared.uploads.hold(self, parser.buffered), 0
        else:
            may_read, buffered = not (parser.complete or self._unsent), parser.buffered
        if may_read:
            self._transport.resume_reading()
        else:
            self._transport.pause_reading()
        if parser.complete and not self._unsent:
            self.proceed()
        shared.buffers.hold(self, buffered + min(self._unsent, _RESPONSE_BYTES_COUNTED))

    def _await_body(self, request: HttpRequest) -> None:
        """Decides whether a body that is still arriving is kept or discarded."""
        environ = request.environ
        awaits_consent = environ.pop("HTTP_EXPECT", "").lower() == "100-continue"
        if request.body and request.size > SMALL_BODY_BYTES:
            self._upload_limit = self._upload_limit or self._shared.body_limit(environ)
            if request.size <= self._upload_limit:
                self._shared.connections.keep(self)
            else:
                request.body = None
                self._end_upload()
        # A proxy that gets an early response cuts off its client, who may never see it.
        if not request.body and (awaits_consent or "HTTP_X_FORWARDED_FOR" not in environ):
            request.keep_alive = False
            self._answer(request)
        elif awaits_consent:
            self._send(b"HTTP/1.1 100 Continue\r\n\r\n", keep_alive=True)

    def _answer(self, request: HttpRequest) -> None:
        shared = self._shared
        keep_alive = request.keep_alive and not shared.is_stopping and shared.connections.keep(self)
        try:
            response = wsgi.respond(shared.app, request, keep_alive)
        except Exception as error:
            self._fail(error)
        else:
            self._send(response, keep_alive)
        if request.body:
            request.body.close()  # frees it now, though a traceback may still refer to the request
        self._end_upload()

    def _fail(self, error: Exception) -> None:
        request = HttpRequest({"REQUEST_METHOD": "GET"})
        self._send(wsgi.respond(problem_response(error, ""), request, False), keep_alive=False)

    def _send(self, response: bytes, keep_alive: bool) -> None:
        with suppress(RuntimeError):  # how uvloop says that the client has gone
            self._transport.write(response)
            if not keep_alive:
                # A lingering close (RFC 9112, 9.6): the rest is discarded until the client closes.
                # To close with unread bytes would reset the connection, and lose the response.
                self._transport.write_eof()
        self._unsent = self._transport.get_write_buffer_size()
        if not keep_alive:
            self._is_closing = True
            self._drop_requests()

    def _drop_requests(self) -> None:
        self._parser.close()
        self._end_upload()

    def _end_upload(self) -> None:
        if self._upload_limit:
            self._upload_limit = 0
            self._shared.uploads.release(self)
