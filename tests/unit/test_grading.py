"""Verdicts, totals and the file of grades."""

import csv
import io
import json
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import pytest

import gridproof
from gridproof import Verdict, registry
from gridproof.domain import Domain
from gridproof.errors import InvalidInput, PluginError
from gridproof.findings.findings import LISTED
from gridproof.grading.answer_file import AnswerFile
from gridproof.grading.gradebook import MAX_MISSING_LINES
from gridproof.grading.grader import grade_file
from gridproof.grading.grades import marks
from gridproof.grading.roster import MAX_NAMES
from gridproof.reading.choices import ChoiceNeeded, Choices
from gridproof.settings.model import Settings

COINS, LILYPADS = registry.get("collect-all-coins"), registry.get("lilypads")
SETTINGS = Settings()


def findings_and_lines(
    content, puzzle=COINS, required=None, checkpoint=lambda: None, settings=SETTINGS, **choices
):
    data, grades = content.encode() if isinstance(content, str) else content, io.StringIO()
    file = AnswerFile(puzzle, io.BytesIO(data), Choices(**choices), settings, checkpoint)
    findings = grade_file(file, required, grades)
    return findings, list(csv.DictReader(io.StringIO(grades.getvalue())))


def grade(*arguments, **options):
    """The fields of the report, and the lines of the grades."""
    findings, lines = findings_and_lines(*arguments, **options)
    return SimpleNamespace(**findings.summary()), lines


def within(puzzle, **where):
    return Domain.select(puzzle, where)


def test_a_class():
    grades, results = grade(
        "name,R,C,answer\nBob,1,3,0 2 1\nann,1,1,0\nann,1,2,0 1\nann,1,3,0 1 2\n"
        "Bob,1,1,{ }\nBob,1,3,0 1 2\nBob,2,2,{ }\n",
        required=within(COINS, R=(1, 1), C=(1, 3)),
    )
    assert (grades.verdict, grades.accepted, grades.rejected) == ("failed", 5, 2)
    assert (grades.duplicates, grades.missing) == (1, 1)
    assert grades.reasons == {"not_heads": 1, "solution_exists": 1}
    assert [tuple(student.model_dump().values()) for student in grades.students] == [
        ("ann", None, 3, 0, 0, 0, 0, 3, [], "passed"),
        ("Bob", None, 2, 2, 0, 1, 1, 2, [{"R": 1, "C": 2}], "failed"),
    ]
    assert [(f.line, f.name, f.params, f.step, f.answer) for f in grades.failures] == [
        (6, "Bob", {"R": 1, "C": 1}, None, []),
        (2, "Bob", {"R": 1, "C": 3}, 1, [0, 2, 1]),
    ]
    assert [(row.name, row.line, row.first_line) for row in grades.duplicate_rows] == [
        ("Bob", 7, 2)
    ]
    assert [(row.name, row.params) for row in grades.missing_rows] == [("Bob", {"R": 1, "C": 2})]
    assert [",".join(list(row.values())[:8]) for row in results if row["name"] == "Bob"] == [
        "2,Bob,1,3,rejected,not_heads,1,",
        "6,Bob,1,1,rejected,solution_exists,,",
        "7,Bob,1,3,accepted,ok,,2",
        "8,Bob,2,2,accepted,ok,,",
        ",Bob,1,2,missing,,,",
    ]


@pytest.mark.parametrize("puzzle", registry.BUILTIN.values(), ids=registry.BUILTIN)
def test_exports_pass(puzzle):
    domain, rows, table = within(puzzle, R=(1, 4), C=(1, 4)), [], io.StringIO()
    for run in domain.runs():
        for params in puzzle.space.instances(run):
            answer = gridproof.solve(puzzle.id, **params)
            rows.append({**params, "solvable": bool(answer), "answer": answer})
    csv.writer(table).writerows([rows[0], *(map(json.dumps, row.values()) for row in rows)])
    for export in (table.getvalue(), "\n".join(map(json.dumps, rows))):
        grades, _ = grade(export, puzzle, required=domain)
        assert (grades.verdict, grades.accepted) == ("passed", domain.instances)
        assert grades.students == []


def test_the_grades_show_the_first_illegal_move_of_a_short_answer():
    _, [row] = grade("R,C,answer\n1,4,0 2\n")
    assert (row["code"], row["step"]) == ("wrong_length", "")
    assert (row["first_illegal"], row["first_illegal_step"]) == ("not_heads", "1")
    assert row["first_illegal_message"] == "Move 1 takes coin 2 at (0, 2), which is tails up."


def test_a_file_for_another_puzzle_is_named():
    lilypads = "name,R,C,r0,c0,answer\nAnn,1,2,0,0,0 0 0 1\nAnn,1,2,0,1,0 0 0 0\n"
    with pytest.raises(ChoiceNeeded, match=r"`--name-column`.*fit the puzzle lilypads"):
        grade(lilypads)
    assert grade(lilypads, name_columns=["name"])[0].other_puzzle == "lilypads"
    assert grade("R,C,answer\n1,3,0 2 1\n")[0].other_puzzle is None
    with pytest.raises(ChoiceNeeded, match=r"for r0, c0.*`--column") as refusal:
        grade("R,C,answer\n1,1,0\n", LILYPADS)
    assert set(refusal.value.options) == {"collect-all-coins", "click-on-all"}


def test_the_smallest_failures_are_listed_and_all_are_counted():
    grades, _ = grade("R,C,answer\nx,1,0\n" + "".join(f"1,{C},-1\n" for C in range(99, 0, -1)))
    assert grades.rejected == 100
    assert [f.params["C"] for f in grades.failures] == list(range(1, LISTED + 1))


def test_a_vast_missing_range_is_counted_rather_than_listed():
    domain = within(LILYPADS, R=(1, 100), C=(1, 100))
    rows = "".join(f"student {n},1,1,0,0,0 0\n" for n in range(50))
    grades, results = grade("name,R,C,r0,c0,answer\n" + rows, LILYPADS, required=domain)
    assert (grades.verdict, grades.missing) == ("incomplete", 50 * (domain.instances - 1))
    assert grades.missing_rows[0].params == {"R": 1, "C": 2, "r0": 0, "c0": 0}
    assert len(results) == 50 + MAX_MISSING_LINES + 50
    assert f"{domain.instances - 1 - MAX_MISSING_LINES // 50:,} more" in results[-1]["message"]


def test_a_broken_row_is_neither_missing_nor_a_new_student():
    content = 'name,R,C,answer\nAnn,1,1,"0\n"Bob\n'
    grades, _ = grade(content + "Ann,1,2,0 1\n", required=within(COINS, R=(1, 1), C=(1, 2)))
    assert (grades.accepted, grades.rejected, grades.missing) == (1, 2, 0)


@pytest.mark.parametrize(
    "content", ["R,C,answer\n1,2,2 0 1\n2,2,0", '{"R":1,"C":2,"answer":[2,0,1]}']
)
def test_a_count_is_read_only_if_declared(content):
    assert grade(content, counted=True)[0].verdict == "passed"
    assert grade(content)[0].accepted == 0


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\0=1", "a;=1", 'a; "-1'])
def test_no_result_can_become_a_formula(name):
    _, [row] = grade(json.dumps({"name": name, "R": 1, "C": 1, "answer": "x;=1"}))
    assert row["name"]
    for cell in ";".join(row.values()).split(";"):
        assert not cell.lstrip(' \t"').startswith(("=", "+", "-", "@"))


def test_reports_hold_only_what_can_be_stored():
    names = ["a\0b", "x" * 5000 + "1", "x" * 5000 + "2"]
    rude = replace(COINS, validate=lambda answer, R, C: Verdict.reject("\0", "\udc80" * 5000))
    rows = [{"name": name, "R": 1, "C": 1, "answer": [2**53]} for name in names]
    findings, _ = findings_and_lines(json.dumps(rows), rude)
    stored = json.dumps(findings.to_json(), ensure_ascii=False).encode().decode()
    assert "\\u0000" not in stored
    assert len(stored) < 5000
    assert len(findings.students) == len(findings.failures.entries) == 3


def test_names_that_look_the_same_are_one_student():
    grades, _ = grade("name,R,C,answer\nZo\u00eb Li,1,1,0\n Zoe\u0308\u00a0 Li\u200b\0,1,1,0\n")
    assert [(student.name, student.duplicates) for student in grades.students] == [("Zoë Li", 1)]


def test_names_are_limited():
    with pytest.raises(ChoiceNeeded, match="different names"):
        grade("name,R,C,answer\n" + "".join(f"{n},1,1,0\n" for n in range(MAX_NAMES + 1)))


def test_rows_are_limited():
    with pytest.raises(InvalidInput, match="limit of 2 rows"):
        grade("R,C,answer\n" + "1,1,0\n" * 3, settings=Settings(max_upload_rows=2))


def test_each_student_gets_one_mark():
    rows = "=Li,a@x.test,1,1,0\n=Li,b@x.test,1,1,1\nAnn,c@x.test,1,2,0 1\n"
    required = within(COINS, R=(1, 1), C=(1, 1))
    findings, _ = findings_and_lines("name,Email,R,C,answer\n" + rows, required=required)
    assert marks(findings, range_required=True).decode().splitlines() == [
        "name,account,mark,accepted,rejected,unproven,duplicates,missing,solved",
        "'=Li (a@x.test),a@x.test,passed,1,0,0,0,0,1",
        "'=Li (b@x.test),b@x.test,failed,0,1,0,0,0,0",
        "Ann,c@x.test,incomplete,1,0,0,0,1,1",
    ]
    alone, _ = findings_and_lines("R,C,answer\n1,1,0\n")
    assert marks(alone, range_required=False).splitlines()[1:] == [b",,passed,1,0,0,0,,1"]


def test_a_grid_past_the_limit_costs_one_row():
    grades, _ = grade("R,C,answer\n9,9,{ }\n1,1,0\n", settings=Settings(max_cells=80))
    assert grades.accepted == 1
    assert "limit of 80 cells" in grades.failures[0].message


def test_an_unproven_row_is_neither_accepted_nor_rejected():
    grades, results = grade("R,C,answer\n2,2,{ }\n1,1,0\n", replace(COINS, check_certificate=None))
    assert (grades.verdict, grades.accepted, grades.rejected) == ("incomplete", 1, 0)
    assert (grades.unproven, grades.missing, results[0]["result"]) == (1, 0, "unproven")


def test_a_plugins_failure_is_not_a_rows():
    def crash(answer, R, C):
        raise PluginError("It crashed.")

    with pytest.raises(PluginError):
        grade("R,C,answer\n1,1,0\n", replace(COINS, validate=crash))


@pytest.mark.parametrize(
    "filler",
    ["\n" * 10**5, ",,\n" * 10**5, "R,C,answer\n" * 100, "1,1,0\n" * 100],
    ids=["blank", "empty", "headers", "rows"],
)
def test_a_grading_can_be_cancelled_anywhere(filler):
    calls = iter(range(50))

    def checkpoint():
        if next(calls, None) is None:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        grade(f"R,C,answer\n{filler}1,1,0", checkpoint=checkpoint)


def test_repeats_do_not_add_to_what_is_solved():
    rows = "a,1,2,0 0\na,1,2,0 1\na,1,2,0 1\na,1,1,0\na,1,1,0\na,1,3,0\nb,1,1,0\n"
    grades, _ = grade("name,R,C,answer\n" + rows)
    assert [(s.accepted, s.solved) for s in grades.students] == [(4, 2), (1, 1)]
    assert grades.solved == 3


def test_a_valid_answer_to_an_impossible_instance_is_accepted_but_does_not_pass():
    wrong = gridproof.Puzzle(
        id="wrong",
        rules="",
        rows=COINS.rows,
        cols=COINS.cols,
        solve=lambda R, C: gridproof.Impossible("No."),
        validate=COINS.validate,
    )
    grades, _ = grade("R,C,answer\n1,2,0 1\n1,2,0 1\n", wrong)
    assert (grades.verdict, grades.accepted, grades.refuted) == ("failed", 2, [{"R": 1, "C": 2}])


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [
        (b"R,C,note,answer\n", b"1,1,%s,0\n", b""),
        (b"[", b'{"R":1,"C":1,"n":"%s","answer":0},', b"]"),
    ],
    ids=["csv", "json"],
)
def test_a_large_file_is_never_held_whole(tmp_path, start, row, end):
    path = tmp_path / "large"
    with path.open("wb") as file:
        file.writelines([start, *[row % (b"x" * 10**5)] * 200, end])
    tracemalloc.start()
    try:
        with path.open("rb") as file:
            answers = AnswerFile(COINS, file, Choices(), SETTINGS)
            grades = grade_file(answers, None, io.StringIO())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (grades.accepted, grades.rejected) == (200, 0)
    assert peak < path.stat().st_size / 4
    path.unlink()
