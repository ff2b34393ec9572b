"""Puzzles that are not grids: huge and negative integers, text, objectives, proofs and samples."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    PHONE,
    button,
    card,
    downloaded,
    field,
    figure,
    fill,
    fits,
    link,
    refresh,
    rows,
    upload,
)
from tests.support.programs import need

HUGE = 10**99 + 2


def test_a_huge_number_goes_in_and_comes_out_exactly_and_text_stays_text(page):
    page.add_init_script("delete JSON.rawJSON")  # Not every supported browser has it.
    page.goto("/answers?puzzle=halves")
    field(page, "N").fill(str(HUGE))
    button(page, "Show").click()
    expect(card(page, f"N={HUGE}")).to_be_visible()
    button(page, "Compute it now").click()
    text = f"<b>{HUGE // 2}</b>\n  twice"
    assert card(page, "Answer").locator("pre").text_content() == text
    result = json.loads(downloaded(page, "Download result"))
    assert (result["params"], result["answer"]) == ({"N": HUGE}, text)
    page.set_viewport_size(PHONE)
    assert fits(page)

    page.goto(f"/check?puzzle=halves&N={HUGE}")
    for answer, verdict in {text: "Accepted", "": f"That is not half of {HUGE}."}.items():
        field(page, "Answer").fill(answer)
        button(page, "Check").click()
        expect(page.locator("main .notice")).to_contain_text(verdict)
    page.reload()  # The link holds even an empty answer.
    expect(page.locator("main .notice")).to_contain_text("That is not half")
    assert fits(page)


@pytest.mark.parametrize(
    ("N", "badge", "basis", "verdict"),
    [
        (1, "Impossible", "Proved by a certificate", "Accepted"),
        (3, "Impossible", "Proved by a complete search", "Accepted"),
        (5, "Asserted, not proved", "Only asserted", "Accepted, without a proof"),
    ],
)
def test_each_kind_of_proof_is_named(page, site, N, badge, basis, verdict):
    site.client.answer("halves", N=N)
    page.goto(f"/answers?puzzle=halves&N={N}")
    expect(card(page, f"N={N}").locator(".badge")).to_have_text(badge)
    expect(card(page, "Evidence")).to_contain_text(basis)
    expect(link(card(page, "Stored instances"), f"N={N}")).to_have_attribute("aria-current", "true")

    page.goto(f"/check?puzzle=halves&N={N}")
    field(page, "Claim that no answer exists").check()
    expect(field(page, "Answer")).to_be_disabled()
    button(page, "Check").click()
    expect(page.locator("main .notice strong")).to_have_text(verdict)


def test_a_sample_never_looks_like_the_whole_range(page, site):
    page.goto("/jobs/new?puzzle=halves")
    expect(field(page, "N to")).to_have_value("10^100")
    fill(page, {"N to": "10^30", "Sample size": 200, "Seed": 7})
    button(page, "Start job").click()
    link(page, "Read the report").click()
    expect(page.locator(".verdict strong")).to_have_text("Passed on a sample")
    expect(page.locator(".verdict")).to_contain_text(re.compile(r"Only a sample.*seed 7"))
    expect(page.locator(".page-header")).to_contain_text("N=1..10³⁰, sampled")
    expect(figure(page, "Impossible")).to_have_text("2")
    expect(page.locator("main")).not_to_contain_text("--")
    expect(card(page, "The sample")).to_contain_text("Largest solvable instance")
    report = json.loads(downloaded(page, "Report (JSON)"))
    assert report["where"] == {"N": [1, 10**30]}
    expect(figure(page, "Asserted")).to_have_text(str(report["asserted"]))

    link(page, "Overview").click()
    expect(card(page, "Halves")).to_contain_text("Too many to try them all")
    expect(card(page, "Halves")).to_contain_text("Proved impossible2")
    expect(card(page, "Halves")).to_contain_text("Last samplePassed on a sample200 instances")

    # Neither this sample nor a newer one that failed may look like the end of the work.
    newer = site.finish(site.client.submit("halves", sample=3)).job
    site.sql(f"UPDATE jobs SET verdict = 'failed' WHERE id = '{newer}'")
    refresh(page)
    expect(card(page, "Halves")).to_contain_text("Last sampleFound failures3 instances")
    asked_for = []
    page.route(
        "**/v1/jobs",
        lambda route: (asked_for.append(route.request.post_data_json), route.fulfill(json={})),
    )
    button(page, "Precompute the rest").click()
    expect(page.locator("#precompute:not([aria-busy])")).to_be_visible()
    assert {"puzzle": "halves"} in asked_for


def test_a_range_that_only_a_job_can_count_is_shown_as_whole_once_one_has(page, site):
    page.goto("/answers?puzzle=thin")
    expect(page.locator("main .notice")).to_have_text("Choose an instance")
    site.finish(site.client.submit("thin"))
    site.finish(site.client.audit("thin"))
    link(page, "Overview").click()
    expect(card(page, "Thin")).to_contain_text("2 of 2")
    expect(card(page, "Thin").locator(".badge")).to_have_text("Passed")


def test_negative_bounds_are_exhausted_and_scores_are_compared(page):
    page.goto("/jobs/new?puzzle=strides")
    fill(page, {"R from": -5, "R to": 2})
    button(page, "Start job").click()
    link(page, "Read the report").click()
    expect(page.locator(".verdict strong")).to_have_text("Passed")
    expect(page.locator(".verdict")).to_contain_text("All 21 instances")

    page.goto("/answers?puzzle=strides&R=-5&C=2")
    expect(card(page, "R=-5, C=2")).to_contain_text("Score 3, where lower is better.")
    expect(card(page, "Answer")).to_contain_text("{-2, -2, -1 }")
    page.goto("/check?puzzle=strides&R=-2&C=2&answer=-1+-1")
    expect(page.locator("main .notice")).to_contain_text("Rejected: not optimal")
    expect(page.locator("main")).not_to_contain_text(re.compile("grid|Rows|×"))


def test_answers_are_graded_against_a_required_range(page):
    page.goto("/grade?puzzle=strides")
    upload(page, "walks.csv", "name,R,C,answer\nfirst,-2,2,-1 -1\n")
    page.get_by_label("Require an answer").check()
    fill(page, {"R from": -2, "R to": -1, "C from": 2, "C to": 2})
    button(page, "Grade the file").click()
    expect(page.locator(".verdict")).to_contain_text("as low as the puzzle’s own")
    assert rows(card(page, "Missing rows")) == [["first", "R=-1, C=2"]]
    link(page, "R=-2, C=2").click()
    expect(page.locator("main .notice")).to_contain_text("Rejected: not optimal")


def test_a_solution_that_rounds_is_shown_its_failing_number(page):
    need("bwrap")
    source = """N = int(input())
print("IMPOSSIBLE" if N % 2 else f"<b>{int(N / 2)}</b> twice")
"""
    page.goto("/judge?puzzle=halves")
    upload(page, "rounds.py", source)
    fill(page, {"N from": 2**54, "Sample size": 20})
    button(page, "Judge the solution").click()
    expect(page.locator(".verdict")).to_contain_text(f"that was found is N={2**54 + 2}.")
    expect(card(page, "Its answer")).to_contain_text(f"<b>{2**53}</b> twice")
