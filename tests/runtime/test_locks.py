import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.runtime.compose import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize(
    ("lock", "declared"),
    [("runtime", PROJECT["dependencies"]), ("dev", PROJECT["optional-dependencies"]["dev"])],
)
def test_the_locks_are_up_to_date_and_name_no_registry(lock, declared):
    text = (ROOT / f"requirements/{lock}.txt").read_text()
    for wanted in map(Requirement, declared):
        versions = re.findall(rf"^{canonicalize_name(wanted.name)}==(\S+)", text, re.MULTILINE)
        assert list(wanted.specifier.filter(versions)), f"{wanted} is not locked: run `make lock`"
    assert "://" not in text
