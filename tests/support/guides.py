"""Running a guide's commands as they are written, but for the port."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support.processes import Running, free_port

DOCS = Path(__file__).parents[2] / "docs"

needs_shell_tools = pytest.mark.skipif(
    not all(map(shutil.which, ("curl", "openssl"))), reason="needs curl, openssl"
)


def follow(guide, folder):
    """All that the guide's commands print."""
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / guide).read_text(), re.DOTALL)
    script = "trap 'kill $(jobs -p); wait' EXIT\n" + "".join(blocks)
    with Running(["bash", "-ec", script.replace("8000", str(free_port()))], cwd=folder) as shell:
        assert shell.process.wait(120) == 0
        return shell.output


def answers_in(output, first_field):
    """The JSON objects in the output that start with this field."""
    starts = re.finditer(rf'\{{"{first_field}"', output)
    return [json.JSONDecoder().raw_decode(output, found.start())[0] for found in starts]
