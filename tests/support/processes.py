"""Real processes for tests: Redis, and the `eigenlink` command."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.clients import HttpClient, wait_for

BIN = Path(sys.executable).parent
EIGENLINK = str(BIN / "eigenlink")
KEY = "a-secret-key-for-tests"


def environment(**more):
    """This process's environment, less any of the product's settings."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("EIGENLINK_", "REDIS_URL"))}
    return kept | {"PATH": f"{kept['PATH']}{os.pathsep}{BIN}"} | more


def redis_program():
    path = environment()["PATH"]
    return shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def redis_server(*options):
    """A Redis on loopback that persists. Gives its URL."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        settings = ["--port", str(port), "--bind", "127.0.0.1", "--appendonly", "yes", "--save", ""]
        settings += ["--appendfsync", "always"]
        process = subprocess.Popen(
            [redis_program(), *settings, *options], cwd=folder, stdout=subprocess.DEVNULL
        )
        try:
            wait_for(lambda: is_listening(port))
            yield f"redis://127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()


def run(*arguments, env=None, timeout=180, **options):
    """Runs `eigenlink` to its end."""
    command = [EIGENLINK, *map(str, arguments)]
    env = environment(**env or {})
    return subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=timeout, **options
    )


class Running:
    """A command that runs until it is stopped, with all that it prints in one file."""

    def __init__(self, command, env=None, cwd=None):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            list(map(str, command)),
            env=environment(**env or {}),
            cwd=cwd,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.stop()
        if kind:
            print(self.output[-4000:], file=sys.stderr)
        self._log.close()

    @property
    def output(self):
        return Path(self._log.name).read_text()

    def tree(self):
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(self.process.pid)
            return [root, *root.children(recursive=True)]
        return []

    def find(self, words):
        """The processes below this one whose command line holds these words, parents first."""
        found = []
        for process in self.tree()[1:]:
            with suppress(psutil.NoSuchProcess):
                if words in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def kill_tree(self):
        for process in self.tree():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.wait(60)


class Served(Running):
    """`eigenlink serve`, or another command that listens, with a client as `api`."""

    def __init__(self, data_dir, env=None, role="serve", program=EIGENLINK, port=None, key=KEY):
        self.data_dir, self.port = data_dir, port or free_port()
        command = [program, role, "--data-dir", data_dir, "--port", self.port]
        super().__init__(command, ({"EIGENLINK_SECRET_KEY": key} if key else {}) | (env or {}))
        self.api = HttpClient(self.port, key)
        wait_for(lambda: self.process.poll() is not None or self.api.is_ready())
        assert self.process.poll() is None, self.output


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
