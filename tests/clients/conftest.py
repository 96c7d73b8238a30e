import json
import shutil

import pytest

from tests.clients.support import ROOT, Front, check
from tests.support.tools import tool


@pytest.fixture
def front(api):
    with Front(api) as server:
        yield server


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """The clients' folder as a fresh clone has it, after `npm ci`."""
    folder = tmp_path_factory.mktemp("clone")
    built = shutil.ignore_patterns("__pycache__", "node_modules", "dist", "*.tgz")
    shutil.copytree(ROOT / "clients", folder / "clients", ignore=built)
    shutil.copy(ROOT / "pyproject.toml", folder)
    options = "--ignore-scripts", "--no-audit", "--prefer-offline"
    for package in "clients", "clients/typescript":
        check(tool("npm"), "ci", *options, cwd=folder / package)
    return folder / "clients"


@pytest.fixture(scope="session")
def node_project(clone, tmp_path_factory):
    """Somebody's project, with the packed client installed."""
    folder = tmp_path_factory.mktemp("project")
    check(tool("npm"), "pack", "--pack-destination", folder, cwd=clone / "typescript")
    (folder / "package.json").write_text(json.dumps({"type": "module"}))
    check(tool("npm"), "install", "--offline", "--no-audit", *folder.glob("*.tgz"), cwd=folder)
    return folder
