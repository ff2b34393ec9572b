"""Class files: whose each row is, and which lines are nobody's."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridproof.errors import InvalidInput
from gridproof.reading.choices import ChoiceNeeded
from tests.unit.test_grading import COINS, grade, within

BOTH = within(COINS, R=(1, 1), C=(1, 2))
SAMPLE_RANGE = within(COINS, R=(1, 1), C=(2, 3))
ROLES = ("R", "C", "answer")
CLASSES = Path(__file__).with_name("classes")


def marks_in(content, **options):
    return {student.name: student.verdict for student in grade(content, **options)[0].students}


def halves(headings, first, second):
    """Two students who have one answer each. Taken for one, they would pass."""
    return f"{headings},R,C,answer\n{first},1,1,0\n{second},1,2,0 1\n"


@pytest.mark.parametrize(
    ("headings", "first", "second", "used"),
    [
        ("First name,Last name", "S,01", "S,02", ["First name", "Last name"]),
        ("Surname,Given name", "Li,A", "Li,B", ["Surname", "Given name"]),
        ("first_name,last_name", "A B,C", "A,B C", ["first_name", "last_name"]),
        ("Name,Vorname", "Li,A", "Li,B", ["Name", "Vorname"]),
        ("Nom,Prénom", "Li,A", "Li,B", ["Nom", "Prénom"]),
        ("Student", "a", "b", ["Student"]),
        ("Student's name:", "a", "b", ["Student's name:"]),
        ("What is your name?", "Strauß", "Strauss", ["What is your name?"]),
        ("Timestamp,E-mail Address", "1/2/26,a@x.test", "1/2/26,b@x.test", ["E-mail Address"]),
        ("User ID", "ann", "bo", ["User ID"]),
        ("Student No.", "007", "7", ["Student No."]),
        ("SIS User ID,Comment", "1,late", "2,fine", ["SIS User ID"]),
        ("Name,Email,Section", "a,a@x.test,A", "b,b@x.test,B", ["Name", "Email"]),
        ("First name,Username", "S,s1", "T,s2", ["First name", "Username"]),
        ("Name,Email", "Li,a@x.test", "Li,b@x.test", ["Name", "Email"]),
        ("Name,Email", ",a@x.test", ",b@x.test", ["Name", "Email"]),
        ("Name,Email", "Li,home@x.test", "Lee,home@x.test", ["Name", "Email"]),
        ("Name,Student ID", "Li,1", "Li,2", ["Name", "Student ID"]),
        ("name,id,sis_id", "Li,11,", "Li,12,", ["name", "id", "sis_id"]),
    ],
)
def test_students_are_told_apart(headings, first, second, used):
    objects = [
        dict(zip(headings.split(","), cells.split(","), strict=True))
        | {"R": 1, "C": C, "answer": answer}
        for cells, C, answer in ((first, 1, [0]), (second, 2, [0, 1]))
    ]
    for content in (halves(headings, first, second), json.dumps(objects)):
        grades, _ = grade(content, required=BOTH)
        assert (grades.verdict, grades.name_columns) == ("incomplete", used)
        assert [(student.solved, student.missing) for student in grades.students] == [(1, 1)] * 2


@pytest.mark.parametrize(
    ("headings", "first", "second", "telling"),
    [
        ("Name,Email,Lab", "Li,a@x.test,A", "Li,,B", "Lab"),
        ("Email,Wer", "anonymous,a", "anonymous,b", "Wer"),
        ("Name,Teacher email,Lab", "Li,t@x.test,A", "Li,t@x.test,B", "Lab"),
        ("Name,Comment", "Li,by hand", "Li,a program", "Comment"),
        ("Name,Timestamp", "Li,2026-01-02T10:00Z", "Li,2026-01-02T11:00Z", "Timestamp"),
        ("Name,Repeating", "Li,yes", "Li,no", "Repeating"),
        ("Name,solvable", "Li,true", "Li,false", "solvable"),
        ("Name,Login", "? ?,a", "? ?,b", "Login"),
        ("ID", "1", "2", "ID"),
        ("Student,ID", "Li,17", "Li,42", "ID"),
        ("Name,Born", "Li,2011-03-04", "Li,2011-09-21", "Born"),
        ("Name,Lab", "Li,Mon 9:00", "Li,Tue 9:00", "Lab"),
        ("Name,r0", "Li,A", "Li,B", "r0"),
        ("Name,Approach", "Ann,by hand", "Ann,a program", "Approach"),
        ("Name,Student", "Quiz,a", "Quiz,b", "Student"),
        ("Opiskelija", "a", "b", "Opiskelija"),
        ("Matr.", "10001", "10002", "Matr."),
        ("", "a", "b", "(column 1)"),
        ("First name,Sukunimi", "S,a", "S,b", "Sukunimi"),
        ("Name,Who", ",a", ",b", "Who"),
        ("Name,Login", "??,a", "??,b", "Login"),
        ("Student ID,Seat", "1.23E+11,1", "1.23E+11,2", "Seat"),
    ],
)
def test_a_doubt_about_names_is_settled_by_choosing(headings, first, second, telling):
    content = halves(headings, first, second)
    with pytest.raises(InvalidInput, match="`--name-column`"):
        grade(content, required=BOTH)
    grades, _ = grade(content, required=BOTH, name_columns=[telling.upper()])
    assert (grades.verdict, len(grades.students), grades.name_columns) == (
        "incomplete",
        2,
        [telling],
    )


@pytest.mark.parametrize(
    ("headings", "first", "second"),
    [
        ("name", "Ann Li", " ANN  li "),
        ("name", "Jo-Ann O'Neil", "Jo–Ann O’Neil"),
        ("name,Email", "Ann,a@x.test", "Ann,A@X.test"),
        ("name,Email,Comment,Score", "Ann,a@x.test,by hand,3", "Ann,a@x.test,a program,5"),
        ("ID,Email,name", "107,a@x.test,Ann", "112,a@x.test,Ann"),
        ("name,ID number,Username,Time", "Ann,,ann,9:00", "Ann,,ann,9:05"),
    ],
)
def test_one_student_stays_one(headings, first, second):
    assert grade(halves(headings, first, second), required=BOTH)[0].verdict == "passed"


words = st.text("abcdeilmnorstuAENÉñøßλЖ名番", min_size=3, max_size=8)
#: None of these is a heading that the reader knows, but some look like one.
headings = st.tuples(st.sampled_from(["", "Name ", "Student ", "Note ", "Time "]), words).map(
    lambda parts: f"{parts[0]}zq{parts[1]}"
)
identities = st.one_of(
    st.lists(kind, min_size=2, max_size=4, unique_by=lambda cell: cell.lower())
    for kind in (words.map("x{}".format) | st.just(""), st.integers(0, 10**9).map(str))
)


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.sampled_from(["Name", "First name", "Email", "Wer"]), headings, identities, st.data())
def test_no_heading_pools_students(known, invented, students, data):
    """Namesakes share out a range between them, and only one column tells them apart."""
    owners = data.draw(st.permutations(students * data.draw(st.integers(1, 2))))
    order = data.draw(st.permutations([known, invented, "R", "C", "answer"]))
    rows = [
        {known: "Ana", invented: owner, "R": 1, "C": C, "answer": list(range(C))}
        for C, owner in enumerate(owners, 1)
    ]
    table = [order, *([str(row[title]) for title in order] for row in rows)]
    content = data.draw(st.sampled_from([json.dumps(rows), "\n".join(map("\t".join, table))]))
    required = within(COINS, R=(1, 1), C=(1, len(rows)))
    with pytest.raises(ChoiceNeeded) as refusal:
        grade(content, required=required)
    assert set(refusal.value.suggested) <= set(refusal.value.options)
    grades, _ = grade(content, required=required, name_columns=refusal.value.suggested)
    assert [student.verdict for student in grades.students] == ["incomplete"] * len(students)


def test_a_second_surname_column_is_offered():
    content = (CLASSES / "surnames.csv").read_bytes()
    with pytest.raises(ChoiceNeeded, match="`--name-column`") as refusal:
        grade(content, required=BOTH)
    assert refusal.value.suggested == ["Nombre", "Primer apellido"]
    assert "--" not in refusal.value.problem
    grades, _ = grade(content, required=BOTH, name_columns=refusal.value.suggested)
    assert [student.name for student in grades.students] == ["Ana López", "Ana Núñez"]
    assert grades.verdict == "incomplete"


def test_a_forms_response_numbers_are_not_students():
    grades, _ = grade((CLASSES / "response-ids.csv").read_bytes(), required=BOTH)
    assert (grades.verdict, [student.name for student in grades.students]) == (
        "passed",
        ["Ada Field"],
    )


def graded_sample(name, required=SAMPLE_RANGE, **choices):
    grades, _ = grade((CLASSES / name).read_bytes(), required=required, **choices)
    return {student.name: student.verdict for student in grades.students}, grades


@pytest.mark.parametrize(
    ("name", "suggested", "marks"),
    [
        ("roll.csv", ["Roll"], {"1": "incomplete", "2": "incomplete"}),
        (
            "section.csv",
            ["Name", "Time"],
            {"S1 Mon 9:00": "incomplete", "S1 Tue 11:00": "incomplete"},
        ),
        (
            "numbered.csv",
            ["Nr.", "Nachname", "Vorname"],
            {"1 A Eins": "incomplete", "2 B Zwei": "incomplete", "3 B Zwei": "incomplete"},
        ),
        (
            "dutch.csv",
            ["Voornaam", "Achternaam"],
            {"Een A": "incomplete", "Een C": "incomplete", "Twee B": "passed"},
        ),
    ],
)
def test_the_suggested_columns_separate_the_whole_file(name, suggested, marks):
    with pytest.raises(ChoiceNeeded, match="`--name-column`") as refusal:
        graded_sample(name)
    assert refusal.value.suggested == suggested
    found, grades = graded_sample(name, name_columns=suggested)
    assert (found, grades.differences) == (marks, [])


def test_the_report_says_where_rows_under_a_chosen_name_differ():
    _, grades = graded_sample("dutch.csv", name_columns=["Voornaam"])
    assert [difference.model_dump() for difference in grades.differences] == [
        {"column": "Achternaam", "name": "Een", "lines": (2, 5), "cells": ("A", "C")}
    ]


@pytest.mark.parametrize("chosen", [[], ["Last name", "First name"]])
def test_a_name_of_question_marks_has_lost_its_letters(chosen):
    with pytest.raises(ChoiceNeeded, match=r"'\?' on line 2 has lost its letters"):
        graded_sample("lost-letters.csv", name_columns=chosen)


@pytest.mark.parametrize("chosen", [[], ["Name"]])
def test_answers_without_a_name_need_a_choice(chosen):
    with pytest.raises(ChoiceNeeded, match=r"none on lines 3, 5\..*`--unnamed above`"):
        graded_sample("merged.csv", None, name_columns=chosen)
    found, _ = graded_sample("merged.csv", name_columns=chosen, unnamed="above")
    assert found == {"S1": "failed", "S2": "passed"}


@pytest.mark.parametrize("mark", ["-", '""""', "〃"])
def test_a_dash_or_a_ditto_mark_is_no_name(mark):
    content = f"Name,R,C,answer\nAnn,1,1,0\n{mark},1,2,1 0\nBo,1,1,0\n{mark},1,2,0 1\n"
    with pytest.raises(ChoiceNeeded, match="none on lines 3, 5"):
        grade(content)
    assert marks_in(content, unnamed="above") == {"Ann": "failed", "Bo": "passed"}


@pytest.mark.parametrize(("start", "rest"), [("Bo,,,", {"Bo": "failed"}), ('"Bo', {"": "failed"})])
def test_a_student_whose_first_row_has_no_answer_lends_none_to_the_one_above(start, rest):
    content = f"Name,R,C,answer\nAnn,1,1,0\n{start}\n,1,2,0 1\n"
    assert marks_in(content, required=BOTH, unnamed="above") == {"Ann": "incomplete"} | rest


def test_joined_files_may_head_their_names_differently():
    content = "Name,R,C,answer\nAnn,1,1,0\nR,C,answer,Student\n1,2,0 1,Ann\n"
    assert marks_in(content, required=BOTH) == {"Ann": "passed"}


@pytest.mark.parametrize("chosen", [[], ["Name", "Lab"]])
def test_an_account_or_a_section_does_not_stand_in_for_a_name(chosen):
    with pytest.raises(ChoiceNeeded, match="none on line 3"):
        grade(halves("Name,Email,Lab", "Li,a@x.test,A", ",a@x.test,A"), name_columns=chosen)


def test_an_account_that_several_names_share_settles_nothing():
    content = halves("Name,Email,Lab", "Li,t@x.test,A", "Li,t@x.test,B") + "Bo,t@x.test,A,1,1,0\n"
    with pytest.raises(ChoiceNeeded, match="'Lab'"):
        grade(content)


@pytest.mark.parametrize(
    ("name", "headings", "marks", "skipped"),
    [
        ("canvas.csv", ["5501: R", "5502: C", "5503: answer"], ["S1", "S2"], []),
        ("moodle.csv", ["Response 1", "response 2", "Response3"], ["A S1", "B S2"], [6]),
    ],
)
def test_a_learning_platforms_export_takes_one_more_command(name, headings, marks, skipped):
    with pytest.raises(ChoiceNeeded, match=f"`--column.*'{headings[0]}'"):
        graded_sample(name)
    found, grades = graded_sample(name, columns=dict(zip(ROLES, headings, strict=True)))
    assert found == dict(zip(marks, ["passed", "failed"], strict=True))
    assert [row.line for row in grades.skipped_rows] == skipped


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Quiz\nname;Lab;h;w;moves\nAnn;C;1;2;0 1\n", {"R": "h", "C": "w", "answer": "moves"}),
        ("name,C,R,answer\nAnn,1,2,0 1\n", {"R": "C", "C": "R"}),
        ("name,R,C,answer,answer\nAnn,1,2,1 0,0 1\n", {"answer": "answer (column 5)"}),
        ("name,R,C,\nAnn,1,2,0 1\n", {"answer": "(column 4)"}),
        (f"name,R,C,{'Which way? ' * 30}\nAnn,1,2,0 1\n", {"answer": "Which way? " * 30}),
        ('{"name":"Ann","R":1,"C":2,"x=y":[0,1]}', {"answer": "x=y"}),
    ],
    ids=["unknown", "swapped", "repeated", "blank", "long", "json"],
)
def test_any_heading_can_be_given_a_role(content, columns):
    _, [row] = grade(content, columns=columns)
    assert [row[key] for key in ("name", "R", "C", "result")] == ["Ann", "1", "2", "accepted"]


def test_a_first_row_whose_cells_choose_the_columns_is_still_graded():
    columns = {"R": "1", "C": "2", "answer": "1 0"}
    _, results = grade("Ann,1,2,1 0\nBo,2,1,1 0\n", columns=columns, name_columns=["Ann"])
    assert [(row["name"], row["R"]) for row in results] == [("Ann", "1"), ("Bo", "2")]


@pytest.mark.parametrize(
    ("rows", "marks"),
    [
        ("Ann,a@x.test,1,1,0\nBo,b@x.test,,,", {"Ann": "passed", "Bo": "failed"}),
        ("Ann,,1,1,0\nOverall average,,,,", {"Ann": "passed", "Overall average": "failed"}),
        ('Ann,a@x.test,1,1,0\nAnn,"a@x.test,1,2,0', {"Ann": "failed"}),
        (
            "Ann,a@x.test,1,1,0\nAnn,b@x.test,1,2",
            {"Ann (a@x.test)": "passed", "Ann (b@x.test)": "failed"},
        ),
    ],
)
def test_a_row_that_may_be_a_students_counts(rows, marks):
    assert marks_in(f"name,Email,R,C,answer\n{rows}\n") == marks


def test_a_wrong_row_is_not_charged_to_a_namesake():
    with pytest.raises(ChoiceNeeded, match="'Clase'"):
        grade("name,Clase,R,C,answer\nAna,A,1,1,0\nAna,B,1,x,0\n")


def test_a_name_that_is_no_text_is_refused():
    with pytest.raises(ChoiceNeeded, match="lost its letters"):
        grade(json.dumps({"name": "\ud800", "R": 1, "C": 1, "answer": [0]}))


def test_a_name_keeps_the_joiners_that_shape_it():
    name = "مهدی\u200cپور"
    assert grade(f"name,R,C,answer\n{name},1,1,0\n")[0].students[0].name == name


def test_two_students_never_show_the_same_name():
    grades, _ = grade(halves("First name,Last name", "A B,C", "A,B C"))
    assert [student.name for student in grades.students] == ["A B C", "A B C (2)"]


def test_a_file_can_be_declared_one_persons():
    grades, _ = grade(halves("Method", "a", "b"), required=BOTH, name_columns=["none"])
    assert (grades.verdict, grades.students, grades.name_columns) == ("passed", [], [])


def test_several_columns_can_be_chosen_but_not_an_absent_one():
    content = halves("name,Section", "Li,A", "Li,B")
    grades, _ = grade(content, name_columns=["Section", "name"])
    assert [student.name for student in grades.students] == ["Li A", "Li B"]
    with pytest.raises(InvalidInput, match=r"no column 'Group'.*'name', 'Section'"):
        grade(content, name_columns=["Group"])


def test_rows_without_a_name_cannot_make_a_class_pass():
    content = halves("name", "", "") + "Ann,1,1,0\nAnn,1,2,0 1\n"
    grades, _ = grade(content, required=BOTH, unnamed="apart")
    assert (grades.verdict, grades.unnamed) == ("incomplete", 2)
    assert [(s.name, s.verdict) for s in grades.students] == [("", "incomplete"), ("Ann", "passed")]


def test_another_encoding_must_be_named():
    content = (CLASSES / "shift-jis.csv").read_bytes()
    with pytest.raises(
        ChoiceNeeded, match=r"Line 2 is not utf-8.*CSV UTF-8.*`--encoding`"
    ) as error:
        grade(content, required=BOTH)
    assert "shift_jis" in error.value.options
    grades, _ = grade(content, required=BOTH, encoding="shift_jis")
    assert [(s.name, s.missing) for s in grades.students] == [("カナ", 1), ("ニナ", 1)]
    assert (grades.verdict, grades.encoding) == ("incomplete", "shift_jis")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_an_accent_far_into_a_file_is_read(encoding):
    rows = f"Li,1,1,{'x' * 10**5},0\n" * 6 + f"Zoë,1,1,{'a café; ' * 50_000},0\n"
    grades, _ = grade(("name,R,C,note,answer\n" + rows).encode(encoding), encoding=encoding)
    assert [student.name for student in grades.students] == ["Li", "Zoë"]


def test_a_heading_may_span_lines():
    grades, results = grade(
        'name,"Quiz 1\n(10 points)","R\n(rows)",C,answer:\ns01,3,1,2,0 1\ns02,3,1,3,0 1 2\n'
    )
    assert (grades.verdict, [row["line"] for row in results]) == ("passed", ["4", "5"])


@pytest.mark.parametrize(
    "units", [",(rows),(columns),(coins in order)", "text,int,int,list", "---,---,---,---"]
)
@pytest.mark.parametrize("totals", ["Total,2,5,", "TOTAL:,,,2", "Average,1,2.5,", ",Total,,"])
def test_titles_units_and_totals_are_skipped_and_listed(units, totals):
    grades, _ = grade(f"Week 3\nname,R,C,answer\n{units}\ns01,1,2,0 1\ns02,1,3,0 1 2\n{totals}\n")
    assert (grades.verdict, grades.accepted, len(grades.students)) == ("passed", 2, 2)
    assert [(row.line, row.reason, row.text) for row in grades.skipped_rows] == [
        (1, "title", "Week 3"),
        (3, "units", units),
        (6, "totals", totals),
    ]


@pytest.mark.parametrize(
    "rows",
    [
        "Ann,(rows),(columns),\ns01,1,2,0 1",
        ",one,two,0 1\ns01,1,2,0 1",
        ",(1),(2),(0 1)\ns01,1,2,0 1",
        "s01,1,2,0 1\n,(rows),(columns),",
        "s01,1,2,0 1\nSum,1,3,",
        "s01,1,2,0 1\nTotal,1,2,1 0",
        "Average,1,2,0 1\nAverage,1,2,",
        "s01,1,2,0 1\nTotal,one,2,",
        "s01,1,2,0 1\nMean,,,",
        "s01,1,2,0 1\n#7,1,2,",
        "s01,1,2,0 1\n#7,,,",
        "s01,1,2,0 1\nBob,R,C,answer",
        "s01,1,2,0 1\nBob",
    ],
)
def test_a_students_broken_row_is_never_skipped(rows):
    grades, _ = grade(f"name,R,C,answer\n{rows}\n", unnamed="apart")
    assert (grades.accepted, grades.rejected, grades.skipped) == (1, 1, 0)


def test_a_comment_in_json_is_listed():
    grades, _ = grade('{"R":1,"C":1,"answer":[0]}\n# {"R":1,"C":1,"answer":[1]}\n')
    assert [(row.line, row.reason) for row in grades.skipped_rows] == [(2, "comment")]


def test_a_heading_cannot_hide_another_column():
    with pytest.raises(ChoiceNeeded, match="'a' and 'b'"):
        grade(halves("x,x,x (column 1)", "a,1,1", "b,1,1"))


def test_a_row_sorted_above_the_header_is_graded():
    grades, _ = grade("Ann,1,2,1 0\nname,R,C,answer\nZoe,1,2,0 1\n")
    assert [(failure.line, failure.name) for failure in grades.failures] == [(1, "Ann")]


@pytest.mark.parametrize("end", ["[0,", "[0,1],}"])
def test_a_broken_object_still_has_its_student(end):
    good = '{"name":"Bob","R":1,"C":1,"answer":[0]}'
    grades, _ = grade('{"name":"Ann","R":1,"C":2,"answer":' + f"{end}\n{good}")
    assert [(f.name, f.params) for f in grades.failures] == [("Ann", {"R": 1, "C": 2})]
