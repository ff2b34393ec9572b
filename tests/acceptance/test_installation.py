"""Install into new environments outside the checkout. This needs a package index."""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.support.manual import Reader, examples_of
from tests.support.programs import need, unavailable
from tests.support.stack import ROOT

PACKAGES = ("gridproof", "db", "workers", "services")
STRANGER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def uv(*words):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], check=True)


def tracked_files():
    if not (ROOT / ".git").exists():
        unavailable("This test needs a git checkout.")
    listing = [need("git"), "ls-files", *PACKAGES]
    return set(subprocess.check_output(listing, cwd=ROOT, text=True).split())


def python_for_anyone():
    """Ours may lie in root's home, where another user cannot run it."""
    for python in (os.path.realpath(sys.executable), "/usr/bin/python3"):
        probe = [python, "-c", "import sys, sqlite3; assert sys.version_info >= (3, 11)"]
        try:
            subprocess.run(probe, check=True, cwd="/", capture_output=True, **STRANGER)
        except (OSError, subprocess.CalledProcessError):
            continue
        return python
    return unavailable("No Python 3.11 that any user can run. Install it: apt-get install python3")


@pytest.fixture
def place():
    """Unlike tmp_path, other users can reach it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def test_a_wheel_works_read_only_for_another_user_among_their_own_modules(place):
    uv("build", "--wheel", "--out-dir", place, ROOT)
    (wheel,) = place.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert tracked_files() - set(archive.namelist()) == set()
        assert "gridproof/py.typed" in archive.namelist()

    venv, work = place / "venv", place / "work"
    uv("venv", "--python", python_for_anyone(), venv)
    pins = ["--constraint", ROOT / "requirements.txt"]
    uv("pip", "install", "--python", venv, "--link-mode", "copy", *pins, wheel)
    subprocess.run(["chmod", "-R", "a+rX,a-w", venv], check=True)

    (work / "services").mkdir(parents=True)
    for own in ("celeryconfig.py", "db.py", "workers.py", "services/__init__.py"):
        (work / own).write_text("raise SystemExit('the user’s own module was imported')")
    work.chmod(0o777)
    home = work / "mes données ?#% à moi"
    env = {"HOME": str(venv), "GRIDPROOF_HOME": str(home), "PATH": "/usr/bin:/bin"}
    env["PYTHONPYCACHEPREFIX"] = str(work / "compiled")  # or each process compiles each module
    command = [venv / "bin/gridproof", "precompute", "--rows", "1-4", "--cols", "3", "--json"]
    done = subprocess.run(command, cwd=work, env=env, capture_output=True, text=True, **STRANGER)

    assert done.returncode == 0, done.stderr
    assert [report["verdict"] for report in json.loads(done.stdout)] == ["passed"] * 3
    assert "Compiling" in done.stderr
    assert {"gridproof.db", "broker", "kernels"} <= {path.name for path in home.iterdir()}
    log = (home / "gridproof.log").read_text()
    assert log.count("Compiling the kernels") == 3  # once for each puzzle, whatever the workers


def test_pip_installs_from_git(place):
    expected = tracked_files()
    venv = place / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--requirement", ROOT / "requirements.txt")
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--quiet"]
    subprocess.run([*pip, f"git+{ROOT.as_uri()}"], check=True)

    (site,) = venv.glob("lib/python*/site-packages")
    assert [name for name in expected if not (site / name).exists()] == []
    check = [venv / "bin/gridproof", "check", "click-on-all", "2", "2"]
    assert subprocess.check_output(check, input=b"{ }", cwd=place).startswith(b"ok")


RESOLUTIONS = {
    "pinned": ["--constraint", ROOT / "requirements.txt"],
    "newest": ["--upgrade"],
    "oldest": ["--resolution", "lowest-direct"],
}


@pytest.mark.release
@pytest.mark.timeout(900)
@pytest.mark.parametrize("versions", RESOLUTIONS)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_precomputes_answers_and_monitors(source, versions, embedded, place):
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", place, ROOT)
    package = next(place.glob("*.whl"), f"git+{ROOT.as_uri()}")
    # Only what is named here counts as direct, and so gets its lower bound.
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    uv("venv", "--python", sys.executable, place / "venv")
    uv("pip", "install", "--python", place / "venv", *RESOLUTIONS[versions], package, *dependencies)

    with Reader(embedded, path=f"{place}/venv/bin:/usr/bin:/bin") as reader:
        for example in examples_of(ROOT / "tests/release/manuals/1.1.0/service.md"):
            reader.follow(example)
        assert "collect-all-coins" in embedded.http.get("/metrics").text
        links = re.findall(r'(?:src|href)="(/[^"]*)"', embedded.http.get("/").text)
        assert {embedded.http.get(link).status_code for link in links} == {200}
