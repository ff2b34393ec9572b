"""Run `gridproof judge` in this process."""

import io
import json
import zipfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from gridproof.errors import InvalidInput
from gridproof.judge.workspace import require_sandbox
from services.cli.app import app
from tests.support.programs import unavailable

SOLUTIONS = Path(__file__).parents[1] / "solutions"
_LIGHT_AUDIT = {
    "plan.SPREAD": 1,
    "solutions.SPREAD": 1,
    "solutions._REPEATS": 1,
    "languages.cpp.Cpp.cheap_processes": 0,
}


@cache
def has_sandbox():
    try:
        require_sandbox()
    except InvalidInput:
        return False
    return True


def need_sandbox():
    if not has_sandbox():
        unavailable("The sandbox does not work. Install it with: apt-get install bubblewrap")


def sandbox_flags():
    """With these, sources run in the sandbox if this machine has one, and otherwise without."""
    return () if has_sandbox() else ("--no-sandbox",)


def run(*arguments, audit=False):
    """Without the full `audit`, a driver takes all but the last case, even of a small range."""
    words = arguments if "--queue" in arguments else (*sandbox_flags(), *arguments)
    with ExitStack() as patches:
        for name, value in {} if audit else _LIGHT_AUDIT.items():
            patches.enter_context(patch(f"gridproof.judge.{name}", value))
        return CliRunner().invoke(app, ["judge", *map(str, words)], catch_exceptions=False)


def judge(*arguments, audit=False):
    result = run("--json", *arguments, audit=audit)
    report = json.loads(result.stdout)
    assert result.exit_code == (0 if report["verdict"] == "passed" else 1)
    return report


def summary(failure):
    where = ",".join(map(str, (failure["params"] or {}).values()))
    return f"{failure['code']} at {where}" if where else failure["code"]


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def use_puzzles(monkeypatch):
    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", str(SOLUTIONS / "puzzles"))


def coins(folder, body, name="coins.py"):
    """Write a Python class for the coins, whose method has this body."""
    source = folder / name
    source.parent.mkdir(parents=True, exist_ok=True)
    indented = body.replace("\n", "\n        ")
    source.write_text(f"class CollectAllCoins:\n    def collect(self, R, C):\n        {indented}\n")
    return source
