"""Grade class files and judge solutions in a real browser, with tokens of several roles."""

import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    card,
    click_cell,
    colour_at,
    figure,
    link,
    rows,
    sign_in,
    visit,
)
from tests.support.stack import Stack

TOKEN, READ_TOKEN = "full-access", "only-looking"
MARKUP = "<img src=x>"

# Reading order is right for a single row or column only.
IN_READING_ORDER = f"""\
class CollectAllCoins:  # {MARKUP}
    def collect(self, R, C):
        return list(range(R * C))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("uploads"), token=TOKEN, read_token=READ_TOKEN) as stack:
        # The server's own health route refuses a POST, so no webhook is ever delivered.
        secret = "whsec_" + "a" * 32
        stack.settings |= {"webhook_url": f"{stack.url}/healthz", "webhook_secret": secret}
        stack.start_api()
        stack.await_workers(1, of=stack.start("worker", "--workers", 1, "--judge"))
        yield stack


def choose(page, label, name, content):
    buffer = content.encode() if isinstance(content, str) else content
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "", "buffer": buffer})


def grade(page, name, content):
    choose(page, "File of answers", name, content)
    button(page, "Grade the file").click()


def test_a_class_is_graded_student_by_student(page):
    sign_in(page, "/grade", TOKEN)
    page.get_by_label("Require an answer").check()
    for label, value in {"Rows to": "1", "Columns from": "2", "Columns to": "3"}.items():
        page.get_by_label(label).fill(value)
    lines = ["name,R,C,answer", "Zoë,1,2,0 1", "Zoë,1,3,0 1 2", "Zoë,1,3,0 1 2"]
    lines += [f"{MARKUP},1,3,0 2 1", f"{MARKUP},one,2,0 1", "Total,,,"]
    grade(page, "class.csv", "\n".join(lines))

    expect(figure(page, "Accepted")).to_have_text("3")
    expect(page.locator(".page-header")).to_contain_text("class.csv")
    assert rows(card(page, "By student")) == [
        [MARKUP, "0", "0", "2", "0", "1"],
        ["Zoë", "2", "3", "0", "1", "0"],
    ]
    assert sorted(rows(card(page, "By reason"))) == [["Malformed", "", "1"], ["Not heads", "", "1"]]
    assert rows(card(page, "Duplicate rows")) == [["Zoë", "1×3", "4", "3"]]
    assert rows(card(page, "Missing rows")) == [[MARKUP, "1×2"]]
    assert [row[:2] for row in rows(card(page, "Skipped lines"))] == [["7", "Totals"]]
    with page.expect_download() as download:
        button(page, "Results (CSV)").click()
    results = download.value.path().read_text("utf-8")
    assert results.startswith("\ufeff")  # Excel goes by this mark
    assert "Zoë" in results

    link(card(page, "Rejected rows"), "1×3").click()
    expect(page.locator(".caption")).to_contain_text("Move 1: (0, 2) is illegal")
    expect(page.locator(".page-header")).to_contain_text(f"Line 5, by {MARKUP}")


def test_every_rejected_row_can_be_opened(page):
    sign_in(page, "/grade", TOKEN)
    grade(page, "many.csv", "R,C,answer\n" + "".join(f"1,{C},0 2\n" for C in range(3, 48)))
    expect(figure(page, "Missing")).to_have_text("Not checked")
    for place in ("21 to 40 of 45", "41 to 45 of 45"):
        link(page, "Next page").click()
        expect(card(page, "Rejected rows")).to_contain_text(place)
    link(page, "1×47").click()
    expect(page.locator(".page-header")).to_contain_text("Line 46")
    expect(page.locator(".caption")).to_contain_text("Move 1: (0, 2) is illegal")


def test_an_ambiguous_file_leads_back_to_the_form_that_settles_it(page):
    sign_in(page, "/grade", TOKEN)
    text = "team,desk,R,C,answer\n赤,窓,1,2,0 1\n青,窓,1,2,0 1\n"
    page.get_by_label("Encoding").fill("shift_jis")
    grade(page, "teams.csv", text.encode("shift_jis"))
    link(page, "Upload it again, with “Name columns” filled in").click()
    page.get_by_label("Name columns").fill("team")
    button(page, "Grade the file").click()
    expect(card(page, "How the file was read")).to_contain_text("Name columnsteam")
    assert [row[0] for row in rows(card(page, "By student"))] == ["赤", "青"]


def test_a_sheet_of_a_workbook_is_chosen(page, tmp_path):
    book = openpyxl.Workbook()
    for title, answer in {"Week 1": "1 0", "Week 2": "0 1"}.items():
        sheet = book.create_sheet(title)
        sheet.append(["R", "C", "answer"])
        sheet.append([1, 2, answer])
    book.save(tmp_path / "weeks.xlsx")
    sign_in(page, "/grade", TOKEN)
    page.get_by_label("Sheet").fill("Week 2")
    grade(page, "weeks.xlsx", (tmp_path / "weeks.xlsx").read_bytes())
    expect(page.locator(".verdict")).to_contain_text("1 of 1 row accepted")
    expect(card(page, "How the file was read")).to_contain_text("SheetWeek 2")


@pytest.mark.parametrize(
    ("keep_going", "colours"),
    [(True, ["green", "red", "red", "green"]), (False, ["green", "red", "blank", "blank"])],
)
def test_a_judging_shows_failing_sizes_the_smallest_failure_and_the_source(
    page, keep_going, colours
):
    sign_in(page, "/judge", TOKEN)
    choose(page, "Source file", "coins.py", IN_READING_ORDER)
    page.get_by_label("Rows to").fill("3")
    page.get_by_label("Columns to").fill("9")
    page.get_by_label("Keep going").set_checked(keep_going)
    button(page, "Judge the solution").click()

    expect(card(page, "The job")).to_contain_text("Succeeded")
    expect(page.locator(".verdict")).to_contain_text("The smallest failing case is 2×2.")
    expect(page.locator(".caption")).to_contain_text("Move 3: (1, 1) is illegal")
    expect(card(page, "Source").locator("pre").last).to_have_text(IN_READING_ORDER)
    board, sizes = page.locator("#judged"), [(1, 3), (2, 2), (3, 3), (1, 9)]
    assert [colour_at(board, *size, ["green", "red", "blank"]) for size in sizes] == colours
    click_cell(board, 2, 2)
    expect(page).to_have_title("Collect all coins · 2×2 · gridproof")


def test_a_source_that_does_not_build_shows_why(page):
    sign_in(page, "/judge", TOKEN)
    expect(card(page, "The file")).to_contain_text("Up to 1 MiB")
    choose(page, "Source file", "coins.py", f"class CollectAllCoins: {MARKUP}")
    button(page, "Judge the solution").click()
    expect(page.locator(".verdict")).to_contain_text("failed before its first case")
    expect(card(page, "Output")).to_contain_text(MARKUP)
    page.goto(page.url.replace("/report", "/failures/0"))
    expect(page).to_have_title("Collect all coins · gridproof")


def test_a_wrong_token_is_refused_and_a_read_token_is_offered_only_what_works(window, site):
    job = site.finish(site.client.submit("collect-all-coins", R=1, C=1)).job
    with visit(window, tolerate="401") as page:
        urls = []
        page.on("request", lambda request: urls.append(request.url))
        page.goto("/jobs")
        page.get_by_label("Token").fill("mistaken")
        button(page, "Sign in").click()
        expect(page.locator("form")).to_contain_text("needs a valid bearer token")

        sign_in(page, "/jobs", READ_TOKEN)
        expect(page.locator(".masthead")).to_contain_text("Read-only")
        expect(page.locator(".masthead nav a")).to_have_text(
            ["Overview", "Jobs", "Answers", "Check"]
        )
        for path in ("/", "/jobs", f"/jobs/{job}", "/answers?R=9&C=9", "/grade", "/admin"):
            page.goto(path)
            expect(page.locator("h1")).to_be_visible()
            assert set(page.locator("main button").all_text_contents()) <= {"Show", "Filter"}, path
        assert not [url for url in urls if READ_TOKEN in url]

        button(page, "Sign out").click()
        expect(page).to_have_title("Sign in · gridproof")
        page.reload()
        expect(page).to_have_title("Sign in · gridproof")


def test_a_named_token_is_made_used_and_revoked(page, window, site):
    answers = "name,R,C,answer\nfirst,1,1,0\n"
    others = site.http.post("/v1/puzzles/collect-all-coins/gradings", content=answers).json()["id"]
    site.finish(others)
    sign_in(page, "/admin", TOKEN)
    page.get_by_label("Name").fill("nightly")
    page.get_by_label("Role").select_option("submit")
    button(page, "Create token").click()
    secret = page.locator(".secret").inner_text()

    with visit(window, tolerate="401|403") as holder:
        sign_in(holder, f"/jobs/{others}/report", secret)
        expect(holder.locator("main")).to_contain_text("This report is private")
        expect(link(holder, "Judge")).to_have_count(0)
        link(holder, "Grade").click()
        grade(holder, "own.csv", answers)
        expect(card(holder, "The job")).to_contain_text("Submitted bynightly")
        holder.goto("/jobs?submitter=nightly")
        expect(card(holder, "History").locator("tbody tr")).to_have_text([re.compile("own.csv")])

        page.once("dialog", lambda dialog: dialog.accept())
        button(page, "Revoke").click()
        expect(holder).to_have_title("Sign in · gridproof")


def test_a_webhook_that_was_refused_is_listed(page, site):
    job = site.finish(site.client.submit("collect-all-coins", R=1, C=2)).job
    sign_in(page, "/admin", TOKEN)
    expect(card(page, "Undelivered webhooks").locator("tr", has_text=job)).to_contain_text("405")
