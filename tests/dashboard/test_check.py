"""Paste an answer, and have it checked."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, card, colour_at, field, fill, link, provokes

MARKUP = "<img src=x>"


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

    expect(page.locator("main")).to_contain_text("This answer is too long for a link.")
    page.reload()
    expect(page.locator("main .notice")).to_contain_text("This link leaves out the answer")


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


def test_a_verdict_goes_when_its_answer_is_edited(page):
    page.goto("/check?puzzle=collect-all-coins&R=1&C=2&answer=0+1")
    expect(page.locator("main .notice")).to_contain_text("Accepted")
    field(page, "Answer").press_sequentially("0")
    expect(page.locator("main .notice")).to_have_count(0)
    expect(page.locator(".stage")).to_have_count(0)


def test_back_and_the_top_bar_keep_an_edited_answer_with_its_puzzle(page):
    page.goto("/check?puzzle=lilypads&R=1&C=2&answer=0+0+0+1")
    expect(page.locator("main .notice")).to_contain_text("Accepted")
    fill(page, {"Answer": "0 1 0 0", "Start column": 1})

    for come_back in (page.go_back, link(page, "Check").click):
        link(page, "Jobs").click()
        expect(card(page, "History")).to_be_visible()
        come_back()
        expect(field(page, "Answer")).to_have_value("0 1 0 0")
        expect(field(page, "Start column")).to_have_value("1")

    link(page, "Click on all").click()
    expect(field(page, "Answer")).to_have_value("")


@provokes("422")
def test_a_refusal_is_shown_at_its_field_in_the_forms_words_until_it_is_corrected(page):
    page.goto("/check?puzzle=lilypads&R=2&C=2&r0=5")
    button(page, "Check").click()
    expect(page.locator("form")).to_contain_text("Start row must be from 0 to 1")
    expect(field(page, "Start row")).to_be_focused()
    field(page, "Start row").fill("one")
    expect(page.locator("form .notice")).to_have_count(0)
    button(page, "Check").click()
    expect(page.locator("form")).to_contain_text("Start row must be a whole number")

    page.goto("/answers?puzzle=lilypads&R=2&C=2&r0=5")
    expect(card(page, "Instance")).to_be_visible()
    expect(page.get_by_text(re.compile("^Start row must be from 0 to 1"))).to_be_visible()
    for query, reason in {
        "R=0": "strides does not allow R=0",
        "R=one": "R must be a whole",
    }.items():
        page.goto(f"/answers?puzzle=strides&{query}")
        expect(page.locator("main .notice")).to_contain_text(reason)
        expect(card(page, "Instance")).to_be_visible()
    page.goto("/answers?puzzle=nonesuch")
    expect(page.locator("main")).to_contain_text("There is no puzzle named nonesuch.")
