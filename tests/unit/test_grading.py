"""Verdicts, totals and the results file."""

import csv
import io
import json
import tracemalloc
from dataclasses import replace

import pytest

import gridproof
from gridproof import Verdict, registry
from gridproof.errors import LimitExceeded, PluginError
from gridproof.findings.grade_report import Grades, grades_in
from gridproof.findings.untyped import LISTED
from gridproof.grading import Options, Progress, grade_file
from gridproof.grading.gradebook import MAX_MISSING_LINES
from gridproof.grading.grader import MAX_EMPTY_GRIDS
from gridproof.grading.roster import MAX_NAMES
from gridproof.space import Domain, instance_at, instance_count

COINS, LILYPADS = registry.get("collect-all-coins"), registry.get("lilypads")


def grade(content, puzzle=COINS, progress=None, **options):
    """The totals, and the lines of the results file."""
    data, results = content.encode() if isinstance(content, str) else content, io.StringIO()
    findings = grade_file(
        puzzle, io.BytesIO(data), results, Options(**options), progress or Progress()
    )
    return Grades(**grades_in(findings)), list(csv.DictReader(io.StringIO(results.getvalue())))


def test_a_class():
    grades, results = grade(
        "name,R,C,answer\nBob,1,3,0 2 1\nann,1,1,0\nann,1,2,0 1\nann,1,3,0 1 2\n"
        "Bob,1,1,{ }\nBob,1,3,0 1 2\nBob,2,2,{ }\n",
        required=Domain.checked(COINS, 1, (1, 3)),
    )
    assert (grades.verdict, grades.accepted, grades.rejected) == ("failed", 5, 2)
    assert (grades.duplicates, grades.missing) == (1, 1)
    assert grades.reasons == {"not_heads": 1, "solution_exists": 1}
    assert [tuple(student.model_dump().values()) for student in grades.students] == [
        ("ann", 3, 0, 0, 0, 0, 3),
        ("Bob", 2, 2, 0, 1, 1, 2),
    ]
    assert [(f.line, f.name, f.params, f.step, f.answer) for f in grades.failures] == [
        (6, "Bob", {"R": 1, "C": 1}, None, []),
        (2, "Bob", {"R": 1, "C": 3}, 1, [0, 2, 1]),
    ]
    assert [(row.name, row.line, row.first_line) for row in grades.duplicate_rows] == [
        ("Bob", 7, 2)
    ]
    assert [(row.name, row.params) for row in grades.missing_rows] == [("Bob", {"R": 1, "C": 2})]
    assert [",".join(list(row.values())[:-1]) for row in results if row["name"] == "Bob"] == [
        "2,Bob,1,3,rejected,not_heads,1,",
        "6,Bob,1,1,rejected,solution_exists,,",
        "7,Bob,1,3,accepted,ok,,2",
        "8,Bob,2,2,accepted,ok,,",
        ",Bob,1,2,missing,,,",
    ]


@pytest.mark.parametrize("puzzle", registry.BUILTIN.values(), ids=registry.BUILTIN)
def test_exports_pass(puzzle):
    domain, rows, table = Domain.checked(puzzle, (1, 4), (1, 4)), [], io.StringIO()
    for R, C in domain.sizes():
        for index in range(instance_count(puzzle, R, C)):
            params = instance_at(puzzle, R, C, index)
            answer = gridproof.solve(puzzle.id, **params)
            rows.append({**params, "solvable": bool(answer), "answer": answer})
    csv.writer(table).writerows([rows[0], *(map(json.dumps, row.values()) for row in rows)])
    for export in (table.getvalue(), "\n".join(map(json.dumps, rows))):
        grades, _ = grade(export, puzzle, required=domain)
        assert (grades.verdict, grades.accepted) == ("passed", domain.instances)
        assert grades.students == []


def test_the_smallest_failures_are_listed_and_all_are_counted():
    grades, _ = grade("R,C,answer\nx,1,0\n" + "".join(f"1,{C},-1\n" for C in range(99, 0, -1)))
    assert grades.rejected == 100
    assert [f.params["C"] for f in grades.failures] == list(range(1, LISTED + 1))


def test_a_vast_missing_range_is_counted_rather_than_listed():
    domain = Domain.checked(LILYPADS, (1, 1000), (1, 1000))
    rows = "".join(f"student {n},1,1,0,0,0 0\n" for n in range(50))
    grades, results = grade("name,R,C,r0,c0,answer\n" + rows, LILYPADS, required=domain)
    assert (grades.verdict, grades.missing) == ("incomplete", 50 * (domain.instances - 1))
    assert grades.missing_rows[0].params == {"R": 1, "C": 2, "r0": 0, "c0": 0}
    assert len(results) == 50 + MAX_MISSING_LINES + 50
    assert f"{domain.instances - 1 - MAX_MISSING_LINES // 50:,} more" in results[-1]["message"]


def test_a_broken_row_is_neither_missing_nor_a_new_student():
    content = 'name,R,C,answer\nAnn,1,1,"0\n"Bob\n'
    grades, _ = grade(content + "Ann,1,2,0 1\n", required=Domain.checked(COINS, 1, (1, 2)))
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
    names = ["a\0b", "\ud800", "x" * 5000 + "1", "x" * 5000 + "2"]
    rude = replace(COINS, validate=lambda answer, R, C: Verdict.reject("\0", "\udc80" * 5000))
    rows = [{"name": name, "R": 1, "C": 1, "answer": [2**53]} for name in names]
    grades, _ = grade(json.dumps(rows), rude)
    stored = grades.model_dump_json()
    assert "\\u0000" not in stored
    assert len(stored) < 5000
    assert len(grades.students) == 4
    assert [failure.answer for failure in grades.failures] == [None] * 4


def test_names_that_look_the_same_are_one_student():
    grades, _ = grade("name,R,C,answer\nZo\u00eb Li,1,1,0\n Zoe\u0308\u00a0 Li\u200b\0,1,1,0\n")
    assert [(student.name, student.duplicates) for student in grades.students] == [("Zoë Li", 1)]


def test_names_are_limited():
    with pytest.raises(LimitExceeded, match="different names"):
        grade("name,R,C,answer\n" + "".join(f"{n},1,1,0\n" for n in range(MAX_NAMES + 1)))


def test_a_grid_past_the_limit_costs_one_row():
    grades, _ = grade("R,C,answer\n9,9,{ }\n1,1,0\n", max_cells=80)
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
    class Cancelled(Progress):
        calls = 0

        def checkpoint(self):
            self.calls += 1
            if self.calls == 50:
                raise InterruptedError

    with pytest.raises(InterruptedError):
        grade(f"R,C,answer\n{filler}1,1,0", progress=Cancelled())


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


def test_the_work_on_empty_answers_is_bounded(monkeypatch):
    judged = []

    def check(puzzle, params, answer, counted):
        judged.append(params)
        return Verdict.reject("solution_exists", "It can be solved.")

    monkeypatch.setattr("gridproof.grading.grader.check_answer", check)
    header = "R,C,r0,c0,answer\n"
    assert grade(header + "1000,1000,0,0,{}\n" * 500, LILYPADS)[0].rejected == 500
    judged.clear()
    with pytest.raises(LimitExceeded, match="empty answers"):
        grade(header + "".join(f"1000,1000,0,{c0},{{}}\n" for c0 in range(500)), LILYPADS)
    assert len(judged) == MAX_EMPTY_GRIDS + 1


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
        file.writelines([start, *[row % (b"x" * 10**5)] * 800, end])
    tracemalloc.start()
    try:
        with path.open("rb") as file:
            grades = grade_file(COINS, file, io.StringIO(), Options(), Progress())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (grades.accepted, grades.rejected) == (800, 0)
    assert peak < path.stat().st_size * 0.6
    path.unlink()
