"""The manual's examples work as printed, and its links and settings are complete."""

import re
from pathlib import Path

import pytest

from gridproof.settings.model import VARIABLES
from tests.support.manual import Reader, examples_of, match
from tests.support.stack import ROOT

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = sorted({*MANUAL, *ROOT.glob("*.md")})
GUIDES = [page for page in MANUAL if any(examples_of(page))]


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_the_examples_work(page, embedded):
    embedded.cold = page == MANUAL[0]  # a forked process would not notice a missing import
    with Reader(embedded) as reader:
        for example in examples_of(page):
            reader.follow(example)


def test_the_readmes_examples_are_found():
    assert {example.language for example in examples_of(MANUAL[0])} == {"console", "python"}


@pytest.mark.parametrize(
    ("output", "ids"),
    [
        ("Job 00000000000f  passed in 12 ms: 7 accepted.\nMore.", {"1d8702c3a99a": "00000000000f"}),
        ("Job 00000000000f failed in 12 ms: 7 accepted.", None),
        ("Job 00000000000f passed in 12 ms: 8 accepted.", None),
        ("Warning. Job 00000000000f passed in 12 ms: 7 accepted.", None),
    ],
)
def test_only_ids_times_and_spacing_may_differ_from_what_is_shown(output, ids):
    assert match("Job 1d8702c3a99a passed in 0.4 s: 7 accepted.\n…\n", output) == ids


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
    documented = set(
        re.findall(r"GRIDPROOF_(?!TEST_)[A-Z_]+", "".join(map(Path.read_text, MANUAL)))
    )
    assert (
        {name for name in VARIABLES if not name.endswith("_FILE")} <= documented <= set(VARIABLES)
    )
