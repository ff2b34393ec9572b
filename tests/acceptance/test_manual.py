"""The README's examples work as printed, and the manual's links and settings are complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gridproof.settings import VARIABLES
from tests.support.programs import need
from tests.support.stack import GRIDPROOF, ROOT

README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def test_the_readmes_examples(embedded):
    need("curl")
    embedded.start_up()
    env = embedded.env | {"PATH": f"{Path(GRIDPROOF).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(command):
        command = [word.replace("127.0.0.1:8000", f"127.0.0.1:{embedded.port}") for word in command]
        return subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True)

    examples = [example for block in blocks("console") for example in block.split("$ ")[1:]]
    assert len(examples) >= 3
    for example in examples:
        command, _, shown = example.partition("\n")
        done = run(["sh", "-c", command])
        pattern = ".*".join(map(re.escape, shown.strip().split("…")))
        assert re.fullmatch(pattern, done.stdout.strip(), re.DOTALL), (command, done)

    (program,) = blocks("python")
    done = run([sys.executable, "-c", program])
    assert done.stdout.splitlines() == re.findall(r"print\(.*  # (.*)", program), done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]+))?\)", page.read_text())
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_setting_is_documented():
    documented = set(re.findall(r"GRIDPROOF_\w+", (ROOT / "docs/operations.md").read_text()))
    assert (
        {name for name in VARIABLES if not name.endswith("_FILE")} <= documented <= set(VARIABLES)
    )
