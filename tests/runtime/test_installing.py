"""The product as pip installs it, away from the checkout."""

import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support import traffic
from tests.support.processes import Served
from tests.support.tools import tool

ROOT = Path(__file__).parents[2]
FOLDERS = "core", "service", "worker"


def check(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", ".gitignore":
        shutil.copy(ROOT / name, folder)
    return folder


def as_wheel(source):
    check(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    files = (path for name in FOLDERS for path in (source / name).rglob("*") if path.is_file())
    with zipfile.ZipFile(wheel) as archive:  # scripts, templates and static files too
        assert {"/".join(f.relative_to(source).parts[1:]) for f in files} <= {*archive.namelist()}
    return wheel


def as_git_url(source):
    git = tool("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"
    for arguments in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "all"]:
        check(*git, *arguments, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_it_serves_once_installed(package, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    # It borrows the dependencies. A folder named in a .pth file doesn't have its own read, so the
    # editable install of the checkout stays out of sight.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python, options = home / "bin/python", "--no-index --no-deps --no-build-isolation --no-compile"
    check(python, "-m", "pip", "install", "--ignore-installed", *options.split(), package(source))
    shutil.rmtree(source)
    assert str(home) in check(python, "-c", "import eigenlink_worker as w; print(w.__file__)")

    with Served(tmp_path / "data", program=home / "bin/eigenlink") as service:
        service.api.record(traffic.visits(users=40))
        service.api.refit()
        assert service.api.get("/v1/recommendations", user="u1")["source"] == "personal"
        for page in "/eigenlink.js", "/docs", "/dashboard":
            assert service.api.request("GET", page).status < 400
