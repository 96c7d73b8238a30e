import json
import logging
import re
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from eigenlink.domain.fits import Fit
from eigenlink.logs import JsonFormatter
from tests.runtime.compose import ROOT
from tests.support.clients import wait_for
from tests.support.processes import KEY, Served, is_alive
from tests.support.tools import tool


def scrape(api):
    families = text_string_to_metric_families(api.get("/metrics").decode())
    return [sample for family in families for sample in family.samples]


def total(samples, name, **labels):
    named = (s for s in samples if s.name == f"eigenlink_{name}")
    return sum(s.value for s in named if labels.items() <= s.labels.items())


def test_metrics_need_the_secret_key(api):
    public = api.with_key(api.get("/v1/settings")["public_key"])
    assert [c.request("GET", "/metrics").status for c in (api.with_key(None), public)] == [401, 403]


def test_metrics_tell_of_requests_and_workers(fitted):
    fitted.visit("ann", "a")
    for path in "/v1/popular", "/v1/popular?n=0", "/no/such", "/nor/this":
        fitted.request("GET", path)
    fitted.site.store.fits.add(Fit("failed", 0, reason="It ran out of memory."))

    samples = scrape(fitted)

    assert total(samples, "requests_total", route="/v1/popular", status="400") == 1
    assert total(samples, "requests_total", route="other", status="404") == 2
    assert total(samples, "request_duration_seconds_count", route="/v1/popular") == 2
    assert total(samples, "request_duration_seconds_sum", route="/v1/popular") > 0
    facts = {"events": 1201, "users": 201, "backlog_users": 1, "refit_failures": 1}
    assert {name: total(samples, name, site=fitted.name) for name in facts} == facts
    assert {s.labels["site"] for s in samples if "site" in s.labels} == {fitted.name}


def test_the_alert_rules_use_metrics_that_exist(fitted, new_site, monkeypatch, tmp_path):
    monkeypatch.setenv("EIGENLINK_REDIS_DIR", str(tmp_path))
    on_a_known_disk = scrape(new_site())
    fitted.links(user="u1")
    rules, samples = (ROOT / "deploy/alerts.yml").read_text(), scrape(fitted) + on_a_known_disk
    assert set(re.findall(r"eigenlink_\w+", rules)) <= {sample.name for sample in samples}
    assert set(re.findall('route="(.*?)"', rules)) <= {s.labels.get("route") for s in samples}
    subprocess.run([tool("promtool"), "check", "metrics"], input=fitted.get("/metrics"), check=True)


@pytest.mark.parametrize(
    "command",
    [
        "check config --syntax-only deploy/prometheus.yml",
        "test rules tests/runtime/alerts_test.yml",
    ],
)
def test_promtool_passes_the_files(command):
    subprocess.run([tool("promtool"), *command.split()], cwd=ROOT, check=True)


@pytest.mark.parametrize(
    ("given", "is_kept"), [("req-1.a_B", True), ("", False), ('a "b"', False), ("x" * 129, False)]
)
def test_a_request_has_an_id(api, given, is_kept):
    answer = api.request("GET", "/v1/popular", headers={"X-Request-Id": given}, n=0)
    id = answer.headers["X-Request-Id"]
    assert id == given if is_kept else re.fullmatch("[0-9a-f]{24}", id)
    assert answer.body["request_id"] == id


def test_a_log_line_loses_keys_and_tokens():
    said = "GET /v1/popular?key=%s&token=%s&n=3 'Bearer %s' sk_default_%s"
    line = JsonFormatter().format(logging.makeLogRecord({"msg": said, "args": ("SECRET",) * 4}))
    assert "SECRET" not in line
    assert "n=3" in line


def test_counts_span_the_processes_and_outlast_them(tmp_path):
    with Served(tmp_path, {"EIGENLINK_PROCESSES": "2"}) as service:
        api, ids = service.api, set()
        wait_for(lambda: len(service.find("eigenlink_service")) == 3)
        wait_for(lambda: "is listening" in service.output)
        at_first = total(scrape(api), "requests_total", route="/healthz")
        processes = service.find("eigenlink_service")[1:]
        for resting in processes:  # the other one must answer
            resting.suspend()
            ids |= {api.request("GET", "/healthz").headers["X-Request-Id"] for _ in range(5)}
            resting.resume()
        for process in processes:
            process.kill()
        wait_for(lambda: not any(map(is_alive, processes)))
        api.get("/healthz")
        assert (
            total(scrape(api), "requests_total", route="/healthz") - at_first == len(ids) + 1 == 11
        )
        assert "healthz" not in service.output

        (redis := service.find("redis-server")[0]).suspend()
        failed = api.request("GET", "/v1/status", headers={"X-Request-Id": "find-me"})
        redis.resume()
        (line,) = (json.loads(line) for line in service.output.splitlines() if "find-me" in line)
        assert (failed.status, line["message"]) == (503, failed.body["detail"])
        assert KEY not in service.output
