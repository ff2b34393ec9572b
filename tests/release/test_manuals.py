"""What an earlier release's manual showed still works."""

from pathlib import Path

import pytest

from tests.support.manual import Reader, examples_of

PAGES = sorted(Path(__file__).with_name("manuals").glob("*/*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}-{page.stem}")
def test_an_earlier_manuals_examples_work(page, embedded):
    with Reader(embedded, checkout=page.parent) as reader:
        for example in examples_of(page):
            reader.follow(example)
