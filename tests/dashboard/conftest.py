"""One server and one browser for all the tests of this folder, since starting them costs most.

The tests share a store, so each looks only at the jobs and the sizes that it made itself.
"""

import shutil
from pathlib import Path

import pytest

from tests.support.browser import chromium, visit
from tests.support.receiver import Receiver
from tests.support.stack import Stack

TOKEN, READ_TOKEN = "full-access", "only-looking"


@pytest.fixture(scope="package")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="package")
def site(tmp_path_factory, receiver):
    folder = tmp_path_factory.mktemp("dashboard")
    plugins = shutil.copytree(Path(__file__).with_name("plugins"), folder / "plugins")
    settings = {
        "token": TOKEN,
        "read_token": READ_TOKEN,
        "puzzle_path": str(plugins),
        "plugin_seconds": 120,
        "webhook_url": receiver.url,
        "webhook_secret": "whsec_" + "a" * 32,
    }
    with Stack(folder, **settings) as stack:
        stack.install_plugin("broken", "import nonesuch")
        stack.start_up(1, *["--judge"] * bool(shutil.which("bwrap")))
        for puzzle in ("collect-all-coins", "click-on-all", "lilypads"):
            stack.finish(stack.client.submit(puzzle, R=(1, 5), C=(1, 7)))
        yield stack


@pytest.fixture(scope="package")
def window(site):
    with chromium(site.url) as window:
        yield window


@pytest.fixture
def page(request, window):
    """A new tab, in which an admin is signed in."""
    with visit(window, getattr(request.function, "tolerate", None)) as page:
        page.emulate_media(reduced_motion="reduce")
        page.add_init_script(f"sessionStorage.setItem('token', '{TOKEN}')")
        yield page


@pytest.fixture
def paused(site):
    """Jobs stay as they were made. Those that are left open are cancelled afterwards."""
    site.http.post("/v1/queue/pause").raise_for_status()
    yield
    for job in list(site.client.jobs(state="queued")):
        site.client.cancel(job.id)
    site.http.post("/v1/queue/resume").raise_for_status()
