import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.running.compose import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize(
    ("lock", "declared"),
    [("runtime", PROJECT["dependencies"]), ("dev", PROJECT["optional-dependencies"]["dev"])],
)
def test_the_locks_are_up_to_date_and_name_no_registry(lock, declared):
    text = (ROOT / f"requirements/{lock}.txt").read_text()
    locked = dict(re.findall(r"^(\S+)==(\S+)", text, re.MULTILINE))
    for wanted in map(Requirement, declared):
        version = locked.get(canonicalize_name(wanted.name))
        assert version, f"{wanted} is not locked: run `make lock`"
        assert version in wanted.specifier, f"{wanted} is locked at {version}: run `make lock`"
    assert "://" not in text
