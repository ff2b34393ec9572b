"""Explore and check answers in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    PHONE,
    area_of,
    button,
    card,
    click_cell,
    colour_at,
    downloaded,
    link,
    visit,
)
from tests.support.problems import assert_problem
from tests.support.stack import Stack

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("answers")) as stack:
        stack.start_up()
        for puzzle in ("collect-all-coins", "click-on-all", "lilypads"):
            job = stack.http.post("/v1/jobs", json={"puzzle": puzzle, "R": [1, 5], "C": [1, 7]})
            stack.finish(job.json()["id"])
        yield stack


@pytest.fixture
def page(window):
    with visit(window) as page:
        page.emulate_media(reduced_motion="reduce")
        yield page


def test_a_size_on_the_map_opens_coins_that_flip(page):
    page.goto("/")
    click_cell(page.locator("#map-collect-all-coins"), 3, 5)
    expect(card(page, "3×5")).to_contain_text("0 of 15 moves made")

    def faces():
        cells = [(0, 0), (0, 1), (1, 0), (1, 1)]
        among = ["gold", "silver", "green-soft"]
        return [colour_at(page.locator(".stage"), r, c + 0.27, among) for r, c in cells]

    assert faces() == ["gold", "silver", "silver", "silver"]
    button(page, "Step forward").click()
    assert faces() == ["green-soft", "gold", "gold", "silver"]

    expect(page).to_have_url(re.compile("R=3&C=5&moves=1$"))
    page.reload()
    expect(page.locator(".caption")).to_contain_text("Move 0: (0, 0)")
    page.go_back()
    expect(page).to_have_title("Overview · gridproof")


def test_the_neighbours_of_a_click_are_shaded(page, site):
    answer = site.http.get("/v1/puzzles/click-on-all/answer?R=3&C=5").json()["answer"]
    row, col = answer[:2]
    page.goto("/answers?puzzle=click-on-all&R=3&C=5&moves=1")
    board, cells = page.locator(".stage"), [(r, c) for r in range(3) for c in range(5)]
    among = ["blank", "blue", "amber-soft"]
    shaded = [cell for cell in cells if colour_at(board, *cell, among) == "amber-soft"]
    assert shaded == [(r, c) for r, c in cells if max(abs(r - row), abs(c - col)) == 1]
    assert json.loads(downloaded(page, "Download result"))["answer"] == answer


def test_the_frog_plays_from_a_start_chosen_by_keyboard(window, site):
    with visit(window) as page:
        page.goto("/answers?puzzle=lilypads&R=2&C=2")
        page.locator("#map-lilypads").press("ArrowRight")
        expect(page.get_by_text("2×3: verified, 6 of 6 starts")).to_be_visible()
        page.keyboard.press("Enter")
        expect(card(page, "2×3 from (0, 0)")).to_be_visible()
        for key in ("Shift+Tab", "ArrowDown", "ArrowRight", "Enter"):
            page.keyboard.press(key)
        expect(card(page, "2×3 from (1, 1)")).to_be_visible()
        expect(page.locator("#start")).to_be_focused()

        page.get_by_label("Speed").select_option("4")
        button(page, "Play").press("Enter")
        expect(page).to_have_url(re.compile("moves=6$"))
        expect(page.locator(".caption")).to_contain_text("6 of 6 moves made")
        answer = site.http.get("/v1/puzzles/lilypads/answer?R=2&C=3&r0=1&c0=1").json()["answer"]
        assert colour_at(page.locator(".stage"), *answer[-2:], ["frog", "leaf", "card"]) == "frog"


def test_an_answer_is_shown_copied_and_saved_as_text(page):
    text = "{0, 1, 2, 3, 5, 4 }"
    page.goto("/answers?puzzle=collect-all-coins&R=2&C=3")
    expect(card(page, "Answer").locator("pre")).to_have_text(text)
    assert downloaded(page, "Download") == f"{text}\n"
    button(page, "Copy").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == text


def test_copying_works_where_plain_http_withholds_the_clipboard(page):
    page.add_init_script(
        "window.pasted = navigator.clipboard.readText.bind(navigator.clipboard);"
        "delete Navigator.prototype.clipboard"
    )
    page.goto("/answers?puzzle=collect-all-coins&R=1&C=2")
    button(page, "Copy").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("pasted()") == "{0, 1 }"


def test_the_clicks_proof_shows_the_cell_that_touches_all_others(page):
    page.goto("/answers?puzzle=click-on-all&R=3&C=3")
    expect(page.locator(".argument")).to_contain_text("Cell (1, 1) touches every other cell")
    assert colour_at(page.locator(".stage"), 1, 1, ["violet", "blank", "black"]) == "violet"


def test_the_coins_proof_is_drawn_a_step_at_a_time(page):
    page.goto("/answers?puzzle=collect-all-coins&R=2&C=4")

    def links():
        places = [(0, 0.5), (1, 2.5), (0.5, 3)]
        return [
            colour_at(page.locator(".stage"), *at, ["violet", "blue", "black"]) for at in places
        ]

    assert links() == ["black", "black", "black"]
    for sentence, colours in {
        "a link is exactly one flip": ["violet", "black", "black"],
        "2 rows have 3 each: 6 links": ["violet", "violet", "black"],
        "4 more. That makes 10 flips, an even number": ["violet", "violet", "blue"],
        "each of the other 7 an odd number": ["black", "black", "black"],
    }.items():
        button(page, "Next step").click()
        expect(page.locator(".argument")).to_contain_text(sentence)
        assert links() == colours

    page.reload()
    expect(page.locator(".steps")).to_contain_text("Step 5 of 7")
    button(page, "Next step").dblclick()
    expect(page.locator(".argument")).to_contain_text("so no answer exists")
    expect(button(page, "Next step")).to_be_disabled()


def test_a_million_cells_are_computed_on_request_and_seen_through_a_window(page):
    page.goto("/answers?puzzle=click-on-all&R=1000&C=1000")
    button(page, "Compute it now").click()
    page.get_by_label("Go to move").fill("765432")
    page.keyboard.press("Enter")
    expect(page.locator(".caption")).to_contain_text("Move 765,432: ")
    expect(page.locator(".zoom")).to_contain_text("of 1,000×1,000 cells")
    expect(card(page, "Answer")).to_contain_text("The first 5,000 of 2,000,000 numbers")
    r, c = map(int, re.search(r"\((\d+), (\d+)\)", page.locator(".caption").inner_text()).groups())
    board = page.locator(".stage")
    assert colour_at(board, r + 0.25, c, ["blue", "blue-soft", "black"]) == "blue"

    page.locator(".whole-grid").click()
    assert 450 < area_of(board)["top"] < 550


def test_a_long_grid_is_legible_on_a_phone_and_can_be_moved_and_zoomed(page):
    page.set_viewport_size(PHONE)
    page.goto("/answers?puzzle=collect-all-coins&R=1&C=50")
    expect(button(page, "Show")).to_be_in_viewport()
    button(page, "Compute it now").click()
    board = page.locator(".stage")
    first = area_of(board)
    assert first["left"] == 0
    assert first["cols"] < 10

    board.hover()
    box = board.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.down()
    page.mouse.move(x - 120, y)
    page.mouse.up()
    assert area_of(board)["left"] == pytest.approx(3, abs=0.1)
    board.press("ArrowRight")
    assert area_of(board)["left"] == pytest.approx(5, abs=0.1)

    touch = page.context.new_cdp_session(page)
    for kind, reach in [("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 60)]:
        fingers = [{"x": x - reach, "y": y}, {"x": x + reach, "y": y}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert area_of(board)["cols"] == pytest.approx(first["cols"] / 2, abs=0.1)

    page.get_by_label("Go to move").fill("49")
    page.keyboard.press("Enter")
    assert colour_at(board, 0.3, 49.3, ["green-soft", "silver", "black"]) == "green-soft"
    while button(page, "Zoom out").is_enabled():
        button(page, "Zoom out").click()
    assert area_of(board) == {"top": 0, "left": 0, "rows": 1, "cols": 50}


def test_a_short_answer_is_drawn_up_to_its_first_illegal_move(page):
    page.goto("/check?puzzle=collect-all-coins&R=1&C=4&answer=0+2")
    verdict = page.locator("main .notice")
    expect(verdict).to_contain_text("Rejected: wrong length")
    expect(verdict).to_contain_text("Move 1 takes coin 2")
    expect(page.locator(".caption")).to_contain_text("Move 1: (0, 2) is illegal")


def test_an_answer_of_many_numbers_is_checked_and_drawn(page):
    page.goto("/check?puzzle=collect-all-coins&R=1&C=20010")
    answer = [*range(20_008), 20_009, 20_008]
    page.get_by_label("Answer", exact=True).fill(str(answer))
    button(page, "Check").click()
    expect(page.locator(".caption")).to_contain_text("Move 20,008: (0, 20009) is illegal")
    assert colour_at(page.locator(".stage"), 0.44, 20_009, ["red", "blank", "black"]) == "red"


def test_a_pasted_answer_outlasts_a_look_at_other_tabs(page):
    page.goto("/check")
    page.get_by_label("Answer", exact=True).fill("0 0 0 1")
    page.get_by_label("Rows").fill("1")
    link(page, "Lilypads").click()
    expect(page.get_by_label("Start row")).to_be_visible()
    link(page, "Jobs").click()
    expect(card(page, "History")).to_be_visible()
    link(page, "Check").click()
    expect(page.get_by_label("Answer", exact=True)).to_have_value("0 0 0 1")
    expect(page.get_by_label("Rows")).to_have_value("1")


def test_an_unknown_address_is_a_page_for_people_and_json_for_programs(window, site):
    with visit(window, tolerate="404") as page:
        assert page.goto("/no/such/page").status == 404
        expect(page).to_have_title("Page not found · gridproof")
        link(page, "Go to the overview").click()
        expect(page).to_have_title("Overview · gridproof")
    assert_problem(site.http.get("/no/such/page"), 404, "not_found")
    assert_problem(site.http.get("/v1/nothing", headers={"accept": "text/html"}), 404, "not_found")


def test_check_draws_the_first_illegal_move(page):
    page.goto("/check?puzzle=lilypads&R=1&C=4")

    def check(text):
        page.get_by_label("Answer", exact=True).fill(text)
        button(page, "Check").click()
        return page.locator("main .notice")

    expect(check("Returns: {0, 0, 0, 3, 0, 1, 0, 2 }")).to_contain_text("Accepted")
    expect(check("{ }")).to_contain_text("Rejected: solution exists")
    expect(check(MARKUP)).to_contain_text("'<img' is not an integer")
    expect(check("0 0 0 1 9 9 0 3")).to_contain_text("Rejected: out of range")
    expect(page.locator(".caption")).to_contain_text("Move 2: (9, 9) is outside the grid")
    expect(check("[(0, 0), (0, 1), (0, 2), (0, 3)]")).to_contain_text("Move 2 jumps right")

    page.reload()
    expect(page.locator(".caption")).to_contain_text("Move 2: (0, 2) is illegal")
    edges = [colour_at(page.locator(".stage"), 0.44, c, ["red", "water"]) for c in range(4)]
    assert edges == ["water", "water", "red", "water"]


@pytest.mark.parametrize(
    ("body", "numbers"),
    [
        ({"answer": "(0, 1) (0, 0)"}, [0, 1, 0, 0]),
        ({"answer": "2 0 1", "counted": True}, [0, 1]),
        ({"answer": [[0, 1], [0, 0]], "counted": True}, [0, 1, 0, 0]),
        ({"answer": []}, []),
        ({"answer": {}}, None),
        ({"answer": "0 one"}, None),
        ({"answer": [0, 2**53]}, None),
        ({"answer": [0, 10**200]}, None),
        ({"answer": [0] * 20_001}, None),
    ],
)
def test_the_check_route_returns_the_numbers_that_can_be_drawn(site, body, numbers):
    body = body | {"params": {"R": 1, "C": 2}}
    assert site.http.post("/v1/puzzles/click-on-all/check", json=body).json()["answer"] == numbers


def test_a_refusal_is_shown_at_its_field(window):
    with visit(window, tolerate="422") as page:
        page.goto("/check?puzzle=lilypads&R=2&C=2&r0=5")
        button(page, "Check").click()
        expect(page.locator("form")).to_contain_text("r0 must be from 0 to 1")
        expect(page.get_by_label("Start row")).to_be_focused()
        page.goto("/answers?puzzle=lilypads&R=2&C=2&r0=5")
        expect(page.locator("main .notice p")).to_have_text(re.compile("^r0 must be from 0 to 1"))
        page.goto("/answers?puzzle=nonesuch")
        expect(page.locator("main")).to_contain_text("There is no puzzle named nonesuch.")


def test_every_page_fits_a_phone_in_the_dark(page):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    policy = page.goto("/jobs?puzzle=lilypads").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy

    cards_by_link = {
        "Solve · Lilypads": "Shard attempts",
        "Report": "The job",
        "Jobs": "History",
        "Check": "Your answer",
        "Grade": "Upload",
        "Judge": "Recent judgings",
        "Admin": "Tokens",
        "Overview": "Workers",
        "Lilypads": "Start",
    }
    for name, title in cards_by_link.items():
        link(page, name).click()
        expect(card(page, title)).to_be_visible()
        assert page.locator("html").evaluate("html => html.scrollWidth") == 360, name

    click_cell(page.locator("#map-lilypads"), 3, 4)
    expect(card(page, "3×4 from (0, 0)")).to_be_in_viewport()
    corner = page.locator(".stage"), 2.4, 3.4, ["white", "black"]
    assert colour_at(*corner) == "black"
    page.emulate_media(color_scheme="light")
    assert colour_at(*corner) == "white"


def test_the_documentation_works_offline_and_leaves_the_dashboard_out(page, site):
    page.goto("/docs")
    page.get_by_text("Get Health").click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"ok"')

    paths = site.http.get("/openapi.json").json()["paths"]
    assert {path.split("/")[1] for path in paths} == {"v1", "healthz", "readyz", "metrics"}
