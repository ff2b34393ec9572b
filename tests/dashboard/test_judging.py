"""Judge solutions."""

import io
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    card,
    click_cell,
    colour_at,
    field,
    fill,
    link,
    provokes,
    refresh,
    upload,
)
from tests.support.judging import SOLUTIONS, zipped
from tests.support.programs import need
from tests.support.waiting import eventually

MARKUP = "<img src=x>"

# Reading order is right for a single row or column only.
IN_READING_ORDER = f"""\
class CollectAllCoins:  # {MARKUP}
    def collect(self, R, C):
        return list(range(R * C))
"""


@pytest.fixture(autouse=True)
def sandbox():
    need("bwrap")


def judge(site, source, **options):
    file = io.BytesIO(source.encode())
    return site.client.judge("collect-all-coins", file, filename="coins.py", **options).id


@pytest.mark.parametrize(
    ("keep_going", "colours"),
    [(True, ["green", "red", "red", "green"]), (False, ["green", "red", "blank", "blank"])],
)
def test_a_judging_shows_failing_sizes_the_smallest_failure_and_the_source(
    page, keep_going, colours
):
    page.goto("/judge")
    upload(page, "coins.py", IN_READING_ORDER)
    fill(page, {"Rows to": 3, "Columns to": 9})
    page.get_by_label("Keep going").set_checked(keep_going)
    button(page, "Judge the solution").click()

    expect(card(page, "The job")).to_contain_text("Finished")
    expect(page.locator(".verdict")).to_contain_text("The smallest failing case is 2×2.")
    expect(page.locator(".caption")).to_contain_text("Move 3: (1, 1) is illegal")
    expect(card(page, "Input")).to_contain_text("2 2")
    expect(card(page, "Source").locator("pre").last).to_have_text(IN_READING_ORDER)
    board, sizes = page.locator("#judged"), [(1, 3), (2, 2), (3, 3), (1, 9)]
    assert [colour_at(board, *size, ["green", "red", "blank"]) for size in sizes] == colours
    click_cell(board, 2, 2)
    expect(page).to_have_title("Collect all coins · 2×2 · gridproof")


def test_a_source_that_does_not_build_shows_why(page):
    page.goto("/judge")
    for needed in ("CollectAllCoins", "collect(int R, int C)", "Up to 1 MiB"):
        expect(card(page, "The file")).to_contain_text(needed)
    upload(page, "coins.py", f"class CollectAllCoins: {MARKUP}")
    button(page, "Judge the solution").click()
    expect(page.locator(".verdict")).to_contain_text("failed before its first case")
    expect(card(page, "Output")).to_contain_text(MARKUP)
    page.goto(page.url.replace("/report", "/failures/0"))
    expect(page).to_have_title("Collect all coins · gridproof")


def test_a_pass_on_a_sample_says_so_everywhere_and_the_next_upload_starts_afresh(page):
    page.goto("/judge")
    upload(page, "row.py", IN_READING_ORDER)
    fill(page, {"Rows to": 1, "Columns to": 400, "Labels": "student=first"})
    page.get_by_label("Judge only the edge cases").check()
    button(page, "Judge the solution").click()
    expect(page.locator(".verdict strong")).to_have_text("Passed on a sample")
    expect(page.locator(".page-header .badge")).to_have_text("Passed on a sample")
    link(page, "Progress").click()
    expect(page.locator("main .notice strong")).to_have_text("Passed on a sample")

    link(page, "Judge").click()
    latest = card(page, "Recent judgings").locator("tbody tr").first
    expect(latest).to_contain_text("Passed on a sample")
    expect(page.get_by_label("Judge only the edge cases")).not_to_be_checked()
    for label, value in {"Source file": "", "Labels": "", "Rows to": "30"}.items():
        expect(field(page, label)).to_have_value(value)


def test_every_red_size_has_its_failure_and_a_refresh_keeps_the_readers_place(page, site):
    source = IN_READING_ORDER + "# more\n" * 200
    page.goto("/judge")
    expect(card(page, "Recent judgings")).to_be_visible()
    job = judge(site, source, R=(2, 6), C=(2, 6), keep_going=True)
    site.finish(job)
    refresh(page)
    expect(card(page, "Recent judgings").locator(f"#job-{job}")).to_be_visible()

    page.goto(f"/jobs/{job}/report")
    button(page, "To the start").click()
    page.locator(".source").evaluate("source => source.scrollTop = 500")
    with page.expect_response("**/source"):
        button(page, "Dismiss").click()
    expect(button(page, "Dismiss")).to_have_count(0)
    expect(page.locator(".caption")).to_contain_text("Before the first move")
    assert page.locator(".source").evaluate("source => source.scrollTop") == 500

    click_cell(page.locator("#judged"), 6, 5)
    expect(page).to_have_title("Collect all coins · 6×5 · gridproof")
    expect(card(page, "Input")).to_contain_text("6 5")
    expect(page.locator("main .notice")).to_contain_text("Rejected: not heads")


@provokes("422")
def test_an_archive_that_could_start_in_two_files_is_asked_about(page):
    page.goto("/judge?puzzle=collect-all-coins")
    expect(card(page, "Input and output")).to_contain_text("One line: R C")
    upload(page, "hw.zip", zipped({"hw/brute.py": "print(0)\n#\n#", "hw/fast.py": "#\nprint(1)"}))
    field(page, "Labels").press("Enter")

    question = "could start in any of brute.py, fast.py. Choose one with “Main file”."
    expect(page.locator("form .notice")).to_contain_text(question)
    page.keyboard.type("fast.py")
    page.keyboard.press("Enter")

    expect(card(page, "Coverage and timings")).to_contain_text("fast.py")
    numbers = page.locator(".source [aria-hidden]")
    expect(numbers).to_have_text(["1 2", "1 2 3"])


def test_a_contests_format_is_shown_with_an_example(page, site):
    plugin = Path(shutil.copy(SOLUTIONS / "puzzles/double.py", site.folder / "plugins"))
    try:
        eventually(lambda: site.http.get("/v1/puzzles/double").is_success)
        page.goto("/judge?puzzle=double")

        formats = card(page, "Input and output")
        expect(formats).to_contain_text("at most 100, then a line for each: N")
        expect(formats.locator("pre")).to_have_text(["1 1", "2"])
        expect(field(page, "Seconds for a whole input")).to_be_visible()
    finally:
        plugin.unlink()
        eventually(lambda: site.http.get("/v1/puzzles/double").is_error)


@provokes("422")
def test_a_refused_option_is_called_by_its_label(page):
    page.goto("/judge")
    upload(page, "coins.py", IN_READING_ORDER)
    fill(page, {"Seconds for a case": 1000})
    button(page, "Judge the solution").click()
    expect(page.locator("form .notice")).to_contain_text(re.compile("^Seconds for a case must"))
    expect(field(page, "Seconds for a case")).to_be_focused()
