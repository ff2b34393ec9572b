"""Run `gridproof judge` in this process."""

import json
from pathlib import Path

from typer.testing import CliRunner

from services.cli.app import app

SOLUTIONS = Path(__file__).parents[1] / "solutions"


def run(*arguments):
    return CliRunner().invoke(app, ["judge", *map(str, arguments)], catch_exceptions=False)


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
