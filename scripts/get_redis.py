"""Makes sure that the environment of the Python that runs this has Redis 7 or later to use."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

BIN = Path(sys.executable).parent
LINK = BIN / "redis-server"  # Eigenlink looks here first


def is_recent(program: str | Path | None) -> bool:
    if not (program and Path(program).exists()):
        return False
    said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"v=(\d+)", said)
    return bool(version and int(version[1]) >= 7)


def offers() -> Iterator[tuple[str, list[list[str]], Path]]:
    """This machine's ways to get Redis, least intrusive first: what, how, and where it lands."""
    if conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None):
        prefix = BIN.parent / "redis"
        create = [conda, "create", "--quiet", "--yes", "--prefix", str(prefix)]
        command = [*create, "--override-channels", "--channel", "conda-forge", "redis-server>=7"]
        yield f"conda-forge's redis-server into {prefix}", [command], prefix / "bin/redis-server"
    if brew := shutil.which("brew"):
        program = Path(brew).with_name("redis-server")
        yield "Homebrew's redis", [["brew", "install", "redis"]], program
    if shutil.which("apt-get"):
        # This package holds the server under another name, and starts no system service.
        apt = ["sudo"] * (os.geteuid() != 0) + ["apt-get", "-qq"]
        commands = [[*apt, "update"], [*apt, "install", "redis-tools"]]
        yield "the system's redis-tools package", commands, Path("/usr/bin/redis-check-rdb")


def succeeds(command: list[str]) -> bool:
    print(f"  {shlex.join(command)}", flush=True)
    return bool(shutil.which(command[0])) and subprocess.run(command).returncode == 0


def link(program: str | Path) -> bool:
    LINK.unlink(missing_ok=True)
    LINK.symlink_to(program)
    if not is_recent(LINK):
        LINK.unlink()
    return LINK.exists()


def main() -> str | None:
    if is_recent(LINK) or is_recent(shutil.which("redis-server")):
        return None
    if (valkey := shutil.which("valkey-server")) and link(valkey):
        return None
    for what, commands, program in offers():
        print(f"There is no Redis 7 or later on PATH. Installing {what}:", flush=True)
        if all(map(succeeds, commands)) and link(program):
            return None
    return (
        "Redis 7 or later could not be installed. Put redis-server or valkey-server on PATH, "
        "or install micromamba or Homebrew, and run this again."
    )


if __name__ == "__main__":
    sys.exit(main())
