"""Class files: whose each row is, and which lines are nobody's."""

import json

import pytest

from gridproof.errors import InvalidInput
from gridproof.space import Domain
from tests.unit.test_grading import COINS, grade

BOTH = Domain.checked(COINS, 1, (1, 2))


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
        ("Student No.", "007", "7", ["Student No."]),
        ("SIS User ID,Comment", "1,late", "2,fine", ["SIS User ID"]),
        ("Name,Email,Section", "a,a@x.test,A", "b,b@x.test,B", ["Name"]),
        ("First name,Username", "S,s1", "T,s2", ["Username"]),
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
        ("Name,Email", "Li,a@x.test", "Li,b@x.test", "Email"),
        ("Name,Email", ",a@x.test", ",b@x.test", "Email"),
        ("Name,Email", "Li,a@x.test", "Lee,a@x.test", "Name"),
        ("Student,ID", "Li,1", "Li,2", "ID"),
        ("Name,Student", "Quiz,a", "Quiz,b", "Student"),
        ("Opiskelija", "a", "b", "Opiskelija"),
        ("Matr.", "10001", "10002", "Matr."),
        ("", "a", "b", "column 1"),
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
        ("name,Email", "Ann,a@x.test", "Ann,A@X.test"),
        ("name,Approach", "Ann,by hand", "Ann,a program"),
        ("Course,Comments,Zeit,ok,", "CS1,easy,2026-01-02T10:00Z,true,0", "CS1,hard,3:04 PM,no,1"),
    ],
)
def test_one_student_stays_one(headings, first, second):
    assert grade(halves(headings, first, second), required=BOTH)[0].verdict == "passed"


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
    with pytest.raises(InvalidInput, match="2 required rows have no name"):
        grade(halves("name", "", "") + "Ann,1,1,0\nAnn,1,2,0 1\n", required=BOTH)


def test_another_encoding_must_be_named():
    content = halves("name", "甲1", "臭1").encode("shift_jis")
    with pytest.raises(InvalidInput, match="`--encoding`"):
        grade(content, required=BOTH)
    with pytest.raises(InvalidInput, match="cannot be decoded"):
        grade(content, encoding="utf-8")
    grades, _ = grade(content, required=BOTH, encoding="shift_jis")
    assert [(s.name, s.missing) for s in grades.students] == [("甲1", 1), ("臭1", 1)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_accent_far_into_a_file_is_read(encoding):
    rows = f"Li,1,1,{'x' * 10**5},0\n" * 6 + f"Zoë,1,1,{'a café; ' * 50_000},0\n"
    grades, _ = grade(("name,R,C,note,answer\n" + rows).encode(encoding))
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
        "Sum,1,2,0 1\nSum,1,2,",
        "s01,1,2,0 1\n#7,1,2,",
        "s01,1,2,0 1\nBob",
    ],
)
def test_a_students_broken_row_is_never_skipped(rows):
    grades, _ = grade(f"name,R,C,answer\n{rows}\n")
    assert (grades.accepted, grades.rejected, grades.skipped) == (1, 1, 0)


def test_a_row_sorted_above_the_header_is_graded():
    grades, _ = grade("Ann,1,2,1 0\nname,R,C,answer\nZoe,1,2,0 1\n")
    assert [(failure.line, failure.name) for failure in grades.failures] == [(1, "Ann")]


def test_a_broken_object_still_has_its_student():
    good = '{"name":"Bob","R":1,"C":1,"answer":[0]}'
    grades, _ = grade('{"name":"Ann","R":1,"C":2,"answer":[0,\n' + good)
    assert [(f.name, f.params) for f in grades.failures] == [("Ann", {"R": 1, "C": 2})]


def test_quotes_that_never_close_are_not_followed_for_ever():
    with pytest.raises(InvalidInput, match="too many quotes"):
        grade("R,C,answer\n1,1,0\n" + f'a",{"x" * 1000},"\n' * 2000)
