"""Programs that only some tests need."""

import os
import shutil

import pytest

from tests.support.processes import environment


def tool(name):
    """The program's path. Without it the test is skipped, except in CI, which installs them all."""
    path = shutil.which(name, path=environment()["PATH"])
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no {name} on PATH")
    return path
