"""Redis servers on loopback that a test may kill, pause and join together."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import pytest
import redis

from eigenlink.operations.sites import create_site, prepare, rotate_key
from eigenlink.replica import Sites
from eigenlink.storage.redis.connection import Database
from tests.support.clients import LocalClient, api_process, wait_for
from tests.support.processes import environment, free_port, redis_program

PASSWORD, QUOTED_PASSWORD = "sw0rd/f@sh", "sw0rd%2Ff%40sh"
SENTINEL_PASSWORD = "watchw0rd"


def program(name):
    found = shutil.which(name, path=environment()["PATH"])
    if not found and os.environ.get("CI") != "true":
        pytest.skip(f"{name} is not installed")
    assert found, f"{name} is not installed"
    return found


class Node:
    def __init__(self, fleet, settings, password, flags=()):
        self.fleet, self.port = fleet, free_port()
        self.folder = fleet.folder / str(self.port)
        self.folder.mkdir()
        listening = {"port": self.port}
        if pem := fleet.certificate:
            listening = {"port": 0, "tls-port": self.port, "tls-replication": "yes"}
            listening |= {"tls-cluster": "yes", "tls-auth-clients": "no"}
            listening |= dict.fromkeys(("tls-cert-file", "tls-key-file", "tls-ca-cert-file"), pem)
        lines = {"bind": "127.0.0.1", "logfile": "log", "requirepass": password}
        lines |= listening | settings
        (self.folder / "conf").write_text("".join(f"{k} {v}\n" for k, v in lines.items()))
        self._command = [fleet.program, self.folder / "conf", *flags]
        tls = {"ssl": True, "ssl_ca_certs": pem} if pem else {}
        self.client = redis.Redis("127.0.0.1", self.port, password=password, retry=None, **tls)
        self.call = self.client.execute_command
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, cwd=self.folder)
        self.fleet.callback(self.kill)
        wait_for(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def replicas(self):
        """How many are following this server now."""
        info = self.client.info("replication").items()
        return sum(isinstance(line, dict) and line["state"] == "online" for _, line in info)

    def files_hold(self, text):
        for path in self.folder.rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):
                if text.encode() in path.read_bytes():
                    return True
        return False

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(redis.ConnectionError):
            return self.client.ping()


class Fleet(ExitStack):
    """Starts servers that all ask for a password, and kills them at its end."""

    def __init__(self, folder, server=None, tls=False):
        super().__init__()
        self.folder, self.certificate = folder, _certificate(folder) if tls else None
        self.program = program(server) if server else redis_program()

    def node(self, **settings):
        durable = {"appendonly": "yes", "appendfsync": "always", "save": '""'}
        # Uncompressed, so that a test can search the files.
        plain = {"masterauth": PASSWORD, "repl-diskless-sync-delay": 0, "rdbcompression": "no"}
        given = {name.replace("_", "-"): value for name, value in settings.items()}
        return Node(self, durable | plain | given, PASSWORD)

    def replicated(self, count):
        primary = self.node()
        replicas = [self.node(replicaof=f"127.0.0.1 {primary.port}") for _ in range(count)]
        wait_for(lambda: primary.replicas() == count)
        primary.client.publish("anything", "for the replicas to confirm")
        wait_for(lambda: primary.client.wait(count, 100) == count)
        return primary, *replicas

    def sentinels(self, primary):
        settings = {
            "sentinel monitor": f"links 127.0.0.1 {primary.port} 2",
            "sentinel auth-pass": f"links {PASSWORD}",
            "sentinel down-after-milliseconds": "links 2000",
            "sentinel failover-timeout": "links 5000",
        }
        three = [Node(self, settings, SENTINEL_PASSWORD, ["--sentinel"]) for _ in range(3)]

        def knows_everyone(sentinel):
            state = sentinel.client.sentinel_master("links")
            return state["num-other-sentinels"] == 2 and state["num-slaves"] == primary.replicas()

        wait_for(lambda: all(map(knows_everyone, three)))
        return three

    def cluster(self, with_replicas=False):
        """Three shards, and then a replica of each."""
        buses = [free_port() for _ in range(6 if with_replicas else 3)]
        timeout = 2000 if with_replicas else 15_000
        nodes = [
            self.node(cluster_enabled="yes", cluster_port=bus, cluster_node_timeout=timeout)
            for bus in buses
        ]
        for number, node in enumerate(nodes):
            node.call("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for node, slots in zip(nodes, [(0, 5460), (5461, 10922), (10923, 16383)], strict=False):
            node.call("CLUSTER", "ADDSLOTSRANGE", *slots)
        for number, node in enumerate(nodes):
            for other, bus in zip(nodes[:number], buses, strict=False):
                node.call("CLUSTER", "MEET", "127.0.0.1", other.port, bus)

        def is_whole(node):
            known = node.call("CLUSTER", "NODES")
            is_met = known.count(b"master") == len(nodes)
            return is_met and b"cluster_state:ok" in node.call("CLUSTER", "INFO")

        wait_for(lambda: all(map(is_whole, nodes)))
        for primary, replica in zip(nodes, nodes[3:], strict=False):
            replica.call("CLUSTER", "REPLICATE", primary.call("CLUSTER", "MYID"))
            wait_for(primary.replicas)
        return nodes

    def url(self, *nodes, kind="", path="", **options):
        if self.certificate:
            options["ssl_ca_certs"] = self.certificate
        scheme = ("rediss" if self.certificate else "redis") + (kind and f"+{kind}")
        hosts = ",".join(f"127.0.0.1:{node.port}" for node in nodes)
        query = "&".join(f"{name}={value}" for name, value in options.items())
        return f"{scheme}://:{QUOTED_PASSWORD}@{hosts}{path}?{query}"

    def api(self, url, name="default"):
        """The Flask app in this process, with a site of this name."""
        sites = Sites(Database(url), self.folder / "cache")
        prepare(sites)
        if name != "default":
            create_site(sites, name)
        app = api_process(sites)
        return LocalClient(app, rotate_key(sites, name, "secret", 0), sites, name)


def _certificate(folder):
    """One file with a key and a certificate for 127.0.0.1, which is its own authority."""
    pem = folder / "tls.pem"
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
        "-subj /CN=tests -addext subjectAltName=IP:127.0.0.1 -keyout -"
    )
    made = subprocess.run([program("openssl"), *request.split()], capture_output=True, check=True)
    pem.write_bytes(made.stdout)
    return str(pem)
