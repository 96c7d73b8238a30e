"""gunicorn's keep-alive worker, with each request run on the thread that polls.

A `Site` is for one thread, and handing a request to a second one and back costs a third as much
as a cached list does.
"""

import socket
import struct
from concurrent.futures import Future

from gunicorn.workers.gthread import _DEFER, TConn, ThreadWorker

STALL_SECONDS = 3  # a client that stops in the middle of a request or an answer is dropped
_STALL = struct.pack("ll", STALL_SECONDS, 0)


class InlineWorker(ThreadWorker):  # type: ignore[misc]
    _is_handling = False

    def enqueue_req(self, conn: TConn) -> None:
        if self._is_handling:  # a pipelined request, which takes its turn with the others
            self.method_queue.defer(self.enqueue_req, conn)
            return
        self._is_handling = True
        try:
            outcome = Future[object]()
            outcome.set_result(self.handle(conn) if self._has_spoken(conn) else _DEFER)
            self.finish_request(conn, outcome)
        finally:
            self._is_handling = False

    def _has_spoken(self, conn: TConn) -> bool:
        """Browsers open connections ahead of need. gunicorn would wait five seconds on each."""
        if conn.initialized:
            return True
        # gunicorn keeps resetting Python's timeouts, so these are the kernel's.
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            conn.sock.setsockopt(socket.SOL_SOCKET, option, _STALL)
        return bool(conn.wait_for_data(0))
