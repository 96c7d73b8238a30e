"""The whole service, with its own Redis and real workers."""

import json

from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import Served, run
from tests.support.traffic import page, topic_of


def test_events_lead_by_themselves_to_a_model_and_caches_that_outlast_a_restart(tmp_path):
    with Served(tmp_path) as service:
        api = service.api
        api.record(traffic.visits())
        first = wait_for(lambda: api.status()["model"])
        api.settle()
        api.visit("new", page("jazz", 0))
        assert {topic_of(item) for item in api.links(user="new")} == {"jazz"}
        wait_for(lambda: api.get("/v1/users", user="new")["cached"]["list"])
        # No list is asked for after this visit, so only a worker can have cached the next one.
        api.visit("new", page("jazz", 1))
        wait_for(lambda: all(api.get("/v1/users", user="new")["cached"].values()))
        before = api.get("/v1/users", user="new"), api.links(user="new")
        service.kill_tree()
    with Served(tmp_path) as service:
        api = service.api
        assert (api.get("/v1/users", user="new"), api.links(user="new")) == before
        assert len(api.get("/v1/models")["models"]) == 1
        api.record([event | {"user": f"more {event['user']}"} for event in traffic.visits(40)])
        wait_for(lambda: api.status()["model"] != first)


def test_reads_go_on_through_a_refit_and_each_is_of_one_model(served):
    api = served.api
    api.configure(auto_refit=False)
    api.record(traffic.visits())
    api.refit()
    answers = {}
    for seed in (1, 2):
        api.record(traffic.visits(seed=seed)[:100])
        api.call("POST", "/v1/refit")
        while True:
            refitting = api.status()["refitting"]
            answer = api.get("/v1/recommendations", history=page("chess", 1), method="svd")
            assert len(answer["items"]) == 10
            assert answers.setdefault(answer["model"], answer["items"]) == answer["items"]
            if not refitting:
                break
    wait_for(lambda: api.get("/v1/popular")["model"] == api.status()["model"])
    assert len(answers) >= 2


def test_the_workers_apply_retention_and_follow_a_rollback(served):
    api = served.api
    api.configure(auto_refit=False)
    api.record([*traffic.visits(), {"user": "old", "item": "a", "time": "2001-01-01"}])
    api.refit()
    api.refit()
    api.call("POST", "/v1/models/rollback")
    wait_for(lambda: api.get("/v1/neighbours", user="u0")["users"])
    api.configure(retention_days=365)
    wait_for(lambda: not api.events_of("old"))
    assert api.status()["events"] == 1200


def test_the_commands_for_a_terminal(served):
    def command(*words):
        done = run(*words, "--data-dir", served.data_dir)
        assert done.returncode == 0, done.stderr
        return done.stdout

    made = json.loads(command("sites", "create", "blog", "--json"))
    served.api.key = made["secret_key"]
    served.api.record(traffic.visits())
    served.api.put({"item": page("jazz", 19), "title": "A \x1b[31mtitle", "boost": 1000})
    assert "1,200 events" in command("refit", "--site", "blog")
    assert json.loads(command("status", "--site", "blog", "--json"))["users"] == 200
    assert "A \\x1b[31mtitle" in command("recommend", "u0", "--site", "blog")
    assert "Deleted blog" in command("sites", "delete", "blog", "--yes")
    assert [site["site"] for site in json.loads(command("sites", "list", "--json"))] == ["default"]
    assert served.api.request("GET", "/v1/status").status == 401
    missing = run("status", "--site", "blog", "--data-dir", served.data_dir)
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)
