"""Run `gridproof judge` in this process."""

import json
from functools import cache
from pathlib import Path

from typer.testing import CliRunner

from gridproof.errors import InvalidInput
from gridproof.judge.workspace import require_sandbox
from services.cli.app import app
from tests.support.programs import unavailable

SOLUTIONS = Path(__file__).parents[1] / "solutions"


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


def run(*arguments):
    words = arguments if "--queue" in arguments else (*sandbox_flags(), *arguments)
    return CliRunner().invoke(app, ["judge", *map(str, words)], catch_exceptions=False)


def judge(*arguments):
    result = run("--json", *arguments)
    report = json.loads(result.stdout)
    assert result.exit_code == (0 if report["verdict"] == "passed" else 1)
    return report


def summary(failure):
    where = ",".join(map(str, (failure["params"] or {}).values()))
    return f"{failure['code']} at {where}" if where else failure["code"]


def coins(folder, body, name="coins.py"):
    """Write a Python class for the coins, whose method has this body."""
    source = folder / name
    source.parent.mkdir(parents=True, exist_ok=True)
    indented = body.replace("\n", "\n        ")
    source.write_text(f"class CollectAllCoins:\n    def collect(self, R, C):\n        {indented}\n")
    return source
