"""What the pages say of a puzzle that is wrong, or has been edited, in a real browser."""

import io

import pytest
from playwright.sync_api import expect

from tests.support.browser import card
from tests.support.programs import need
from tests.support.stack import Stack
from tests.support.waiting import eventually

# Any numbers are valid, so the claim about 1×2 is false.
ANYTHING = """
from gridproof import Impossible, Puzzle, Verdict

PUZZLE = Puzzle(
    id="anything", rules="Write any numbers.", rows=range(1, 2), cols=range(1, 4), picture="none",
    solve=lambda R, C: Impossible() if C == 2 else [VALUE if C == 3 else 0],
    validate=lambda answer, R, C: Verdict.accept(),
)
"""
WITHOUT_A_RETURN = b"""#include <vector>
struct Anything {
    std::vector<int> solve(int R, int C) { if (R == 1) return {7}; }
};
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    need("bwrap")
    folder = tmp_path_factory.mktemp("faults")
    (folder / "anything.py").write_text(ANYTHING.replace("VALUE", "1"))
    with Stack(folder, puzzle_path=folder / "anything.py") as stack:
        stack.start_up(1, "--judge")
        yield stack


def test_a_checked_answer_refutes_the_puzzle(page):
    page.goto("/check?puzzle=anything&R=1&C=2&answer=7")
    expect(page.get_by_text("Accepted, and the puzzle is at fault")).to_be_visible()


def test_a_grading_names_the_instances_that_it_refuted(page, site):
    job = site.client.grade("anything", io.BytesIO(b"R,C,answer\n1,1,7\n1,2,7\n"))
    page.goto(f"/jobs/{job.id}/report")
    expect(page.get_by_text("a valid answer was seen: 1×2.")).to_be_visible()


def test_a_judging_shows_what_it_refuted_and_the_compilers_warnings(page, site):
    need("g++")
    job = site.client.judge("anything", io.BytesIO(WITHOUT_A_RETURN), filename="a.cpp")
    page.goto(f"/jobs/{job.id}/report")
    expect(page.get_by_text("a valid answer was seen: 1×2.")).to_be_visible()
    expect(card(page, "The compiler’s warnings")).to_contain_text("a.cpp:3")


def test_a_sweep_after_an_edit_lists_the_results_that_changed(page, site):
    def version():
        return site.http.get("/v1/puzzles/anything").json()["solver_version"]

    before = site.finish(site.client.submit("anything")).solver_version
    site.settings["puzzle_path"].write_text(ANYTHING.replace("VALUE", "22"))
    eventually(lambda: version() != before)

    page.goto(f"/jobs/{site.client.submit('anything', force=True).id}/report")
    expect(card(page, "Results that changed").get_by_role("link")).to_have_text(["1×3"])
