"""Explore stored answers and proofs."""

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
    field,
    fill,
    refresh,
)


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

    expect(page).to_have_url(re.compile("R=3&C=5&moves-made=1$"))
    page.reload()
    expect(page.locator(".caption")).to_contain_text("Move 0: (0, 0)")
    page.go_back()
    expect(page).to_have_title("Overview · gridproof")


def test_the_neighbours_of_a_click_are_shaded(page, site):
    answer = site.http.get("/v1/puzzles/click-on-all/answer?R=3&C=5").json()["answer"]
    row, col = answer[:2]
    page.goto("/answers?puzzle=click-on-all&R=3&C=5&moves-made=1")
    board, cells = page.locator(".stage"), [(r, c) for r in range(3) for c in range(5)]
    among = ["blank", "blue", "amber-soft"]
    shaded = [cell for cell in cells if colour_at(board, *cell, among) == "amber-soft"]
    assert shaded == [(r, c) for r, c in cells if max(abs(r - row), abs(c - col)) == 1]
    assert json.loads(downloaded(page, "Download result"))["answer"] == answer


def test_the_frog_plays_from_a_start_chosen_by_keyboard(page, site):
    page.emulate_media(reduced_motion="no-preference")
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
    expect(page).to_have_url(re.compile("moves-made=6$"))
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
    fill(page, {"Go to move": 765432})
    page.keyboard.press("Tab")
    expect(field(page, "Go to move")).not_to_be_focused()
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

    fill(page, {"Go to move": 49})
    page.keyboard.press("Enter")
    assert colour_at(board, 0.3, 49.3, ["green-soft", "silver", "black"]) == "green-soft"
    while button(page, "Zoom out").is_enabled():
        button(page, "Zoom out").click()
    assert area_of(board) == {"top": 0, "left": 0, "rows": 1, "cols": 50}


def test_the_number_of_a_distant_row_has_room(page):
    page.goto("/answers?puzzle=collect-all-coins&R=600001&C=1&moves-made=600001")
    page.evaluate("""() => {
        const { fillText } = CanvasRenderingContext2D.prototype;
        window.leftEdges = {};
        CanvasRenderingContext2D.prototype.fillText = function (text, x, ...rest) {
            if (this.textAlign === "right") leftEdges[text] = x - this.measureText(text).width;
            fillText.call(this, text, x, ...rest);
        };
    }""")
    button(page, "Compute it now").click()
    expect(page.locator(".caption")).to_contain_text("(600000, 0)")
    assert page.evaluate("leftEdges[600000]") >= 0


def test_a_result_that_someone_else_computes_appears(page, site):
    page.goto("/answers?puzzle=click-on-all&R=9&C=8")
    expect(button(page, "Compute it now")).to_be_visible()
    site.client.answer("click-on-all", R=9, C=8)
    refresh(page)
    expect(page.locator(".caption")).to_contain_text("0 of 72 moves made")
