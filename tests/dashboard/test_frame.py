"""What surrounds every page: signing in, roles, unknown addresses, phones and the API's docs."""

import io
import re

from playwright.sync_api import expect

from services.api import local
from tests.dashboard.conftest import READ_TOKEN, TOKEN
from tests.support.api import Api, bearer
from tests.support.browser import (
    PHONE,
    button,
    card,
    click_cell,
    colour_at,
    confirming,
    field,
    fits,
    link,
    provokes,
    refresh,
    upload,
    visit,
)
from tests.support.problems import assert_problem
from tests.support.receiver import status
from tests.support.waiting import eventually


def test_a_wrong_token_is_refused_and_a_reader_is_offered_only_what_works(window, site):
    job = site.finish(site.client.submit("collect-all-coins", R=1, C=1)).job
    with visit(window, tolerate="401") as page:
        urls = []
        page.on("request", lambda request: urls.append(request.url))
        page.goto("/jobs")
        field(page, "Token").fill("mistaken")
        button(page, "Sign in").click()
        expect(page.locator("form")).to_contain_text("valid")

        field(page, "Token").fill(READ_TOKEN)
        button(page, "Sign in").click()
        expect(page.locator(".masthead")).to_contain_text("Read-only")
        sections = page.locator(".masthead nav a")
        expect(sections).to_have_text(["Overview", "Jobs", "Answers", "Check"])
        for path in ("/", "/jobs", f"/jobs/{job}", "/answers?R=19&C=9", "/grade", "/admin"):
            page.goto(path)
            expect(page.locator("h1")).to_be_visible()
            assert set(page.locator("main button").all_text_contents()) <= {"Show", "Filter"}, path
        assert not [url for url in urls if READ_TOKEN in url]

        button(page, "Sign out").click()
        expect(page).to_have_title("Sign in · gridproof")
        page.reload()
        expect(page).to_have_title("Sign in · gridproof")


def test_a_sign_in_link_leaves_no_token_in_the_address(window, site):
    with visit(window) as page:
        page.goto(f"/jobs?kind=audit#token={READ_TOKEN}")
        expect(page.locator(".masthead")).to_contain_text("Read-only")
        page.goto(f"/jobs?kind=audit#token={TOKEN}")
        expect(link(page, "Admin")).to_be_visible()
        assert page.url == f"{site.url}/jobs?kind=audit"


def test_an_owner_who_is_taken_for_a_stranger_is_told_how_to_sign_in(window, tmp_path, monkeypatch):
    with Api(tmp_path) as api, visit(window, tolerate="401") as page:
        monkeypatch.setattr(local, "is_own_connection", lambda client, server: False)
        page.goto(api.url)
        expect(page.locator("main")).to_contain_text(f"sign-in-{api.port}.url")
        field(page, "Token").fill(api.server.context.auth.local_key)
        button(page, "Sign in").click()
        expect(button(page, "Precompute everything")).to_be_visible()


def test_a_named_token_is_made_used_and_revoked(page, window, site):
    answers = b"name,R,C,answer\nfirst,1,1,0\n"
    others = site.finish(site.client.grade("collect-all-coins", io.BytesIO(answers))).job
    page.goto("/admin")
    field(page, "Name").fill("nightly")
    page.locator("#role").select_option("submit")
    button(page, "Create token").click()
    secret = page.locator(".secret").inner_text()
    link(page, "Given up").click()
    expect(link(page, "Given up")).to_have_attribute("aria-current", "true")
    expect(page.locator(".secret")).to_have_text(secret)
    button(page, "Done").click()
    expect(page.locator(".secret")).to_have_count(0)

    with visit(window, tolerate="401|403") as holder:
        holder.goto(f"/jobs/{others}/report#token={secret}")
        expect(holder.locator("main")).to_contain_text("This report is private")
        expect(link(holder, "Judge")).to_have_count(0)
        expect(button(holder, "Delete")).to_have_count(0)
        link(holder, "Grade").click()
        upload(holder, "own.csv", answers)
        button(holder, "Grade the file").click()
        expect(card(holder, "The job")).to_contain_text("Submitted bynightly")
        holder.goto("/jobs?submitter=nightly")
        expect(card(holder, "History").locator("tbody tr")).to_have_text([re.compile("own.csv")])

        site.http.post("/v1/queue/pause")
        try:  # Of the two open jobs that match, the holder may cancel only its own.
            request = {"puzzle": "click-on-all", "R": 1, "C": 1, "labels": {"whose": "any"}}
            for headers in ({}, bearer(secret)):
                site.http.post("/v1/jobs", json=request, headers=headers)
            holder.goto("/jobs?labels=whose=any")
            expect(holder.locator(".matches")).to_have_text("2 jobs matchCancel 1 open")
            expect(button(holder, "Resume it")).to_have_count(0)
        finally:
            site.http.post("/v1/queue/resume")

        confirming(page)
        button(page, "Revoke").click()
        expect(card(page, "Tokens")).to_contain_text("Revoked")
        refresh(holder)
        expect(holder).to_have_title("Sign in · gridproof")
        expect(holder.locator("main .notice")).to_contain_text(re.compile("signed out.*revoked"))


def test_delivered_and_refused_webhooks_are_listed(page, site, receiver):
    page.goto("/admin")
    webhooks = card(page, "Webhooks")
    expect(webhooks).to_contain_text(re.compile("announced to .*127.0.0.1"))
    for reply, outcome in [(405, "405"), (204, "Delivered")]:
        receiver.reply = status(reply)
        job = site.finish(site.client.submit("collect-all-coins", R=1, C=2)).job
        eventually(lambda job=job: any(job.encode() in body for *_, body in receiver.requests))
        refresh(page)
        expect(webhooks.locator("tr", has_text=job)).to_contain_text(outcome)


@provokes("404")
def test_an_unknown_address_is_a_page_for_people_and_json_for_programs(page, site):
    assert page.goto("/no/such/page").status == 404
    expect(page).to_have_title("Page not found · gridproof")
    link(page, "Go to the overview").click()
    expect(page).to_have_title("Overview · gridproof")
    assert_problem(site.http.get("/no/such/page"), 404, "not_found")
    assert_problem(site.http.get("/v1/nothing", headers={"accept": "text/html"}), 404, "not_found")


def test_every_page_fits_a_phone_in_the_dark(page):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    policy = page.goto("/jobs?puzzle=lilypads").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy

    expect(card(page, "History").locator("a.title").first).to_be_in_viewport()

    cards_by_link = {
        "Solve · Lilypads": "Shard attempts",
        "Report": "The job",
        "Jobs": "History",
        "New job": "What to do",
        "Lilypads": "Rules",
        "Check": "Your answer",
        "Grade": "Upload",
        "Judge": "Recent judgings",
        "Admin": "Tokens",
        "Overview": "Workers",
        "Answers": "Start",
    }
    for name, title in cards_by_link.items():
        link(page, name).first.click()
        expect(card(page, title)).to_be_visible()
        assert fits(page), name

    click_cell(page.locator("#map-lilypads"), 3, 4)
    expect(card(page, "3×4 from (0, 0)")).to_be_in_viewport()
    corner = page.locator(".stage"), 2.4, 3.4, ["white", "black"]
    assert colour_at(*corner) == "black"
    page.emulate_media(color_scheme="light")
    assert colour_at(*corner) == "white"


def test_the_documentation_leaves_the_dashboard_out(site):
    paths = site.http.get("/openapi.json").json()["paths"]
    assert {path.split("/")[1] for path in paths} == {"v1", "healthz", "readyz", "metrics"}


def test_the_documentation_sends_its_example(page):
    """One route stands for all, because the page takes seconds to draw each."""
    page.set_extra_http_headers(bearer(TOKEN))
    page.goto("/docs")
    block = page.locator(".opblock[id$='-create_grading']")
    block.locator(".opblock-summary-control").click()
    block.locator(".try-out__btn").click()
    upload(block, "class.csv", "R,C,answer\n1,3,2 1 0\n")
    with page.expect_response("**/v1/**") as sent:
        block.locator(".execute").click()
    assert sent.value.status == 202
    assert "/v1/puzzles/collect-all-coins/gradings?R=1-5&C=3" in sent.value.url
