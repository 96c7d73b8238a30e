"""Requests made up from the OpenAPI document get no 5xx, and answers that match it."""

import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis import GenerationMode, checks

from eigenlink_service.app import ENDPOINTS
from tests.support import traffic

OPERATIONS = [(method, endpoint.path) for endpoint in ENDPOINTS for method in endpoint.methods]
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def api(new_site):
    api = new_site()
    api.record(traffic.visits() + traffic.ratings())
    api.put({"item": traffic.page("jazz", 1), "title": "Jazz", "tags": ["music"]})
    api.refit()
    return api


@pytest.fixture(scope="module")
def document(api):
    return schemathesis.openapi.from_wsgi("/openapi.json", api.app)


@pytest.mark.parametrize("mode", list(GenerationMode))
@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_answers_match_the_document(api, document, method, path, mode):
    @settings(max_examples=8)
    @given(case=document[path][method].as_strategy(generation_mode=mode))
    def check(case):
        case.call_and_validate(headers={"Authorization": f"Bearer {api.key}"}, checks=CHECKS)

    check()


def test_the_document_is_valid_and_has_every_api_route(api, document):
    document.validate()
    served = {
        (rule.rule, method.lower())
        for rule in api.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith(("/v1/", "/metrics"))
    }
    paths = api.with_key(None).get("/openapi.json")["paths"]
    assert served <= {(path, method) for path in paths for method in paths[path]}


def test_metrics_match_the_document(api, document):
    case = document["/metrics"]["GET"].Case()
    answer = case.call_and_validate(headers={"Authorization": f"Bearer {api.key}"}, checks=CHECKS)
    assert answer.status_code == 200
