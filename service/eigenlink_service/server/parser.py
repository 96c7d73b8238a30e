"""From the bytes of a connection to WSGI requests."""

import io
import re
from collections import deque
from functools import lru_cache
from urllib.parse import quote, unquote, urlsplit
from wsgiref.types import WSGIEnvironment

import httptools
from werkzeug import exceptions

MAX_REQUEST_LINE = 8190
MAX_HEADERS = 100
MAX_HEAD_BYTES = 64 << 10

_REQUEST_OVERHEAD = 2048  # about what a parsed request takes in memory, beside its bytes
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")


class HttpRequest:
    def __init__(self, environ: WSGIEnvironment) -> None:
        self.environ = environ
        self.body: io.BytesIO | None = io.BytesIO()  # None once the body is being discarded
        self.received = 0  # bytes of the body
        self.keep_alive = False

    @property
    def size(self) -> int:
        """The body's declared length or, if it comes in chunks, its length so far."""
        return int(self.environ.get("CONTENT_LENGTH", self.received))


class RequestParser:
    """Collects requests as bytes are fed to it. The `on_` methods are httptools' callbacks."""

    def __init__(self, base_environ: WSGIEnvironment) -> None:
        self.complete: deque[HttpRequest] = deque()
        self.partial: HttpRequest | None = None  # its head has arrived, and its body not yet
        self.error: Exception | None = None  # what follows the complete requests
        self._base_environ = base_environ
        self._parser = httptools.HttpRequestParser(self)
        self._target = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._head_bytes = 0  # fed since the last request ended, apart from its body
        self._fed = 0  # the length of the data that is being parsed

    @property
    def buffered(self) -> int:
        """About how much memory the requests take that have not been handed on."""
        body = self.partial.received if self.partial and self.partial.body else 0
        return self._head_bytes + body + len(self.complete) * _REQUEST_OVERHEAD

    def feed(self, data: bytes) -> None:
        self._fed = len(data)
        self._head_bytes += len(data)
        if not (self.partial or self._headers or data.isascii()):
            data = _with_escaped_target(data)
        try:
            self._parse(data)
        except httptools.HttpParserError as error:
            if isinstance(error.__context__, MemoryError):  # no fault of the client's
                self.error = MemoryError()
            self.error = self.error or exceptions.BadRequest(f"this is not valid HTTP: {error}")
        if self._head_bytes > MAX_HEAD_BYTES:
            self.error = exceptions.RequestHeaderFieldsTooLarge(
                f"the headers are over the limit of {MAX_HEAD_BYTES:,} bytes"
            )

    def close(self) -> None:
        """Frees the buffers at once, and ends the cycle between the parser and its callbacks."""
        self.complete.clear()
        self.partial = self.error = None
        self._target, self._headers, self._head_bytes = b"", [], 0
        vars(self).pop("_parser", None)

    def on_message_begin(self) -> None:
        self._head_bytes = self._fed

    def on_url(self, part: bytes) -> None:
        self._target += part
        if (
            len(self._parser.get_method()) + len(self._target) + len("  HTTP/1.1")
            > MAX_REQUEST_LINE
        ):
            self.error = exceptions.RequestURITooLarge(
                f"the request line is over the limit of {MAX_REQUEST_LINE:,} bytes"
            )
            raise self.error

    def on_header(self, name: bytes, value: bytes) -> None:
        if self.partial:  # a trailer, which a proxy has not checked as it has the headers
            return
        self._headers.append((name, value))
        if len(self._headers) > MAX_HEADERS:
            self.error = exceptions.RequestHeaderFieldsTooLarge(
                f"there are over {MAX_HEADERS} headers"
            )
            raise self.error

    def on_headers_complete(self) -> None:
        if not self.partial:
            self.partial = HttpRequest(self._environ())
            self.partial.keep_alive = self._parser.should_keep_alive()
        self._target, self._headers = b"", []

    def on_body(self, data: bytes) -> None:
        assert self.partial
        self.partial.received += len(data)
        if self.partial.body:
            self.partial.body.write(data)
        # The sizes of chunks are counted as head too, and a body may have any number of those.
        self._head_bytes = min(max(self._head_bytes - len(data), 1), MAX_HEAD_BYTES // 2)

    def on_message_complete(self) -> None:
        if self.partial and not self._parser.should_upgrade():
            self.complete.append(self.partial)
            self.partial, self._head_bytes = None, 0

    def _parse(self, data: bytes) -> None:
        while True:
            try:
                return self._parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                # Java's client, for one, offers HTTP/2 with each request. httptools then stops
                # before the body, so a new parser is told how the body is framed, and goes on.
                assert self.partial
                self._parser = httptools.HttpRequestParser(self)
                data = _framing_of(self.partial) + data[upgrade.args[0] :]

    def _environ(self) -> WSGIEnvironment:
        path, _, query = self._target.decode().partition("#")[0].partition("?")
        if not path.startswith("/"):  # a whole URL, as is sent to proxies
            path = urlsplit(path).path
        environ = self._base_environ.copy()
        for name, value in self._headers:
            if key := _environ_key(name):
                text = value.decode("latin-1").rstrip(" \t")
                environ[key] = f"{environ[key]},{text}" if key in environ else text
        environ["REQUEST_METHOD"] = self._parser.get_method().decode()
        environ["PATH_INFO"] = unquote(path, "latin-1")
        environ["QUERY_STRING"] = query
        environ["SERVER_PROTOCOL"] = f"HTTP/{self._parser.get_http_version()}"
        # Anyone may claim TLS: it changes only the links and cookies that they get themselves.
        is_secure = environ.get("HTTP_X_FORWARDED_PROTO", "").startswith("https")
        environ["wsgi.url_scheme"] = "https" if is_secure else "http"
        return environ


@lru_cache(128)
def _environ_key(header: bytes) -> str | None:
    if b"_" in header:  # X_Forwarded_For would pass a proxy, and then count as X-Forwarded-For
        return None
    key = header.decode().upper().replace("-", "_")
    return key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"


def _with_escaped_target(data: bytes) -> bytes:
    """curl sends `?q=café` as it is typed, and llhttp takes only ASCII in the request line."""
    line, newline, rest = data.partition(b"\n")
    return _NOT_ASCII.sub(lambda match: quote(match[0]).encode(), line) + newline + rest


def _framing_of(request: HttpRequest) -> bytes:
    if "HTTP_TRANSFER_ENCODING" in request.environ:
        return b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    return b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % request.size
