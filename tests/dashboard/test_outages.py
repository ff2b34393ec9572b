"""A server of its own, with no token and no workers, behind nginx and under a sub-path."""

import re
import signal

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import button, card, confirming, figure, link, refresh, rows, visit
from tests.support.nginx import Nginx
from tests.support.servers import Redis
from tests.support.stack import Stack
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    with (
        Redis() as redis,
        Stack(tmp_path_factory.mktemp("bare"), broker_url=redis.url) as stack,
        Nginx(stack.url) as proxy,
    ):
        stack.redis, stack.root = redis, proxy.url
        stack.settings["public_url"] = proxy.url
        stack.api = stack.start_api()
        yield stack


@pytest.fixture
def page(window):
    with visit(window, tolerate="502") as page:
        yield page


def test_a_frozen_server_makes_the_page_say_since_when_it_is_stale(page, bare):
    page.goto(f"{bare.root}/jobs")
    expect(card(page, "History")).to_be_visible()
    bare.api.popen.send_signal(signal.SIGSTOP)
    try:
        refresh(page)
        expect(page.locator("#outage")).to_contain_text(re.compile(r"Not updated since .*\d:\d\d"))
    finally:
        bare.api.popen.send_signal(signal.SIGCONT)
    expect(page.locator("#outage")).to_be_empty()


def test_no_page_leaves_the_sub_path(page, bare):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(f"{bare.root}/")
    for name in ("Answers", "Check", "Grade", "Judge", "Admin", "Jobs", "Overview"):
        link(page, name).click()
        expect(page).to_have_title(f"{name} · gridproof")
        expect(link(page, name)).to_have_attribute("aria-current", "page")
        addresses += [page.url, *page.evaluate("[...document.links].map((link) => link.href)")]

    page.goto(f"{bare.root}/check?R=1&C=2&answer=0+1")
    expect(page.locator(".caption")).to_contain_text("2 of 2 moves made")
    link(page, "API").click()
    page.get_by_text("Get Health").click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"ok"')
    link(page, "Dashboard").click()
    expect(page).to_have_title("Overview · gridproof")
    assert [url for url in addresses if not url.startswith((f"{bare.root}/", "data:"))] == []


@pytest.mark.parametrize("path", ["/", "/jobs/1/report", "/docs", "/static/main.js"])
def test_an_uptime_check_may_ask_for_the_head_of_a_page(bare, path):
    head = httpx.head(bare.root + path, trust_env=False)
    assert (head.status_code, head.content) == (200, b"")
    assert int(head.headers["content-length"]) == len(bare.http.get(path).content)


def test_the_admin_page_says_what_is_not_set_up(page, bare):
    page.goto(f"{bare.root}/admin")
    expect(card(page, "New token")).to_contain_text("This server has no token")
    expect(card(page, "Webhooks")).to_contain_text("No webhook is set up")


def test_an_idle_overview_shows_that_the_broker_is_unreachable(page, bare):
    page.goto(f"{bare.root}/")
    expect(figure(page, "Queue")).to_have_text("0 shards")
    bare.redis.stop()
    try:
        eventually(lambda: bare.http.get("/v1/workers").json()["broker_error"])
        refresh(page)
        expect(page.locator("main .notice strong")).to_have_text("The broker is unreachable")
        job = bare.client.submit("lilypads", R=2, C=2)
        page.goto(f"{bare.root}/jobs/{job.id}")
        expect(page.locator("main .notice strong")).to_have_text("The broker is unreachable")
        bare.client.cancel(job.id)
    finally:
        bare.redis.start()


def test_jobs_wait_for_workers_and_pages_outlast_a_restart(page, window, bare):
    page.goto(f"{bare.root}/")
    expect(card(page, "Lilypads")).to_contain_text("2,500 missing")
    expect(figure(page, "Workers")).to_have_text("0")
    expect(button(page, "Precompute everything")).to_be_visible()
    # The button must follow what is left to do, although its label stays the same.
    for puzzle in ("lilypads", "click-on-all"):
        job = bare.client.submit(puzzle)
        refresh(page)
        expect(page.locator(f"#job-{job.id}")).to_be_visible()
    bare.client.cancel(job.id)
    refresh(page)
    expect(page.locator("tr", has=page.locator(f"#job-{job.id}"))).to_contain_text("Cancelled")
    button(page, "Precompute the rest").click()
    expect(page.locator(".figure", has_text="Queue")).to_contain_text("3 open jobs")
    expect(page.locator("main .notice")).to_contain_text("No workers are running")

    link(page, "All jobs").click()
    for left in (2, 1, 0):
        confirming(page)
        button(page, "Cancel").first.click()
        expect(button(page, "Cancel")).to_have_count(left)
    link(page, "Solve · Click on all").first.click()
    expect(page).to_have_title("Solve · Click on all · gridproof")
    button(page, "Retry").click()
    expect(page.locator("main .notice")).to_contain_text("Waiting for a worker")

    with visit(window, tolerate="502") as lookup:
        lookup.goto(f"{bare.root}/answers?puzzle=click-on-all&R=31&C=2")
        button(lookup, "Compute it now").click()
        expect(lookup.locator("main .notice")).to_contain_text("Waiting for a worker")

        bare.api.kill()
        expect(lookup.locator("#outage")).to_contain_text("Trying again…")
        link(page, "Report").click()
        expect(page).to_have_title("This page cannot be shown · gridproof")
        bare.api = bare.start("up", "--port", bare.port, "--workers", 1)
        expect(page.locator(".verdict strong")).to_have_text("Passed")
        expect(lookup.locator(".caption")).to_contain_text("0 of 62 moves made")
        expect(lookup.locator("#outage")).to_be_empty()

    link(page, "Overview").click()
    expect(card(page, "Click on all")).to_contain_text("893 verified, 8 impossible")
    assert len(rows(card(page, "Workers"))) == 1
