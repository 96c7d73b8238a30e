"""Each client, installed from its package, rides out a restart on its default settings."""

import sys
import time

import pytest

from tests.clients.support import check
from tests.support.clients import wait_for
from tests.support.processes import KEY, Running, Served
from tests.support.tools import tool

pytestmark = pytest.mark.trial

ROUNDS, EVENTS_PER_ROUND = 150, 21
PYTHON = """
import asyncio, importlib.util, sys
import eigenlink_client

assert not importlib.util.find_spec("numpy")
assert eigenlink_client.__file__.startswith(sys.prefix)

async def main(url, key, rounds):
    client = eigenlink_client.AsyncClient(url, key)
    for user in range(int(rounds)):
        await client.record({"user": user, "item": (user + n) % 50} for n in range(20))
        links = await client.recommendations(user=user, events={"user": user, "item": "last"})
        assert links.items or not user

asyncio.run(main(*sys.argv[1:]))
"""
BLOCKING = PYTHON.replace("AsyncClient", "Client").replace("await ", "")
NODE = """
import assert from "node:assert";
import { Client } from "eigenlink";

const [url, key, rounds] = process.argv.slice(1);
const client = new Client(url, key);
for (let user = 0; user < rounds; user++) {
  await client.record(Array.from({ length: 20 }, (_, n) => ({ user, item: (user + n) % 50 })));
  const links = await client.recommendations({ user, events: { user, item: "last" } });
  assert.ok(links.items.length || !user);
}
"""


@pytest.fixture(scope="module")
def python(clone, tmp_path_factory):
    home = tmp_path_factory.mktemp("python")
    check(sys.executable, "-m", "hatchling", "build", "--directory", home, cwd=clone / "python")
    check(tool("uv"), "venv", "--python", sys.executable, home / "venv")
    python = home / "venv/bin/python"
    lowest = "--resolution", "lowest-direct", "--requirement", clone / "python/pyproject.toml"
    check(tool("uv"), "pip", "install", "--python", python, *lowest, *home.glob("*.whl"))
    return python


@pytest.mark.parametrize("kind", ["blocking", "async", "node"])
def test_every_event_counts_once_through_a_restart(kind, python, node_project, tmp_path):
    command = {
        "blocking": [python, "-I", "-c", BLOCKING],
        "async": [python, "-I", "-c", PYTHON],
        "node": [tool("node"), "--input-type=module", "--eval", NODE],
    }[kind]
    with Served(tmp_path / "data") as first:
        command += [f"http://127.0.0.1:{first.port}", KEY, ROUNDS]
        with Running(command, cwd=node_project) as client:
            wait_for(lambda: first.api.status()["events"] > 200)
            first.kill_tree()
            time.sleep(5)
            assert client.process.poll() is None
            with Served(first.data_dir, port=first.port) as second:
                assert client.process.wait(60) == 0
                assert second.api.status()["events"] == ROUNDS * EVENTS_PER_ROUND
