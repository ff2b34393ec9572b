"""Start, watch, find, stop and delete jobs."""

import io
import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    card,
    confirming,
    downloaded,
    field,
    figure,
    fill,
    link,
    provokes,
)


def first_row(page):
    return card(page, "History").locator("tbody tr").first


def new_job(site, C, **labels):
    return site.client.submit("click-on-all", R=1, C=C, labels=labels).id


def test_a_job_is_started_reported_and_audited(page, site):
    page.goto("/jobs")
    link(page, "New job").click()
    fill(page, {"Rows to": 4, "Columns to": 4})
    button(page, "Start job").click()
    expect(page.locator("main .notice strong")).to_have_text("Passed")
    expect(figure(page, "Progress")).to_have_text("100%")
    expect(figure(page, "Rate")).to_contain_text("/s")
    expect(card(page, "Shard attempts").locator("tbody")).to_contain_text("Done")

    link(page, "Read the report").click()
    for label, count in {"Expected": 16, "Solved": 12, "Impossible": 4, "Failed": 0}.items():
        expect(figure(page, label)).to_have_text(str(count))
    report = json.loads(downloaded(page, "Report (JSON)"))
    for text in (report["digest"], *report["checks"]):
        expect(page.get_by_text(text)).to_be_visible()
    job = site.http.get(f"/v1/jobs/{report['job']}").json()
    assert (report["R"], report["C"], report["state"]) == ([1, 4], [1, 4], "succeeded")
    assert report["finished_at"] == job["finished_at"]
    expect(card(page, "The job")).to_contain_text("1–4 × 1–4")

    button(page, "Audit").click()
    expect(page).to_have_title("Audit · Collect all coins · gridproof")
    expect(page.locator("main .notice strong")).to_have_text("Passed")

    link(page, "Jobs").click()
    page.locator("#kind").select_option("audit")
    expect(page).to_have_url(re.compile(r"/jobs\?kind=audit$"))
    expect(page.locator(f"#job-{report['job']}")).to_be_hidden()
    expect(first_row(page)).to_contain_text("Audit · Collect all coins")


def test_a_running_job_shows_its_pace_and_its_worker(page, site):
    site.http.post("/v1/jobs", json={"puzzle": "gated"})
    page.goto("/")
    try:
        expect(card(page, "Gated")).to_contain_text(re.compile(r"\d verified, \d+ running"))
        expect(figure(page, "Throughput")).to_contain_text("/s")
        expect(card(page, "Workers")).to_contain_text("Busy")
        link(page, "Solve · Gated").click()
        expect(figure(page, "Progress")).to_have_text(re.compile(r"^[1-9]\d?%"))
        expect(figure(page, "Time left")).to_have_text(re.compile(r"^\d"))
        share, done = re.findall(r"\d+", page.locator(".figure").first.inner_text())[:2]
        assert int(share) == 100 * int(done) // 400
    finally:
        (site.home / "gate").touch()
    expect(figure(page, "Progress")).to_have_text("100%")


def test_a_job_says_that_it_is_being_planned_and_a_long_one_suggests_a_sample(page, site, paused):
    job = site.client.submit("strides").id
    site.sql(f"UPDATE jobs SET total = 0 WHERE id = '{job}'")
    page.goto(f"/jobs/{job}/report")
    expect(page.locator(".verdict")).to_contain_text("The instances are not counted yet.")

    # No job of a test may really take an hour.
    slow = {"state": "running", "total": 9, "eta_seconds": 3600, "waiting": None}
    reply = site.http.get(f"/v1/jobs/{job}").json() | slow
    page.route(f"**/v1/jobs/{job}", lambda route: route.fulfill(json=reply))
    link(page, "Progress").click()
    expect(figure(page, "Time left")).to_have_text("1 h 0 min")
    link(page, "start a job").click()
    field(page, "Never sample").press("Space")
    with page.expect_request("**/v1/jobs") as sent:
        field(page, "Labels").press("Enter")
    assert sent.value.post_data_json["all"] is True
    expect(card(page, "Shard attempts")).to_be_visible()


def test_a_failed_job_shows_the_errors_of_its_attempts(page, site):
    job = site.http.post("/v1/jobs", json={"puzzle": "in-order", "R": 4, "C": 1}).json()["id"]
    page.goto(f"/jobs/{job}?outcome=failed")
    failure = page.locator(".notice", has_text="The job could not finish")
    expect(failure).to_contain_text("The plug-in in-order failed in solve")
    assert "ValueError" not in page.locator("main").inner_text()
    failure.locator("summary").press("Enter")
    assert "ValueError: <b>too tall</b>" in failure.inner_text()
    expect(card(page, "Shard attempts")).to_contain_text("<b>too tall</b>")
    expect(button(page, "Retry")).to_be_visible()


def test_an_audit_of_a_single_answer_covers_only_that_answer(page, site):
    result = site.http.post("/v1/puzzles/lilypads/answer?R=8&C=3&r0=1&c0=2").json()
    page.goto(f"/jobs/{result['verification']['job']}")
    expect(button(page, "Delete")).to_be_disabled()
    button(page, "Delete").press("Enter")
    expect(page.locator("#toast")).to_contain_text("the evidence for results that are stored")
    button(page, "Audit").click()
    expect(page).to_have_title("Audit · Lilypads · gridproof")
    expect(page.locator(".page-header")).to_contain_text("8×3 from (1, 2)")
    link(page, "Read the report").click()
    expect(page.locator(".verdict")).to_contain_text("1 of 1 instance verified")


def test_the_time_of_a_job_leaves_out_the_time_that_it_was_stopped(page, site, paused):
    job = new_job(site, 5)
    change = "started_at = created_at - 3600, active_seconds = 4"
    site.sql(f"UPDATE jobs SET {change} WHERE id = '{job}'")
    page.goto(f"/jobs/{job}")
    expect(figure(page, "Time worked")).to_have_text("4.0 s")


def test_the_list_is_paged_and_filtered_and_keeps_the_place(page, site, paused):
    for C in range(1, 52):
        site.client.cancel(new_job(site, C, list="long", parity="odd" if C % 2 else "<i>a, b</i>"))
    page.goto("/jobs?labels=list=long")
    for name, newest in [("Next page", 26), ("Next page", 1), ("Previous page", 26)]:
        link(page, name).click()
        expect(first_row(page)).to_contain_text(f"1 × {newest} ")
        expect(first_row(page)).to_be_in_viewport()

    last = card(page, "History").locator("a.title").last
    last.click()
    expect(card(page, "Shard attempts")).to_be_visible()
    page.go_back()
    expect(last).to_be_in_viewport()

    link(page, 'parity="<i>a, b</i>"').first.click()
    expect(first_row(page)).to_contain_text("1 × 50 ")
    fill(page, {"Labels": "list = long parity=odd"})
    field(page, "From").fill("2001-01-01")
    button(page, "Filter").click()
    expect(first_row(page)).to_contain_text("1 × 51 ")
    expect(page.locator(".matches p")).to_have_text("26 jobs match")
    field(page, "Until").fill("2001-12-31")
    button(page, "Filter").click()
    expect(card(page, "History")).to_contain_text("No jobs match these filters.")


def test_all_jobs_that_match_are_cancelled_and_retried_after_a_question(page, site, paused):
    def states():
        return [site.client.job(job).state for job in (*jobs, other)]

    jobs, other = [new_job(site, C, bulk="yes") for C in (1, 2)], new_job(site, 3, bulk="no")
    page.goto("/jobs?labels=bulk=yes")
    asked = confirming(page, accept=False)
    with page.expect_event("dialog"):
        button(page, "Cancel 2 open").click()
    assert (asked, states()) == (["Cancel 2 open jobs, on all pages of this list?"], ["queued"] * 3)

    page.once("dialog", lambda dialog: (jobs.append(new_job(site, 4, bulk="yes")), dialog.accept()))
    page.locator("#cancel-all:not([aria-busy])").click()
    expect(button(page, "Retry 2 stopped")).to_be_visible()
    assert states() == ["cancelled", "cancelled", "queued", "queued"]  # The third came too late.

    confirming(page)
    button(page, "Retry 2 stopped").click()
    expect(button(page, "Cancel 3 open")).to_be_visible()


def test_a_new_job_does_not_slide_under_the_pointer(page, site, paused):
    aimed_at = new_job(site, 1, aim="here")
    page.goto("/jobs?labels=aim=here")
    page.locator(f"#Cancel-{aimed_at}").hover()
    newer = new_job(site, 2, aim="here")
    expect(page.locator(".matches p")).to_have_text("2 jobs match")
    asked = confirming(page)
    page.mouse.down()
    page.mouse.up()
    expect(page.locator(f"#Retry-{aimed_at}")).to_be_visible()
    assert asked == [f"Cancel “Solve · Click on all” (1 × 1, aim=here, {aimed_at})?"]
    expect(page.locator(f"#Cancel-{newer}")).to_be_visible()


@pytest.mark.parametrize("device", ["mouse", "keyboard"])
def test_pressing_cancel_twice_leaves_the_job_cancelled(page, site, paused, device):
    job = new_job(site, 4)
    writes = []
    page.on("request", lambda request: request.method != "GET" and writes.append(request.url))
    page.goto(f"/jobs/{job}")
    button(page, "Cancel").press("Enter")
    button(page, "Retry").hover()
    if device == "mouse":
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    else:
        page.keyboard.press("Enter")
    link(page, "Report").click()
    expect(card(page, "The job")).to_contain_text("Cancelled")
    assert writes == [f"{site.url}/v1/jobs/{job}/cancel"]


@provokes("net::ERR_")
def test_pressing_again_after_a_lost_reply_makes_no_second_job(page, site):
    page.route("**/v1/jobs", lambda route: (route.fetch(), route.abort()), times=1)
    page.goto("/jobs/new")
    fill(page, {"Rows to": 1, "Columns to": 1, "Labels": "reply=lost"})
    button(page, "Start job").click()
    expect(page.locator("form")).to_contain_text("The server does not answer.")
    button(page, "Start job").click()
    expect(card(page, "Shard attempts")).to_be_visible()
    assert len(list(site.client.jobs(labels={"reply": "lost"}))) == 1


@provokes("net::ERR_")
def test_the_error_of_a_button_goes_once_it_works(page, site, paused):
    page.route("**/cancel", lambda route: route.abort(), times=1)
    page.goto(f"/jobs/{new_job(site, 4)}")
    button(page, "Cancel").click()
    expect(page.locator("#toast")).to_contain_text("The server does not answer.")
    button(page, "Cancel").click()
    expect(button(page, "Retry")).to_be_visible()
    expect(page.locator("#toast")).to_be_empty()


def test_the_queue_is_resumed_wherever_its_pause_is_shown(page, site):
    page.goto("/")
    button(page, "Pause the queue").click()
    try:
        expect(button(page, "Resume the queue")).to_be_visible()
        job = new_job(site, 6)
        page.goto(f"/jobs/{job}")
        expect(button(page, "Resume the queue")).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("gridproof queue")
        link(page, "Jobs").click()
        button(first_row(page), "Resume it").click()
        expect(first_row(page)).to_contain_text("Passed")
    finally:
        site.http.post("/v1/queue/resume")


@provokes("404")
def test_a_job_is_dismissed_and_then_deleted(page, site):
    job = site.finish(site.client.grade("click-on-all", io.BytesIO(b"R,C,answer\n1,1,9 9\n"))).job
    page.goto("/jobs?state=attention")
    page.locator(f"#Dismiss-{job}").click()
    expect(page.locator(f"#job-{job}")).to_be_hidden()

    page.goto(f"/jobs/{job}/report")
    expect(page.locator(".verdict strong")).to_have_text("Found failures")
    expect(card(page, "The job")).to_contain_text("StateFinished")
    confirming(page, accept=False)
    button(page, "Delete").click()
    assert site.http.get(f"/v1/jobs/{job}").is_success
    confirming(page)
    button(page, "Delete").click()
    expect(page).to_have_title("Jobs · gridproof")
    assert site.http.get(f"/v1/jobs/{job}").status_code == 404
