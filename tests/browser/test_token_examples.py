"""The manual's examples of signing a token, run as they stand."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import environment
from tests.support.tools import tool

MANUAL = Path(__file__).parents[2] / "docs/reference/browser.md"


@pytest.mark.parametrize(
    ("language", "program", "flag", "use"),
    [
        ("python", sys.executable, "-c", "print(eigenlink_token(196))"),
        ("js", "node", "-e", "console.log(eigenlinkToken(196))"),
        ("php", "php", "-r", "echo eigenlink_token(196);"),
    ],
    ids=["python", "node", "php"],
)
def test_the_service_accepts_the_token(api, language, program, flag, use):
    program = tool(program)
    settings = api.get("/v1/settings")
    example = re.search(f"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    env = environment(SIGNING_SECRET=settings["signing_secret"])
    token = subprocess.check_output([program, flag, example + use], env=env, text=True).strip()

    api.with_key(settings["public_key"]).record([{"user": "196", "item": "/a", "token": token}])
    assert len(api.events_of("196")) == 1
