"""Grade the files of a class."""

import io
import re

import openpyxl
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
    rows,
    upload,
)
from tests.unit.test_grading_classes import CLASSES

MARKUP = "<img src=x>"


def grade(page, name, content):
    upload(page, name, content)
    button(page, "Grade the file").click()


def graded(site, text, **options):
    job = site.client.grade("collect-all-coins", io.BytesIO(text.encode()), **options)
    return site.finish(job).job


def role(page, heading):
    return field(page, f"Role of {heading}")


def previewed(page):
    """Each student's name, and number of rows."""
    return page.locator("#students tbody tr")


def first_column(table):
    return table.locator("tbody td:first-child")


def test_a_class_is_graded_student_by_student(page):
    page.goto("/grade")
    require_two_sizes(page)
    lines = ["name,R,C,answer", "Zoë,1,2,0 1", "Zoë,1,3,0 1 2", "Zoë,1,3,0 1 2"]
    lines += [f"{MARKUP},1,3,0 2 1", f"{MARKUP},one,2,0 1", "Total,,,"]
    grade(page, "class.csv", "\n".join(lines))

    expect(figure(page, "Accepted")).to_have_text("3")
    expect(page.locator(".page-header")).to_contain_text("class.csv")
    assert rows(card(page, "By student")) == [
        [MARKUP, "Failed", "0", "0", "2", "0", "1"],
        ["Zoë", "Passed", "2", "3", "0", "1", "0"],
    ]
    assert sorted(rows(card(page, "By reason"))) == [["Malformed", "", "1"], ["Not heads", "", "1"]]
    assert rows(card(page, "Duplicate rows")) == [["Zoë", "1×3", "4", "3"]]
    assert rows(card(page, "Missing rows")) == [[MARKUP, "1×2"]]
    assert [row[:2] for row in rows(card(page, "Skipped lines"))] == [["7", "Totals"]]
    with page.expect_download() as download:
        button(page, "Grades (CSV)").click()
    results = download.value.path().read_text("utf-8")
    assert results.startswith("\ufeff")  # Excel goes by this mark
    assert "Zoë" in results
    assert "first_illegal" in results.splitlines()[0]

    link(card(page, "Rejected rows"), "1×3").click()
    expect(page.locator(".caption")).to_contain_text("Move 1: (0, 2) is illegal")
    expect(page.locator(".page-header")).to_contain_text(f"Line 5, by {MARKUP}")


def test_a_teacher_finds_who_failed_in_a_large_class(page, site):
    answers = {n: "1 0" if n in (7, 590) else "0 1" for n in range(600)}
    lines = [f"Pupil {n},1,2,{answer}\n" for n, answer in answers.items()]
    job = graded(site, "name,R,C,answer\n" + "".join(lines))
    page.goto(f"/jobs/{job}/report")
    expect(page.locator(".verdict")).to_contain_text("598 of 600 students passed.")
    names = first_column(card(page, "By student"))
    assert names.all_inner_texts()[:3] == ["Pupil 7", "Pupil 590", "Pupil 0"]

    page.locator("#order").select_option(label="By name")
    expect(names.first).to_have_text("Pupil 0")
    link(card(page, "By student"), "Next page").click()
    expect(names.first).to_have_text("Pupil 50")
    field(page, "Name contains").fill("pupil 59")
    button(page, "Filter").click()
    expect(names.last).to_have_text("Pupil 599")
    page.locator("#mark").select_option(label="Failed (2)")
    expect(names).to_have_text(["Pupil 590"])

    link(card(page, "By student"), "Pupil 590").click()
    expect(first_column(card(page, "Pupil 590"))).to_have_text(["592"])
    assert len(downloaded(page, "Their rows (CSV)").splitlines()) == 2
    link(page, "All students").click()
    expect(names).to_have_text(["Pupil 590"])


def test_paging_keeps_the_focus_and_a_row_leads_back_to_its_page(page, site):
    job = graded(site, "R,C,answer\n" + "".join(f"1,{C},0 2\n" for C in range(3, 48)))
    page.goto(f"/jobs/{job}/report")
    expect(figure(page, "Missing")).to_have_text("Not checked")
    lines = first_column(card(page, "Rejected rows"))
    link(page, "Next page").focus()
    for first_line in ("22", "42"):
        page.keyboard.press("Enter")
        expect(lines.first).to_have_text(first_line)
        expect(link(page, "Next page")).to_be_focused()

    link(page, "1×47").click()
    expect(page.locator(".page-header")).to_contain_text("Line 46")
    expect(page.locator(".caption")).to_contain_text("Move 1: (0, 2) is illegal")
    link(page, "Back to the report").click()
    expect(link(page, "1×47")).to_be_in_viewport()


def require_two_sizes(page):
    page.get_by_label("Require an answer").check()
    fill(page, {"Rows to": 1, "Columns from": 2, "Columns to": 3})


def test_the_suggested_columns_separate_the_class_and_can_be_changed(page):
    # The name column that was chosen for another file must not silence the question.
    page.goto("/grade?filename=old.csv&name_column=Voornaam")
    require_two_sizes(page)
    upload(page, "dutch.csv", (CLASSES / "dutch.csv").read_bytes())
    expect(previewed(page)).to_have_text(["Een A1", "Twee B2", "Een C1"])
    expect(card(page, "Upload")).to_contain_text("Check who the students are")
    button(page, "Grade the file").click()
    assert [row[:2] for row in rows_when_shown(page, "By student")] == [
        ["Een A", "Incomplete"],
        ["Een C", "Incomplete"],
        ["Twee B", "Passed"],
    ]

    link(page, "Grade it again").click()
    role(page, "Achternaam").press("ArrowUp")
    expect(previewed(page)).to_have_text(["Een2", "Twee2"])
    expect(role(page, "Achternaam")).to_be_focused()
    button(page, "Grade the file").click()
    expect(page.locator(".verdict")).to_contain_text("2 of 2 students passed")
    expect(page.locator("main")).to_contain_text("“Achternaam” has “A” and “C” on lines 2 and 5")


def rows_when_shown(page, title):
    expect(card(page, title)).to_be_visible()
    return rows(card(page, title))


def test_a_moodle_export_gets_its_roles_from_the_keyboard(page):
    page.goto("/grade")
    grade(page, "moodle.csv", (CLASSES / "moodle.csv").read_bytes())
    expect(page.locator(".refusal")).to_contain_text("No column was found for R, C, answer.")
    role(page, "Response 1").focus()
    for steps in (2, 3, 4):  # On the way, each list passes the roles that were given before.
        for _ in range(steps):
            page.keyboard.press("ArrowDown")
            expect(page.locator("form [aria-busy]")).to_have_count(0)
        page.keyboard.press("Tab")
    expect(previewed(page)).to_have_text(["A S1s1@example.org2", "B S2s2@example.org2"])
    button(page, "Grade the file").press("Enter")
    expect(page.locator(".verdict")).to_contain_text("No instance was required")
    assert downloaded(page, "Marks (CSV)").splitlines()[1:] == [
        "A S1,s1@example.org,passed,2,0,0,0,,2",
        "B S2,s2@example.org,failed,1,1,0,0,,1",
    ]


def test_every_choice_survives_a_reload(page):
    content = "名前,R,C,解\n赤,1,2,0 1\n,1,1,0\n".encode("shift_jis")
    page.goto("/grade")
    require_two_sizes(page)
    upload(page, "teams.csv", content)
    expect(card(page, "Upload")).to_contain_text("is not utf-8 text")
    expect(card(page, "Upload")).not_to_contain_text("--")
    page.locator("#encoding").select_option(label="Japanese (Shift JIS)")
    role(page, "解").select_option("answer")
    page.locator("#unnamed").select_option("above")
    for _ in ("the form", "the report"):
        page.reload()
        if "report" in page.url:
            link(page, "Grade it again").click()
        grade(page, "teams.csv", content)
        assert rows_when_shown(page, "Missing rows") == [["赤", "1×3"]]


def test_a_refused_grading_leads_back_to_the_form(page, site):
    job = site.client.grade("collect-all-coins", io.BytesIO(b"R,C,moves\n1,1,0\n"), R=1, C=(1, 2))
    page.goto(f"/jobs/{site.client.wait(job.id).id}/report")
    expect(page.locator(".verdict")).to_contain_text("The file was not graded")
    expect(page.locator("main")).not_to_contain_text("--")
    link(page, "Choose the columns").click()
    expect(page.get_by_label("Require an answer")).to_be_checked()
    expect(field(page, "Columns to")).to_have_value("2")


def test_the_sheets_of_a_workbook_are_offered(page):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, answer in {"Week 1": "1 0", "Week 2": "0 1"}.items():
        sheet = book.create_sheet(title)
        sheet.append(["R", "C", "answer"])
        sheet.append([1, 2, answer])
    book.save(file)
    page.goto("/grade")
    upload(page, "weeks.xlsx", file.getvalue())
    page.locator("select#sheet").select_option("Week 2")
    button(page, "Grade the file").click()
    expect(page.locator(".verdict")).to_contain_text("1 of 1 row accepted")
    expect(card(page, "How the file was read")).to_contain_text("SheetWeek 2")


def test_a_file_for_another_puzzle_is_pointed_out(page):
    page.goto("/grade?puzzle=collect-all-coins")
    grade(page, "pond.csv", "R,C,r0,c0,answer\n1,2,0,0,0 0 0 1\n")
    link(page, "Grade it as Lilypads").click()
    expect(role(page, "r0")).to_have_value("r0")
    button(page, "Grade the file").click()
    expect(page).to_have_title("Grade · Lilypads · gridproof")
    expect(page.locator(".verdict")).to_contain_text("1 of 1 row accepted")


def test_a_second_click_while_the_report_loads_makes_no_second_grading(page, site):
    held = []
    page.route(re.compile("/v1/jobs/[0-9a-f]+$"), held.append, times=1)
    page.goto("/grade")
    field(page, "Labels").fill("clicks=two")
    with page.expect_request(re.compile("/v1/jobs/[0-9a-f]+$")):
        grade(page, "twice.csv", "R,C,answer\n1,1,0\n")
    button(page, "Grade the file").click()
    held[0].continue_()
    expect(page.locator(".verdict")).to_contain_text("1 of 1 row accepted")
    assert len(list(site.client.jobs(labels={"clicks": "two"}))) == 1


def test_a_long_file_name_does_not_widen_a_phones_page(page):
    page.set_viewport_size(PHONE)
    page.goto("/grade")
    upload(page, "answers" * 20 + ".csv", "R,C,answer\n1,1,0\n")
    expect(role(page, "R")).to_be_visible()
    assert fits(page)
    button(page, "Grade the file").click()
    expect(card(page, "How the file was read")).to_be_visible()
    assert fits(page)
    link(page, "Grade").click()
    expect(card(page, "Recent gradings")).to_contain_text("answersanswers")
    assert fits(page)
