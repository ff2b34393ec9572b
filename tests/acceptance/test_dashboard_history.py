"""Page through, filter and stop jobs in a real browser, behind nginx and under a sub-path.

No worker runs, so every job stays as it was made.
"""

import re
import signal

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import button, card, chromium, figure, link
from tests.support.nginx import Nginx
from tests.support.stack import Stack

JOBS = 60


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("history")) as stack, Nginx(stack.url) as proxy:
        stack.public_url = proxy.url
        stack.settings |= {"public_url": stack.public_url, "max_open_jobs": 2 * JOBS}
        stack.api = stack.start_api()
        for C in range(1, JOBS + 1):
            labels = {"parity": "odd" if C % 2 else "<i>even</i>"}
            stack.http.post(
                "/v1/jobs", json={"puzzle": "lilypads", "R": 1, "C": C, "labels": labels}
            )
        yield stack


@pytest.fixture(scope="module")
def window(site):
    with chromium(f"{site.public_url}/") as window:
        yield window


def first_row(page):
    return card(page, "History").locator("tbody tr").first


def new_job(site, C):
    return site.http.post("/v1/jobs", json={"puzzle": "click-on-all", "R": 1, "C": C}).json()["id"]


def test_paging_goes_both_ways_and_keeps_the_place_and_the_form(page):
    page.goto("jobs?puzzle=lilypads")
    page.locator("#target").select_option("click-on-all")
    page.get_by_label("Rows to").fill("17")
    for name, newest in [("Next page", 35), ("Next page", 10), ("Previous page", 35)]:
        link(page, name).click()
        expect(first_row(page)).to_contain_text(f"1 × {newest} ")
        expect(first_row(page)).to_be_in_viewport()

    last = card(page, "History").locator("a.title").last
    last.click()
    expect(card(page, "Shard attempts")).to_be_visible()
    page.go_back()
    expect(last).to_be_in_viewport()

    link(page, "Previous page").click()
    expect(first_row(page)).to_contain_text("1 × 60 ")
    page.get_by_label("Filter by state").select_option("passed")
    expect(card(page, "History")).to_contain_text("No jobs match these filters.")
    expect(page.locator("#target")).to_have_value("click-on-all")
    expect(page.get_by_label("Rows to")).to_have_value("17")


def test_jobs_are_filtered_by_label_and_by_date(page):
    page.goto("jobs?puzzle=lilypads")
    link(page, "parity=<i>even</i>").first.click()
    expect(page.locator("a.label")).to_have_text(["parity=<i>even</i>"] * 25)

    page.get_by_label("With the label").fill("parity=odd")
    page.get_by_label("From", exact=True).fill("2001-01-01")
    button(page, "Filter").click()
    expect(first_row(page)).to_contain_text("1 × 59 ")
    page.get_by_label("Until").fill("2001-12-31")
    button(page, "Filter").click()
    expect(card(page, "History")).to_contain_text("No jobs match these filters.")


def test_a_double_click_on_cancel_leaves_the_job_cancelled(page, site):
    job = new_job(site, 4)
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.goto(f"jobs/{job}")
    button(page, "Cancel").click()
    button(page, "Retry").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    link(page, "Report").click()
    expect(card(page, "The job")).to_contain_text("Cancelled")
    assert posts == [f"{site.public_url}/v1/jobs/{job}/cancel"]


def test_the_time_of_a_job_leaves_out_the_time_that_it_was_stopped(page, site):
    job = new_job(site, 5)
    change = "started_at = created_at - 3600, active_seconds = 4"
    site.sql(f"UPDATE jobs SET {change} WHERE id = '{job}'")
    page.goto(f"jobs/{job}")
    expect(figure(page, "Time worked")).to_have_text("4.0 s")


def test_a_frozen_server_makes_the_page_say_since_when_it_is_stale(page, site):
    page.goto("jobs")
    expect(first_row(page)).to_be_visible()
    site.api.popen.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#outage")).to_contain_text(re.compile(r"Not updated since .*\d:\d\d"))
    finally:
        site.api.popen.send_signal(signal.SIGCONT)
    expect(page.locator("#outage")).to_be_empty()


def test_no_page_leaves_the_sub_path(page, site):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("")
    for name in ("Answers", "Check", "Grade", "Judge", "Admin", "Jobs", "Overview"):
        link(page, name).click()
        expect(page).to_have_title(f"{name} · gridproof")
        expect(link(page, name)).to_have_attribute("aria-current", "page")
        addresses += [page.url, *page.evaluate("[...document.links].map((link) => link.href)")]

    page.goto("check?R=1&C=2&answer=0+1")
    expect(page.locator(".caption")).to_contain_text("2 of 2 moves made")
    link(page, "API").click()
    page.get_by_text("Get Health").click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"ok"')
    link(page, "Dashboard").click()
    expect(page).to_have_title("Overview · gridproof")
    assert [url for url in addresses if not url.startswith((f"{site.public_url}/", "data:"))] == []


@pytest.mark.parametrize("path", ["/", "/jobs/1/report", "/docs", "/static/main.js"])
def test_an_uptime_check_may_ask_for_the_head_of_a_page(site, path):
    head = httpx.head(site.public_url + path, trust_env=False)
    assert (head.status_code, head.content) == (200, b"")
    assert int(head.headers["content-length"]) == len(site.http.get(path).content)
