import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import environment

ROOT = Path(__file__).parents[2]


def check(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Seen(NamedTuple):
    method: str
    path: str
    body: bytes
    time: float


def lost(status, body, headers):
    """A fault: the service did the work, and its answer never arrives."""


def late(*answer):
    time.sleep(1)


def replaced(status, body=b"<h1>Sorry</h1>", **headers):
    return lambda *_: (status, body, {k.replace("_", "-"): v for k, v in headers.items()})


def newer(status, body, headers):
    answer = json.loads(body) | {"source": "oracle", "mood": 1}
    answer["items"] = [link | {"colour": "red"} for link in answer["items"]]
    return status, json.dumps(answer).encode(), headers


def intact(*answer):
    return answer


class Front(ThreadingHTTPServer):
    """A proxy that serves a site under a path. Each of its `faults` spoils one answer."""

    def __init__(self, api):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api, self.faults, self.seen = api, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/eigenlink"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        front, (_, _, target) = self.server, self.path.partition("/eigenlink")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        front.seen.append(Seen(self.command, target.partition("?")[0], body, time.monotonic()))
        fault = front.faults.pop(0) if front.faults else intact
        if answer := fault(*front.api.send(self.command, target, body, self.headers)):
            status, body, headers = answer
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward  # noqa: N815

    def log_message(self, *_):
        pass
