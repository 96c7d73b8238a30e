"""The compose files' own commands and environment, as local processes.

Only what a container would keep apart is changed: addresses, ports and the volumes' paths.
"""

import json
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

from tests.support.clients import HttpClient, wait_for
from tests.support.processes import Running, environment, free_port
from tests.support.tools import tool

ROOT = Path(__file__).parents[2]


def resolved(*overlays, **env):
    """The project, as Compose reads and checks it."""
    files = (f"--file={ROOT / name}" for name in ("docker-compose.yml", *overlays))
    command = [tool("docker-compose"), "--env-file=/dev/null", *files, "config", "--format=json"]
    done = subprocess.run(command, env=environment(**env), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


class Project(ExitStack):
    def __init__(self, folder, *overlays, **env):
        super().__init__()
        self.services, self.folder = resolved(*overlays, **env)["services"], folder
        self.ports = {name: free_port() for name in self.services}
        self.running = {}

    def up(self, *names):
        for name in names:
            service = self.services[name]
            command = [self.local(name, word) for word in service["command"]]
            self.running[name] = self.enter_context(Running(command, self._env(name), self.folder))
        for name in names:
            wait_for(lambda name=name: self._is_healthy(name))

    def client(self, key):
        return HttpClient(self.ports["api"], key)

    def local(self, name, text):
        for other, service in self.services.items():
            networks = filter(None, service["networks"].values())
            for host in other, *(network["ipv4_address"] for network in networks):
                there = rf"127.0.0.1\g<1>{self.ports[other]}"
                text = re.sub(rf"\b{re.escape(host)}([: ])(?:2?6379|8000)\b", there, text)
        text = re.sub(r"\b(2?6379|8000)\b", str(self.ports[name]), text)
        for volume in self.services[name].get("volumes", ()):
            (path := self.folder / volume["source"]).mkdir(exist_ok=True)
            text = text.replace(volume["target"], str(path))
        return text.replace("0.0.0.0", "127.0.0.1").replace("$$", "$")

    def _env(self, name):
        named = self.services[name].get("environment", {})
        return {key: self.local(name, value) for key, value in named.items()}

    def _is_healthy(self, name):
        assert self.running[name].process.poll() is None, self.running[name].output
        _, program, *arguments = self.services[name]["healthcheck"]["test"]
        command = [tool(program), *(self.local(name, word) for word in arguments)]
        env = environment(**self._env(name))
        return subprocess.run(command, env=env, capture_output=True).returncode == 0
