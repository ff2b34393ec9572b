"""Drive the dashboard in the system's Chromium, and hold it to a silent console."""

import contextlib
import os
import re
import shutil

from playwright.sync_api import expect, sync_playwright

from tests.support.programs import need

PHONE = {"width": 360, "height": 740}

# It only ends a test that would hang.
_PATIENCE_MS = 1000 * int(os.environ.get("GRIDPROOF_TEST_BROWSER_SECONDS", 60))
_OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--process-per-site",
]

_CELL_CENTRE = """(board, [r, c]) => {
    const { top, left, cols } = board.area;
    const { margin } = board;
    const side = (board.getBoundingClientRect().width - margin.left) / cols;
    return { x: margin.left + (c - left + 0.5) * side, y: margin.top + (r - top + 0.5) * side };
}"""
_COLOUR_AT = """(board, [{ x, y }, names]) => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    const pixel = (length) => Math.floor(length * devicePixelRatio);
    context.drawImage(board.firstChild, -pixel(x), -pixel(y));
    const seen = context.getImageData(0, 0, 1, 1).data;
    const distance = (name) => {
        const hex = getComputedStyle(board).getPropertyValue(`--${name}`);
        return Math.hypot(...hex.match(/\\w\\w/g).map((pair, i) => parseInt(pair, 16) - seen[i]));
    };
    return names.sort((a, b) => distance(a) - distance(b))[0];
}"""


@contextlib.contextmanager
def chromium(base_url):
    """One window for many tests to share, because a window costs far more than a tab."""
    program = shutil.which("chromium-headless-shell") or need("chromium")  # the shell is lighter
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE_FLAGS)
        window = browser.new_context(base_url=base_url)
        window.grant_permissions(["clipboard-read", "clipboard-write"])
        window.set_default_timeout(_PATIENCE_MS)
        window.new_page().goto("/healthz")  # keeps it, and the process of its tabs, between tests
        yield window


@contextlib.contextmanager
def visit(window, tolerate=None):
    """A new tab. Any complaint in its console, or request to another host, fails the test.

    Chromium logs every refused or failed request. `tolerate` matches those that a test provokes.
    """
    complaints = []

    def on_console(message):
        provoked = tolerate and re.match(f"Failed to load resource.*({tolerate})", message.text)
        if message.type in ("error", "warning") and not provoked:
            complaints.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            complaints.append(f"left this machine: {request.url}")

    with window.new_page() as page:
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: complaints.append(error.stack))
        yield page
    assert complaints == []


def provokes(failure):
    """Mark a test whose `page` will see requests fail, such as with `"422"`."""

    def mark(test):
        test.tolerate = failure
        return test

    return mark


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def field(page, label):
    return page.get_by_label(label, exact=True)


def fill(page, values):
    """Type each value. Playwright's own `fill` sends no keys, and so misses a swallowed one."""
    for label, value in values.items():
        field(page, label).clear()
        field(page, label).press_sequentially(str(value))


def upload(page, name, content):
    buffer = content.encode() if isinstance(content, str) else content
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": buffer})


def refresh(page):
    """Start the page's next round of refreshing now, as coming back to its tab does."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def confirming(page, accept=True):
    """Answer the next question. The list that is returned then holds its text."""
    asked = []

    def answer(dialog):
        asked.append(dialog.message)
        dialog.accept() if accept else dialog.dismiss()

    page.once("dialog", answer)
    return asked


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def figure(page, label):
    return page.locator(f".figure:has(dt:text-is('{label}')) .value")


def rows(table):
    """The text of each cell, row by row."""
    return [row.locator("td").all_inner_texts() for row in table.locator("tbody tr").all()]


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.path().read_text("utf-8-sig")


def area_of(board):
    """The part of its grid that a board shows: `top`, `left`, `rows` and `cols`."""
    return board.evaluate("board => board.area")


def click_cell(board, r, c):
    board.click(position=board.evaluate(_CELL_CENTRE, [r, c]))


def colour_at(board, r, c, among):
    """Which of the theme's colours `among` is nearest to the one painted at a place on the grid."""
    board.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return board.evaluate(_COLOUR_AT, [board.evaluate(_CELL_CENTRE, [r, c]), among])
