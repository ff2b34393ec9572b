"""Plug-ins with grids: other parameters, other pictures, and puzzles that are wrong."""

import io
import re

from playwright.sync_api import expect

from tests.support.browser import (
    button,
    card,
    click_cell,
    colour_at,
    link,
    refresh,
    rows,
)
from tests.support.programs import need
from tests.support.waiting import eventually

WITHOUT_A_RETURN = b"""#include <vector>
struct Anything {
    std::vector<int> solve(int R, int C) { if (R == 1) return {7}; }
};
"""


def test_a_plugin_gets_a_live_map_and_a_generic_replay(page, site):
    page.goto("/")
    expect(page.get_by_text("broken is unavailable")).to_be_visible()
    puzzle, board = card(page, "In order"), page.locator("#map-in-order")
    expect(puzzle).to_contain_text("9 missing")
    job = site.http.post("/v1/jobs", json={"puzzle": "in-order"}).json()["id"]
    refresh(page)
    expect(puzzle).to_contain_text("6 verified, 1 impossible, 1 failed, 1 unproven")
    among = ["green", "violet", "red", "blank"]
    assert [colour_at(board, *size, among) for size in [(1, 1), (1, 2), (2, 2)]] == among[:3]

    click_cell(board, 2, 3)
    button(page, "To the end").click()
    expect(page.locator(".caption")).to_contain_text("Move 5: (1, 2)")
    click_cell(board, 1, 2)
    expect(page.locator(".argument")).to_have_text("Two cells are too few.")

    page.goto(f"/jobs/{job}/report")
    expect(page.locator(".verdict")).to_contain_text("1 of 9 instances failed verification.")
    link(page, "2×2").click()
    expect(page.locator("main .notice")).to_contain_text("Cell 3 is out of turn.")
    expect(page.locator(".caption")).to_contain_text("Move 2: (1, 1) is illegal")

    page.goto("/jobs?state=attention&puzzle=in-order")
    expect(page.locator(f"#job-{job}")).to_be_visible()


def test_n_and_k_are_chosen_in_the_forms_and_on_the_map(page):
    page.goto("/jobs/new?puzzle=second-cell")
    page.get_by_label("N to").fill("4")
    expect(page.get_by_label("Columns to")).to_have_count(0)
    button(page, "Start job").click()
    expect(page.locator("main .notice strong")).to_have_text("Passed")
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
    page.get_by_role("textbox", name="K").fill("5")
    button(page, "Show").click()
    expect(page.locator(".argument")).to_have_text("Three is unlucky.")


def test_a_value_for_each_cell_is_drawn_with_the_one_at_fault(page):
    page.goto("/check?puzzle=second-cell&N=2&K=4&answer=0+4+7+0")
    expect(page.locator(".caption")).to_contain_text("The value at (1, 0) is at fault")
    expect(button(page, "Play")).to_have_count(0)
    board = page.locator(".stage")
    edges = [colour_at(board, r + 0.44, c, ["red", "blue"]) for r in (0, 1) for c in (0, 1)]
    assert edges == ["blue", "blue", "red", "blue"]


def test_an_answer_that_cannot_be_drawn_is_shown_as_text(page, site):
    site.client.answer("anything", R=1, C=1)
    page.goto("/answers?puzzle=anything&R=1&C=1")
    expect(card(page, "Answer")).to_contain_text("{0 }")
    expect(page.locator(".stage")).to_have_count(0)


def test_a_checked_answer_refutes_the_puzzle(page):
    page.goto("/check?puzzle=anything&R=1&C=2&answer=7")
    expect(page.get_by_text("Accepted, and the puzzle is at fault")).to_be_visible()


def test_a_grading_names_the_instances_that_it_refuted(page, site):
    job = site.client.grade("anything", io.BytesIO(b"R,C,answer\n1,1,7\n1,2,7\n"))
    page.goto(f"/jobs/{job.id}/report")
    expect(page.get_by_text("a valid answer was seen: 1×2.")).to_be_visible()


def test_a_judging_shows_what_it_refuted_and_the_compilers_warnings(page, site):
    need("g++")
    need("bwrap")
    job = site.client.judge("anything", io.BytesIO(WITHOUT_A_RETURN), filename="a.cpp")
    page.goto(f"/jobs/{job.id}/report")
    expect(page.get_by_text("a valid answer was seen: 1×2.")).to_be_visible()
    expect(card(page, "The compiler’s warnings")).to_contain_text("a.cpp:3")


def test_an_edit_shows_in_the_results_that_changed_and_in_a_worker_that_lacks_it(
    page, site, tmp_path, monkeypatch
):
    def version():
        return site.http.get("/v1/puzzles/anything").json()["solver_version"]

    before = site.finish(site.client.submit("anything")).solver_version
    file = site.folder / "plugins" / "anything.py"
    (tmp_path / "anything.py").write_text(file.read_text())
    file.write_text(file.read_text().replace("LAST_ANSWER = 1", "LAST_ANSWER = 22"))
    eventually(lambda: version() != before)
    page.goto(f"/jobs/{site.client.submit('anything', force=True).id}/report")
    expect(card(page, "Results that changed").get_by_role("link")).to_have_text(["1×3"])
    ((_, old, new),) = rows(card(page, "Results that changed"))
    assert (re.findall(r"\d+", old), re.findall(r"\d+", new)) == (["1"], ["22"])

    monkeypatch.setitem(site.settings, "puzzle_path", tmp_path / "anything.py")
    outdated = site.start_workers()
    try:
        eventually(lambda: sum(bool(w["versions"].get("anything")) for w in site.workers()) > 1)
        link(page, "Overview").click()
        expect(card(page, "Workers")).to_contain_text(f"Anything: solver {before}, validator")
    finally:
        outdated.terminate()
