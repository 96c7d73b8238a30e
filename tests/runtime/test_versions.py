"""Eigenlink on the lowest versions that it allows, and on the newest Python.

Each test builds a throwaway environment from the package registries, and runs other tests in it.
"""

import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.runtime.compose import ROOT
from tests.support.tools import tool

DEPENDENCIES = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
TEST_TOOLS = "pytest", "pytest-xdist", "hypothesis", "pandas", "polars"
# Between them, these use every dependency, and `eigenlink serve` with its workers.
CROSS_SECTION = (
    "tests/importers/test_tables.py",
    "tests/importers/test_websites.py",
    "tests/importers/test_containers.py",
    "tests/service/routes/test_events.py",
    "tests/service/routes/test_keys.py",
    "tests/service/routes/test_lists.py",
    "tests/service/routes/test_pages.py",
    "tests/service/routes/test_predictions.py",
    "tests/service/dashboard/test_guards.py",
    "tests/evaluation/test_study.py",
    "tests/importers/test_commands.py",
    "tests/models/test_linalg.py",
    "tests/service/test_monitoring.py",
    "tests/end_to_end/test_serving.py",
    "tests/worker/test_schedule.py",
    "tests/library/test_recommender.py",
    "tests/topologies/test_sentinel.py",
    "tests/topologies/test_urls.py",
)


def check(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-4000:]
    return done.stdout


def install(python, *packages):
    check(tool("uv"), "pip", "install", "--python", python, *packages)


def newest_python(folder):
    channel = "--override-channels", "--channel", "conda-forge"
    check(tool("micromamba"), "create", "--yes", "--prefix", folder / "newest", *channel, "python")
    return folder / "newest/bin/python"


def run_tests(python, *tests):
    outcome = check(python, "-m", "pytest", "-q", "-n", "2", "-p", "no:cacheprovider", *tests)
    print(check(python, "--version").strip(), outcome.splitlines()[-1])


def lowest_of(requirement):
    (lowest,) = (each.version for each in requirement.specifier if each.operator == ">=")
    return Version(lowest)


def test_every_dependency_has_a_lower_bound():
    assert all(lowest_of(Requirement(each)) for each in DEPENDENCIES)


@pytest.mark.trial
def test_the_lowest_versions_work(tmp_path):
    check(tool("uv"), "venv", "--python", sys.executable, tmp_path / "lowest")
    python = tmp_path / "lowest/bin/python"
    lowest = [f"{each.name}=={lowest_of(each)}" for each in map(Requirement, DEPENDENCIES)]
    install(python, "--editable", ".", *lowest, *TEST_TOOLS)
    run_tests(python, *CROSS_SECTION)


@pytest.mark.trial
def test_the_newest_python_works(tmp_path):
    python = newest_python(tmp_path)
    install(python, "--editable", ".", *TEST_TOOLS)
    run_tests(python, *CROSS_SECTION)
