"""A browser for the modules that define a `site`."""

import pytest

from tests.support.browser import chromium, visit


@pytest.fixture(scope="module")
def window(site):
    with chromium(site.url) as window:
        yield window


@pytest.fixture
def page(window):
    with visit(window) as page:
        yield page
