"""Plug-ins with other parameters and other pictures, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, card, colour_at, link
from tests.support.stack import Stack

PLUGIN = """
    from gridproof import Impossible, Puzzle, Verdict

    def solve(N, K):
        if N == 3:
            return Impossible({"N": 3}, "Three is unlucky.")
        return [K if cell == 1 else 0 for cell in range(N * N)]

    def validate(answer, N, K):
        for step, value in enumerate(answer):
            if value != (K if step == 1 else 0):
                return Verdict.reject("wrong_value", f"{value} does not belong there.", step)
        return Verdict.accept()

    PUZZLE = Puzzle(
        id="ID",
        rules="Write `K` in the second cell, and 0 in the others.",
        rows=range(2, 11),
        cols=range(2, 11),
        parameters=("N", "K"),
        ranges=lambda N: {"K": range(N, 3 * N, 2)},
        picture="PICTURE",
        solve=solve,
        validate=validate,
        check_certificate=lambda certificate, N, K: N == 3,
    )
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("plugins")) as stack:
        for name, picture in {"second-cell": "values", "unseen": "none"}.items():
            stack.install_plugin(name, PLUGIN.replace("ID", name).replace("PICTURE", picture))
        stack.start_up()
        yield stack


def test_n_and_k_are_chosen_in_the_forms_and_on_the_map(page):
    page.goto("/jobs")
    page.locator("#target").select_option("second-cell")
    expect(page.get_by_label("Columns to")).to_have_count(0)
    page.get_by_label("N to").fill("4")
    button(page, "Start job").click()
    expect(page.get_by_text("Finished. Verdict: passed")).to_be_visible()
    expect(page.locator(".figure").first).to_contain_text("9 of 9 instances")

    link(page, "Overview").click()
    expect(card(page, "Second cell")).to_contain_text("2 verified, 1 impossible, 6 missing")
    for _ in range(3):
        page.locator("#map-second-cell").press("ArrowRight")
    expect(page.get_by_text("4×4: verified, 4 of 4 instances")).to_be_visible()
    page.keyboard.press("Enter")
    expect(card(page, "4×4 with K=4")).to_contain_text("16 values for 16 cells")
    expect(card(page, "K").get_by_role("link")).to_have_text(["4", "6", "8", "10"])
    link(page, "8").click()
    expect(page).to_have_url(re.compile("N=4&K=8$"))
    expect(card(page, "Answer")).to_contain_text("{0, 8, 0, ")

    page.get_by_label("N", exact=True).fill("3")
    page.get_by_role("spinbutton", name="K").fill("5")
    button(page, "Show").click()
    expect(page.locator(".argument")).to_have_text("Three is unlucky.")


def test_a_value_for_each_cell_is_drawn_with_the_one_at_fault(page):
    page.goto("/check?puzzle=second-cell&N=2&K=4&answer=0+4+7+0")
    expect(page.locator(".caption")).to_contain_text("The value at (1, 0) is at fault")
    expect(button(page, "Play")).to_have_count(0)
    board = page.locator(".stage")
    edges = [colour_at(board, r + 0.44, c, ["red", "blue"]) for r in (0, 1) for c in (0, 1)]
    assert edges == ["blue", "blue", "red", "blue"]


def test_an_answer_that_cannot_be_drawn_is_shown_as_text(page):
    page.goto("/answers?puzzle=unseen&N=2")
    button(page, "Compute it now").click()
    expect(card(page, "2×2 with K=2")).to_contain_text("no picture")
    expect(card(page, "Answer")).to_contain_text("{0, 2, 0, 0 }")
    expect(page.locator(".stage")).to_have_count(0)


def test_a_worker_with_another_version_is_pointed_out(page, site):
    newer = PLUGIN.replace("ID", "unseen").replace('picture="PICTURE"', "solver_version=2")
    site.install_plugin("unseen", newer)
    workers = site.start_workers()
    page.goto("/")
    expect(card(page, "Workers")).to_contain_text(
        "Unseen: solver 2, validator 1. The API has 1 and"
    )
    workers.terminate()
