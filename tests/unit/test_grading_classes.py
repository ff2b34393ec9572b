"""Class files: whose each row is, and which lines are nobody's."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridproof.errors import InvalidInput
from gridproof.reading.rows import ChoiceNeeded
from tests.unit.test_grading import COINS, grade, within

BOTH = within(COINS, R=(1, 1), C=(1, 2))
CLASSES = Path(__file__).with_name("classes")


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
        ("Student,ID", "Li,17", "Li,42", "ID"),
        ("Name,Student ID", "Li,1", "Li,2", "Student ID"),
        ("Name,Middle", "Ann,", "Ann,Mae", "Middle"),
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
        ("name,Comment,Score", "Ann,by hand,3", "Ann,a program,5"),
        ("name,Lfd. Nr", "Ann,2", "Ann,1"),
        ("ID,Email,name", "107,a@x.test,Ann", "112,a@x.test,Ann"),
        ("Course,Comments,Zeit,ok,", "CS1,easy,2026-01-02T10:00Z,true,0", "CS1,hard,3:04 PM,no,1"),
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
    for kind in (words.map("x{}".format) | st.just(""), st.integers(7, 10**9).map(str))
)


@settings(derandomize=True, database=None, deadline=None, max_examples=120)
@given(st.sampled_from(["Name", "First name", "Email", "Wer"]), headings, identities, st.data())
def test_no_heading_pools_students(known, invented, students, data):
    """Namesakes share out a range between them, and only one column tells them apart."""
    owners = data.draw(st.permutations(students * data.draw(st.integers(1, 2))))
    order = data.draw(st.permutations(["#", known, invented, "R", "C", "answer"]))
    rows = [
        {"#": C, known: "Ana", invented: owner, "R": 1, "C": C, "answer": list(range(C))}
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


@pytest.mark.parametrize(
    ("numbers", "only_numbers_rows"),
    [
        *((each, True) for each in ("1234", "0123", "3142", "1256", "1212", "0101")),
        *((each, False) for each in ("1211", "2112", "5678", "123x", "12 4")),
    ],
)
def test_a_column_may_number_the_files_rows_or_each_students(numbers, only_numbers_rows):
    rows = zip(numbers, "aabb", ["1,0", "2,0 1"] * 2, strict=True)
    content = "Nro,name,R,C,answer\n" + "".join(f"{n},{name},1,{rest}\n" for n, name, rest in rows)
    if only_numbers_rows:
        assert grade(content, required=BOTH)[0].verdict == "passed"
    else:
        with pytest.raises(ChoiceNeeded, match="'Nro'"):
            grade(content, required=BOTH)


def test_a_wrong_row_is_not_charged_to_a_namesake():
    with pytest.raises(ChoiceNeeded, match="'Clase'"):
        grade("name,Clase,R,C,answer\nAna,A,1,1,0\nAna,B,1,x,0\n")


def test_a_name_keeps_the_joiners_that_shape_it():
    name = "مهدی\u200cپور"
    assert grade(f"name,R,C,answer\n{name},1,1,0\n")[0].students[0].name == name


def test_two_students_never_show_the_same_name():
    grades, _ = grade(halves("First name,Last name", "A B,C", "A,B C"))
    assert [student.name for student in grades.students] == ["A B C", "A B C (2)"]


def test_rows_without_a_name_get_no_pass_mark():
    grades, _ = grade(halves("name", "", "") + "Ann,1,1,0\n", required=BOTH)
    assert [(s.name, s.missing, s.verdict) for s in grades.students] == [
        ("", 0, "incomplete"),
        ("Ann", 1, "incomplete"),
    ]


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


@pytest.mark.parametrize("end", ["[0,", "[0,1],}"])
def test_a_broken_object_still_has_its_student(end):
    good = '{"name":"Bob","R":1,"C":1,"answer":[0]}'
    grades, _ = grade('{"name":"Ann","R":1,"C":2,"answer":' + f"{end}\n{good}")
    assert [(f.name, f.params) for f in grades.failures] == [("Ann", {"R": 1, "C": 2})]


def test_quotes_that_never_close_are_not_followed_for_ever():
    with pytest.raises(InvalidInput, match="too many quotes"):
        grade("R,C,answer\n1,1,0\n" + f'a",{"x" * 200_000},"\n' * 40)
