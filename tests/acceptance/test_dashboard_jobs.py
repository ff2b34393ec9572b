"""Run and watch jobs in a real browser, on a server that has tokens, plug-ins and bad days."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    card,
    click_cell,
    colour_at,
    downloaded,
    figure,
    link,
    rows,
    sign_in,
    visit,
)
from tests.support.servers import Redis
from tests.support.stack import Stack

TOKEN = "full-access"
OUTAGE = "net::ERR_"

# Its small domain has a size in every state. Past it, the solver raises.
PLUGIN = """
    from gridproof import Impossible, Puzzle, Verdict

    def solve(R, C):
        if R > 3:
            raise ValueError("<b>too tall</b>")
        special = {
            (1, 2): Impossible({"cells": 2}, "Two cells are too few."),
            (3, 1): Impossible(),
            (2, 2): [0, 1, 3, 2],
        }
        return special.get((R, C), list(range(R * C)))

    def validate(answer, R, C):
        for step, cell in enumerate(answer):
            if cell != step:
                return Verdict.reject("out_of_turn", f"Cell {cell} is out of turn.", step)
        return Verdict.accept()

    PUZZLE = Puzzle(
        id="in-order",
        rules="Visit the cells in reading order.",
        rows=range(1, 4),
        cols=range(1, 4),
        numbers_per_move=1,
        solve=solve,
        validate=validate,
        check_certificate=lambda certificate, R, C: certificate == {"cells": R * C},
    )
"""


# Its grids are large enough to need several shards. The largest is not solved until
# a test creates the file `gate`.
GATED_PLUGIN = """
    import pathlib, time
    from gridproof import Puzzle, Verdict

    def solve(R, C):
        while R == C == 60 and not pathlib.Path(__file__).with_name("gate").exists():
            time.sleep(0.05)
        return [0, 0]

    PUZZLE = Puzzle(
        id="gated",
        rules="Anything goes.",
        rows=range(41, 61),
        cols=range(41, 61),
        solve=solve,
        validate=lambda answer, R, C: Verdict.accept(),
    )
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("jobs"), token=TOKEN) as stack:
        stack.install_plugin("in-order", PLUGIN)
        stack.install_plugin("gated", GATED_PLUGIN)
        stack.settings["plugin_seconds"] = 120
        stack.install_plugin("broken", "import nonesuch")
        stack.start_up()
        yield stack


def jobs(site, **filters):
    return site.http.get("/v1/jobs", params=filters).json()["items"]


def start_job(page, puzzle, last_row, last_column):
    form = card(page, "New job")
    form.locator("#target").select_option(puzzle)
    form.get_by_label("Rows to").fill(str(last_row))
    form.get_by_label("Columns to").fill(str(last_column))
    button(page, "Start job").click()
    expect(page).to_have_url(re.compile("/jobs/[0-9a-f]+$"))


def test_a_job_is_started_reported_and_audited(page, site):
    sign_in(page, "/jobs", TOKEN)
    start_job(page, "collect-all-coins", 4, 4)
    expect(page.get_by_text("Finished. Verdict: passed")).to_be_visible()
    expect(figure(page, "Progress")).to_have_text("100%")
    expect(figure(page, "Rate")).to_contain_text("/s")
    expect(card(page, "Shard attempts").locator("tbody")).to_contain_text("Committed")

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
    expect(page.get_by_text("Finished. Verdict: passed")).to_be_visible()

    link(page, "Jobs").click()
    page.get_by_label("Filter by kind").select_option("audit")
    expect(card(page, "History").locator("a.title")).to_have_text(["Audit · Collect all coins"])
    expect(page).to_have_url(re.compile(r"/jobs\?kind=audit$"))


def test_a_plugin_gets_a_live_map_and_a_generic_replay(page, site):
    sign_in(page, "/", TOKEN)
    expect(page.get_by_text("broken is unavailable")).to_be_visible()
    puzzle, board = card(page, "In order"), page.locator("#map-in-order")
    expect(puzzle).to_contain_text("9 missing")
    job = site.http.post("/v1/jobs", json={"puzzle": "in-order"}).json()["id"]
    expect(puzzle).to_contain_text("6 verified, 1 impossible, 1 failed, 1 unproven")
    among = ["green", "violet", "red", "blank"]
    assert [colour_at(board, *size, among) for size in [(1, 1), (1, 2), (2, 2)]] == among[:3]

    click_cell(board, 2, 3)
    button(page, "To the end").click()
    expect(page.locator(".caption")).to_contain_text("Move 5: (1, 2)")
    click_cell(board, 1, 2)
    expect(page.locator(".argument")).to_have_text("Two cells are too few.")

    page.goto(f"/jobs/{job}/report")
    expect(page.locator(".verdict")).to_contain_text("1 of 9 instances failed verification.")
    link(page, "2×2").click()
    expect(page.locator("main .notice")).to_contain_text("Cell 3 is out of turn.")
    expect(page.locator(".caption")).to_contain_text("Move 2: (1, 1) is illegal")

    page.goto("/jobs?state=attention&puzzle=in-order")
    expect(page.locator(f"#job-{job}")).to_be_visible()


def test_a_running_job_shows_its_pace_and_its_worker(page, site):
    site.http.post("/v1/jobs", json={"puzzle": "gated"})
    sign_in(page, "/", TOKEN)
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
        (site.folder / "site" / "gate").touch()
    expect(figure(page, "Progress")).to_have_text("100%")


def test_results_of_another_version_are_stale(page, site):
    request = {"puzzle": "click-on-all", "R": 4, "C": [1, 2]}
    site.finish(site.http.post("/v1/jobs", json=request).json()["id"])
    site.sql("UPDATE blocks SET solver_version = 99 WHERE puzzle = 'click-on-all' AND c = 2")
    sign_in(page, "/", TOKEN)
    expect(card(page, "Click on all")).to_contain_text("1 verified, 1 stale, 898 missing")


def test_a_failed_job_shows_the_errors_of_its_attempts(page, site):
    job = site.http.post("/v1/jobs", json={"puzzle": "in-order", "R": 4, "C": 1}).json()["id"]
    sign_in(page, f"/jobs/{job}?outcome=failed", TOKEN)
    expect(page.locator(".notice", has_text="The job failed")).to_contain_text("<b>too tall</b>")
    expect(card(page, "Shard attempts")).to_contain_text("<b>too tall</b>")
    expect(button(page, "Retry")).to_be_visible()


def test_an_audit_of_a_single_answer_covers_only_that_answer(page, site):
    result = site.http.post("/v1/puzzles/lilypads/answer?R=3&C=3&r0=1&c0=2").json()
    sign_in(page, f"/jobs/{result['verification']['job']}", TOKEN)
    button(page, "Audit").click()
    expect(page).to_have_title("Audit · Lilypads · gridproof")
    expect(page.locator(".page-header")).to_contain_text("3×3 from (1, 2)")
    link(page, "Read the report").click()
    expect(page.locator(".verdict")).to_contain_text("1 of 1 instance verified")


def test_all_damage_is_found_listed_and_mended(page, site):
    coins = "collect-all-coins"
    for request in ({"R": 7, "C": [1, 3]}, {"R": 1, "C": 300}):
        site.finish(site.client.submit(coins, **request))
    site.finish(site.client.submit("click-on-all", R=1, C=1))
    passed = site.finish(site.client.audit(coins, R=7, C=1))
    site.sql(f"UPDATE blocks SET payload = x'00' WHERE puzzle = '{coins}' AND (r = 7 OR c = 300)")

    sign_in(page, "/jobs", TOKEN)
    page.get_by_label("Task").select_option(label="Audit everything stored")
    page.get_by_label("Labels").fill("round = all")
    button(page, "Start job").click()
    expect(page).to_have_url(re.compile("kind=audit"))
    audits = {job["puzzle"]: job["id"] for job in jobs(site, label="round=all")}
    assert audits.keys() >= {coins, "click-on-all"}

    page.get_by_label("Filter by state").select_option(label="Needs attention")
    expect(page).to_have_url(re.compile("state=attention"))
    expect(page.locator(f"#job-{passed.job}")).to_be_hidden()
    page.locator(f"#job-{audits[coins]}").click()
    link(page, "Read the report").click()
    expect(page.locator(".damaged a")).to_have_count(4)
    assert set(page.locator(".damaged a").all_inner_texts()) == {"7×1", "7×2", "7×3", "1×300"}
    link(page, "Overview").click()
    expect(card(page, "Collect all coins")).to_contain_text("4 results damaged")
    expect(card(page, "Collect all coins").locator(".audit")).to_contain_text("FailedAudited")

    button(card(page, "Collect all coins"), "Mend the damage").click()
    link(page, "Read the report").click()
    expect(page.locator(".verdict")).to_contain_text("4 of 4 instances verified")
    assert site.http.get(f"/v1/puzzles/{coins}/answer?R=1&C=300").is_success


def test_an_empty_system_without_workers_through_a_restart(window, embedded):
    embedded.settings["answer_wait_seconds"] = 0.1
    api = embedded.start_api()
    with visit(window, tolerate=OUTAGE) as page:
        page.goto(embedded.url)
        button(page, "Precompute everything").click()
        expect(page.locator("main .notice")).to_contain_text("No workers are running")
        expect(page.locator("main .notice code")).to_have_text("gridproof worker")
        expect(card(page, "Lilypads")).to_contain_text("2,500 missing")
        expect(figure(page, "Queue")).to_have_text(re.compile("^[1-9][0-9]* shards"))
        expect(figure(page, "Workers")).to_have_text("0")

        link(page, "All jobs").click()
        for left in (2, 1, 0):
            button(page, "Cancel").first.click()
            expect(button(page, "Cancel")).to_have_count(left)
        link(page, "Solve · Click on all").click()
        expect(page).to_have_title("Solve · Click on all · gridproof")
        button(page, "Retry").click()
        expect(page.locator("main .notice")).to_contain_text("Waiting for a worker")

        with visit(window, tolerate=OUTAGE) as lookup:
            lookup.goto(f"{embedded.url}/answers?puzzle=lilypads&R=2&C=2")
            button(lookup, "Compute it now").click()
            expect(lookup.locator("main .notice")).to_contain_text("Waiting for a worker")

            api.kill()
            expect(page.get_by_text("Reconnecting…")).to_be_visible()
            embedded.start("up", "--port", embedded.port, "--workers", 1)
            expect(page.get_by_text("Finished. Verdict: passed")).to_be_visible()
            expect(page.get_by_text("Reconnecting…")).to_be_hidden()
            expect(lookup.locator(".caption")).to_contain_text("0 of 4 moves made")

        link(page, "Overview").click()
        expect(card(page, "Click on all")).to_contain_text("892 verified, 8 impossible")
        assert len(rows(card(page, "Workers"))) == 1


def test_a_job_says_that_the_broker_is_unreachable(window, tmp_path):
    with Redis() as redis, Stack(tmp_path, broker_url=redis.url) as stack:
        stack.start_api()
        redis.stop()
        with visit(window) as page:
            page.goto(f"{stack.url}/jobs")
            start_job(page, "lilypads", 2, 2)
            expect(page.locator("main .notice")).to_contain_text("The broker is unreachable")
