"""The clients' types are the document's, and the document gives working types to anyone."""

import json
import re
import shutil
import sys

import pytest

from eigenlink_service.app import ENDPOINTS
from eigenlink_service.http import openapi
from tests.clients.support import ROOT, check

GENERATED = (
    *(f"python/eigenlink_client/{name}.py" for name in ("answers", "inputs", "_sync")),
    "typescript/src/schema.ts",
)
USAGE = """
import { Client } from "eigenlink";
import type { components } from "./api.js";
type Schemas = components["schemas"];

const event: Schemas["Event"] = { user: "u", item: "a" };
const query: Schemas["RecommendationsQuery"] = { user: "u" };
const change: Schemas["Settings"] = { min_visitors: 1 };
const placement: Schemas["Placement"] = { name: "home", pins: [{ item: "a" }] };
const always = (all: Schemas["ShownSettings"], fit: Schemas["Fit"]) => all.min_visitors + fit.users;

const client = new Client("https://example.org", "key");
await client.record([event, { user: 1, item: "a", time: new Date() }]);
const first: string = (await client.recommendations(query)).items[0].item;
// @ts-expect-error
await client.record({ user: "u" });
// @ts-expect-error
await client.popular({ by: "mood" });
"""


def test_the_generated_files_are_current(clone, tmp_path):
    copy = shutil.copytree(clone.parent, tmp_path / "copy", symlinks=True) / "clients"
    for name in GENERATED:
        (copy / name).unlink()
    check(sys.executable, copy / "generate.py", cwd=copy)
    stale = [n for n in GENERATED if (copy / n).read_text() != (ROOT / "clients" / n).read_text()]
    assert not stale, "run `make clients`"


def test_each_client_calls_every_route():
    # A list that is asked for with the secret key needs no impression.
    wanted = [e for e in ENDPOINTS if e.path != "/v1/impressions"]
    for file in "python/eigenlink_client/_async.py", "typescript/src/client.ts":
        source = (ROOT / "clients" / file).read_text()
        calls = re.findall(r'"([A-Z]+)[",\s]+(/v1/[^"]+)"', source)
        called = {e for e in ENDPOINTS for m, path in calls if path == e.path and m in e.methods}
        assert [e.path for e in wanted if e not in called] == []


def test_openapi_typescript_on_its_defaults_and_the_package_give_working_types(clone, node_project):
    generator = clone / "node_modules/.bin/openapi-typescript"
    tsc = clone / "typescript/node_modules/.bin/tsc"
    (node_project / "api.json").write_text(json.dumps(openapi.document(ENDPOINTS)))
    (node_project / "usage.ts").write_text(USAGE)
    check(generator, "api.json", "--output", "api.ts", cwd=node_project)
    options = "--strict", "--noEmit", "--module", "nodenext"
    assert check(tsc, *options, "usage.ts", cwd=node_project) == ""


def test_no_property_of_the_document_has_a_default():
    schemas = openapi.document(ENDPOINTS)["components"]["schemas"]
    assert not [f for s in schemas.values() for f in s["properties"].values() if "default" in f]
    assert "Default: `10`." in schemas["SearchQuery"]["properties"]["n"]["description"]


@pytest.mark.parametrize("folder", ["clients", "clients/typescript", "tests/browser/apps"])
def test_the_npm_locks_name_no_registry(folder):
    packages = json.loads((ROOT / folder / "package-lock.json").read_text())["packages"]
    assert "dependencies" not in packages[""]
    assert [name for name, package in packages.items() if "resolved" in package] == []
