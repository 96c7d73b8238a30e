"""`eigenlink serve`, as real processes."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from eigenlink.errors import EigenlinkError
from eigenlink.runtime.supervisor import Child, Supervisor
from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import EIGENLINK, Served, environment, is_alive, run

CHILDREN = "redis-server", "eigenlink_service", "eigenlink_worker fold-in", "eigenlink_worker refit"


@pytest.mark.trial
def test_a_life_of_faults_in_a_folder_with_a_long_path(tmp_path):
    folder = tmp_path / ("long path " * 15) / "data"
    with Served(folder, key=None) as service:
        api = service.api
        api.key = re.search(r"Secret key: (sk_default_\w+)", service.output)[1]
        wait_for(lambda: "is listening" in service.output)
        sockets = psutil.Process(service.process.pid).net_connections("inet")
        assert {tuple(each.laddr) for each in sockets} == {("127.0.0.1", service.port)}
        assert not service.find("redis-server")[0].net_connections("inet")
        api.record(traffic.visits(users=40))

        second = run("serve", "--data-dir", folder, "--port", 0)
        assert re.fullmatch(r"Error: .* is in use by another eigenlink.*\n", second.stderr)
        assert json.loads(run("status", "--json", "--data-dir", folder).stdout)["events"] == 240

        for name in CHILDREN:
            (old := service.find(name))[0].kill()
            wait_for(lambda old=old: not any(map(is_alive, old)))
        wait_for(api.is_ready)
        api.refit()
        api.visit("ann", traffic.page("jazz", 1))
        api.settle()
        assert api.get("/v1/recommendations", user="ann")["source"] == "personal"

        everything = service.tree()
        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(60) == 0
        assert not any(map(is_alive, everything))
        assert "KeyboardInterrupt" not in service.output

    with Served(folder, key=None) as again:
        again.api.key = api.key
        assert again.api.status()["events"] == 241
        assert "sk_" not in again.output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda n: n.name)
def test_nothing_outlives_the_parent_even_in_a_refit(served, number):
    served.api.record(traffic.visits(users=2000, pages=200))
    served.api.call("POST", "/v1/refit")
    wait_for(lambda: has_a_job(served))
    everything = served.tree()

    served.process.send_signal(number)

    wait_for(lambda: not any(map(is_alive, everything)), seconds=30)
    status = json.loads(run("status", "--json", "--data-dir", served.data_dir).stdout)
    assert (status["events"], status["refitting"]) == (12_000, True)


def has_a_job(served):
    with suppress(IndexError, psutil.Error):
        return served.find("eigenlink_worker refit")[0].children()
    return False


def test_a_signal_just_as_a_child_starts_does_not_orphan_it(monkeypatch):
    started, popen = [], subprocess.Popen

    def interrupted(*arguments, **options):
        started.append(popen(*arguments, **options))
        signal.raise_signal(signal.SIGTERM)
        return started[0]

    def start():
        with Supervisor() as supervisor:
            monkeypatch.setattr(subprocess, "Popen", interrupted)
            supervisor.start(Child("a sleeper", ["sleep", "30"]))

    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with pytest.raises(SystemExit):
            start()
    finally:
        signal.signal(signal.SIGTERM, before)
    assert started[0].poll() == -signal.SIGTERM


def test_commands_share_a_folder_that_no_service_runs(tmp_path):
    commands = [
        subprocess.Popen(
            [EIGENLINK, "sites", "create", name, "--data-dir", tmp_path], env=environment()
        )
        for name in ("one", "two")
    ]
    assert [command.wait(120) for command in commands] == [0, 0]
    listed = json.loads(run("sites", "list", "--json", "--data-dir", tmp_path).stdout)
    assert [site["site"] for site in listed] == ["default", "one", "two"]
    assert not (tmp_path / "redis.sock").exists()  # Redis removes it as it stops


@pytest.mark.parametrize(("library", "child"), [("gunicorn", "the API"), ("rq", "worker")])
def test_a_child_that_cannot_start_ends_the_command_with_its_cause(tmp_path, library, child):
    (tmp_path / f"{library}.py").write_text("raise ImportError('too old a version')")
    env = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}
    done = run("serve", "--port", 0, "--data-dir", tmp_path / "data", env=env, timeout=60)
    assert done.returncode == 1
    assert "too old a version" in done.stderr
    assert f"{child} can't start" in done.stderr.splitlines()[-1]
    assert "listening" not in done.stdout
    assert "Secret key: sk_" in done.stdout  # it is stored, and would never be shown again


def test_a_child_that_only_ever_fails_is_given_up(monkeypatch):
    monkeypatch.setattr("eigenlink.runtime.supervisor.MAX_FALSE_STARTS", 2)
    with Supervisor() as supervisor:
        supervisor.start(Child("the hopeless one", ["false"]))
        with pytest.raises(EigenlinkError, match="the hopeless one can't start"):
            wait_for(supervisor.restart_the_dead)
