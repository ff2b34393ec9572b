"""Results that are stale or damaged, and their mending."""

import json
import re

from playwright.sync_api import expect

from tests.dashboard.conftest import TOKEN
from tests.support.browser import button, card, downloaded, field, link, provokes, refresh, visit
from tests.support.store import sizes_sql

COINS = "collect-all-coins"


def change_blocks(site, puzzle, change, *sizes):
    assert site.sql(f"UPDATE blocks SET {change} WHERE puzzle = '{puzzle}' AND {sizes_sql(*sizes)}")


def test_results_of_another_version_are_stale(page, site):
    site.finish(site.client.submit("click-on-all", R=29, C=2))
    change_blocks(site, "click-on-all", "solver_version = 99", (29, 2))
    page.goto("/")
    expect(card(page, "Click on all")).to_contain_text(" 1 stale, ")
    site.finish(site.client.submit("click-on-all", R=29, C=2))
    refresh(page)
    expect(card(page, "Click on all")).not_to_contain_text("stale")


@provokes("409")
def test_damage_is_found_shown_until_it_is_mended_and_then_cleared(page, window, site):
    for request in ({"R": 7, "C": (1, 3)}, {"R": 1, "C": 300}):
        site.finish(site.client.submit(COINS, **request))
    change_blocks(site, COINS, "payload = x'00'", (7, 1), (7, 2), (7, 3), (1, 300))

    page.goto("/jobs/new")
    page.locator("#task").select_option(label="Audit every puzzle’s stored results")
    field(page, "Labels").fill("round = all")
    button(page, "Start job").click()
    expect(page).to_have_url(re.compile("kind=audit"))
    audits = {job.puzzle: job.id for job in site.client.jobs(labels={"round": "all"})}
    assert audits.keys() >= {COINS, "click-on-all", "lilypads"}

    page.locator("#state").select_option(label="Needs attention")
    expect(page).to_have_url(re.compile("state=attention"))
    site.finish(audits[COINS])
    refresh(page)
    page.locator(f"#job-{audits[COINS]}").click()
    link(page, "Read the report").click()
    expect(page.locator(".damaged a")).to_have_count(4)
    assert set(page.locator(".damaged a").all_inner_texts()) == {"7×1", "7×2", "7×3", "1×300"}
    covers = json.loads(downloaded(page, "Report (JSON)"))["covers"]
    assert re.fullmatch(r"Everything stored, within 1–\d+ × 1–300", covers)

    site.finish(site.client.audit(COINS, R=1, C=1))
    # This tab stops refreshing, so that its Mend button is out of date when it is pressed.
    page.evaluate("Object.defineProperty(document, 'hidden', { value: true, configurable: true })")
    with visit(window) as other:
        other.goto(f"/#token={TOKEN}")
        coins = card(other, "Collect all coins")
        expect(coins.locator(".badge")).to_have_text("Damaged results")
        expect(coins).to_contain_text("4 results are damaged.")
        button(other, "Mend the damage").click()
        link(other, "Read the report").click()
        expect(other.locator(".verdict")).to_contain_text("4 of 4 instances verified")
        link(other, "Overview").click()
        expect(coins.locator(".badge")).to_have_text("Passed on a part")
        other.goto("/jobs?state=attention")
        expect(card(other, "History")).to_be_visible()
        expect(other.locator(f"#job-{audits[COINS]}")).to_be_hidden()

    button(page, "Mend the damage").click()
    expect(page.locator("#toast")).to_contain_text("damaged")
    page.evaluate("delete document.hidden")
    refresh(page)
    expect(page.get_by_text("Mended since")).to_be_visible()
    assert site.http.get(f"/v1/puzzles/{COINS}/answer?R=1&C=300").is_success
