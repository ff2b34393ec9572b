"""Files as people save them, and as they break them."""

import csv
import io
import json

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from gridproof.errors import InvalidInput
from gridproof.grading import answer_file
from gridproof.settings.model import Settings
from tests.unit.test_grading import grade

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=30)

CLEAN = 'name,R,C,answer\nZoë,1,3,"[0,1,2]"\nLi,1,2,"[1,0]"\n'
ROWS = [
    {"name": "Zoë", "R": 1, "C": 3, "answer": [0, 1, 2]},
    {"name": "Li", "R": 1, "C": 2, "answer": [1, 0]},
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
GOOD = '{"R":1,"C":1,"answer":[0]}'

SAME_AS_CLEAN = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "titles and gaps": 'Week 3, "R and C\n,,\n' + CLEAN.replace("\n", "\n\n, ,,\n"),
    "markdown fence": f"```csv\n{CLEAN}```\n",
    "semicolons": "sep=;\nname;R;C;answer\nZoë;1,00;3,0;{0, 1, 2}\nLi;1;2;1;0\n",
    "tabs": "name\tR\tC\tanswer\t\t\nZoë\t1\t3\t0\t1\t2\nLi\t1\t2\t1, 0\t\t\n",
    "headings": '\ufeff" Answer ", c ,note,r,NAME\n0 1 2,3,"a,\nb",1,Zoë\n "1 0" , 2 ,,1, Li\n',
    "bare lists": "R,C,answer,name\n1,3,Returns: {0, 1, 2 },Zoë\n1,2,[(1, 0),],Li\n",
    "bare numbers": "name,R,C,answer\nZoë,1,3,0,1,2\nLi,1,2,1,0,,\n",
    "floats": "name,R,C,answer\nZoë,1.0,3.00E+00,0 1 2\nLi,\uff11,2.,1 0\n",
    "a number a line": 'name,R,C,answer\nZoë,1,3,"0\n1\n2"\nLi,1,2,"1\n0\n"\n',
    "joined files": "name,R,C,answer\nZoë,1,3,0 1 2\n\ufeffname,R,C,answer\nLi,1,2,1 0",
    "joined in another order": "name,R,C,answer\nZoë,1,3,0 1 2\nC;R;answer;name\n2;1;1 0;Li\n",
    "json": json.dumps(ROWS),
    "json indented": json.dumps(ROWS, indent=2).encode("utf-16"),
    "json lines": LINES,
    "json pasted": f"```json\n// week 3\n{json.dumps(ROWS, indent=1)}\n```",
    "json lines with gaps": "\ufeff\n" + LINES.replace("\n", "\r\n\r\n"),
    "json lines joined": LINES.replace("\n", "\n\ufeff", 1),
    "json one after another": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "json loosely typed": (
        '[{"Name":"Zoë","r":"1","c":3.0,"Answer":"{0, 1, 2 }","x":{"R":[{"]":"\\"}"}]}},\n'
        '{"name":"Li","R":1,"C":2,"answer":[[1,0]]},]'
    ),
}


def verdicts(content):
    return [(row["name"], row["R"], row["C"], row["code"]) for row in grade(content)[1]]


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_the_same_rows_get_the_same_verdicts(content):
    assert verdicts(content) == [("Zoë", "1", "3", "ok"), ("Li", "1", "2", "not_heads")]


def assert_only_line_3_fails(content, cause, **options):
    grades, results = grade(content, **options)
    assert [int(row["line"]) for row in results] == [2, 3, 4, 5]
    [failure] = grades.failures
    assert (failure.line, failure.code) == (3, "malformed")
    assert cause in failure.message


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('1,2,"0 1', "not closed"),
        ('1,2,"0" 1', "text after its closing quote"),
        ("1,2,{0, 1", "never closed"),
        ('1,2,"[0,1]","late"', "more cells than the header"),
        ("1,2,", "blank"),
        ("1,2", "no answer"),
        ("1,2,0\0 1", "NUL"),
        (",2,0 1", "R is missing"),
        ("1.5,2,0 1", "R must be a whole number"),
        ("1e999999999,2,0 1", "R must be a whole number"),
        ("1,2.000,0 1", "thousands"),
        ('1,"1,200",0 1', "thousands"),
        ("0,2,0 1", "at least 1"),
    ],
)
def test_a_bad_line_of_csv_costs_one_row(row, cause):
    assert_only_line_3_fails(f'R,C,answer\n1,1,0\n{row}\n1,1,0\n1,1,"0"\n', cause)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"R":1,"C":2,"answer":[0,', "Broken JSON"),
        ('{"R":1,"C":2,"answer":[0,1}', "Expecting ',' delimiter"),
        ('{"R":1,"C":2,"answer":[0,1]', "Broken JSON"),
        ('{"R":1,"C":2,"answer":"0 1}', "Broken JSON"),
        ('{"R":1 "C":2,"x":{"y":1},"answer":[0,1]}', "Expecting ',' delimiter"),
        ('{"R":1,"C":2,"answer":"\\x"}', "Invalid \\escape"),
        ('{"R":1,"r":1,"C":2,"answer":[0,1]}', "given twice"),
        ("null", "expected an object"),
        ("[1,2,[0,1]]", "expected an object"),
        ('{"R":true,"C":1,"answer":[0]}', "R must be a whole number"),
        ('{"R":1,"C":2,"answer":[0,true]}', "is True, not an integer"),
        ('{"R":1,"C":2,"answer":[0,1.0]}', "is '1.0', not an integer"),
        ('{"R":2,"C":2,"answer":null}', "blank"),
        pytest.param('{"R":1,"C":1,"answer":[' + "9" * 5000 + "]}", "digits", id="huge"),
        pytest.param('{"R":1,"C":1,"answer":' + "[" * 200_000, "left open", id="deep"),
    ],
)
def test_a_bad_line_of_json_costs_one_row(row, cause):
    assert_only_line_3_fails(f"\n{GOOD}\n{row}\n{GOOD}\n{GOOD}\n", cause)


@pytest.mark.parametrize(
    "layout",
    [
        "R,C,answer\n1,1,0\n1,1,%s\n1,1,0\n1,1,0",
        'R,C,answer\n1,1,0\n1,1,"%s"\n1,1,0\n1,1,0',
        f'\n{GOOD}\n{{"R":1,"C":1,"answer":"%s"}}\n{GOOD}\n{GOOD}',
    ],
)
def test_an_endless_row_costs_one_row(layout, monkeypatch):
    monkeypatch.setattr(answer_file, "MAX_CELLS", 10_000)
    content, small = layout % ("10,      " * 20_000), Settings(max_cells=100)
    assert_only_line_3_fails(content, "within 160,000 characters", settings=small)


STRAY_QUOTES = {
    "ditto marks": 'Ann,1,1,0,\n",1,3,9 9 9,\n",1,2,0 1,\n',
    "inches": 'Ann,1,1,0,\nAnn,1,2,0 1,"see\nBo,1,2,9 9,5"\n',
    "commas in an answer": 'Ann,1,1,0,\n",1,3,{9,9,9},\n",1,2,0 1,\n',
    "a comma in the note": 'Ann,1,1,0,\nAnn,1,2,0 1,"see, then\nBo,1,2,9 9,5"\n',
    "a short row": 'Ann,1,1,0,\nAnn,1,2,0 1,"see\nCy,1,2,9 9\nBo,1,2,9 9,5"\n',
    "a broken row": 'Ann,1,1,0,\nAnn,1,2,0 1,"see\nCy,one,2,9 9,\nBo,1,2,9 9,5"\n',
}


@pytest.mark.parametrize("rows", STRAY_QUOTES.values(), ids=STRAY_QUOTES)
def test_a_row_between_two_stray_quotes_does_not_vanish(rows):
    grades, results = grade(f"name,R,C,answer,note\n{rows}")
    assert (grades.verdict, results[-1]["line"]) == ("failed", "3")
    assert "stray quote" in results[-1]["message"]


@pytest.mark.parametrize("note", ["one\ntwo, 1, 2", "0,0,0,1,2\n1,1,1,0,2", "last line\n"])
def test_a_note_may_have_several_lines(note):
    assert grade(f'name,R,C,answer,note\nAnn,1,2,0 1,"{note}"\n')[0].verdict == "passed"


def test_quotes_that_never_close_are_not_followed_for_ever(monkeypatch):
    monkeypatch.setattr(answer_file, "MAX_CELLS", 10_000)
    content = "R,C,answer\n1,1,0\n" + f'a",{"x" * 2000},"\n' * 40
    with pytest.raises(InvalidInput, match="too many quotes"):
        grade(content, settings=Settings(max_cells=100))


def test_an_answer_may_be_megabytes_long():
    answer = json.dumps(list(range(200_000)))
    assert grade(f'R,C,answer\n1,200000,"{answer}"')[0].verdict == "passed"


def test_a_broken_first_line_does_not_hide_the_format():
    assert [code for *_, code in verdicts(f"oops\n{GOOD}\n")] == ["malformed", "ok"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "empty"),
        ("R,C,answer\n,,\n", "no rows"),
        ("[ ]", "no rows"),
        ("hello\n", "neither a header"),
        ("1,1,0\n", "no rows"),
        ("name,R,C,answer\nAnn,,,\n", "No row has an answer"),
        ('R,C,answer\n1,1,"0\n', "Line 2: A quoted cell is not closed"),
        ("Week 3\nR,C,solution\n1,1,0\n", "for answer.*`--column.*'solution'"),
        ("R,C,r,answer\n1,1,1,0\n", r"more than one column R.*`--column.*'r \(column 3\)'"),
        ('{"R":1,"C":1,"solution":[0]}', "for answer.*`--column"),
        (f'{{"rows":[{GOOD}]}}', "for R, C, answer"),
        (b"PK\x03\x04\x14\0", "not an xlsx"),
        (b"PAR1\x15\0", "Parquet"),
        (bytes(range(256)), "not utf-8 text"),
        (CLEAN.encode("cp1252"), "Line 2 is not utf-8 text"),
        ("R,C,answer\n1,1,0\n".encode("utf-16-be"), "`--encoding`"),
        (f"[{GOOD},\n", "ends before the list on line 1 is closed"),
        (f'[\n{GOOD},\n{{"R":1 "C":1}},\n{GOOD}]', "line 3 cannot be read. Broken JSON"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        grade(content)


@seeded
@given(st.lists(st.text('a ,;\t"\n{}[]\\:'), min_size=1), st.sampled_from(",;\t"))
def test_other_cells_never_disturb_a_row(notes, delimiter):
    rows = [{"before": note, "R": 1, "C": 2, "answer": [0, 1], "after": note} for note in notes]
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    for content in (table.getvalue(), json.dumps(rows), "\n".join(map(json.dumps, rows))):
        grades, _ = grade(content, name_columns=["none"])
        assert (grades.accepted, grades.rejected) == (len(notes), 0)


@seeded
@given(st.sampled_from([CLEAN, LINES]), st.data())
def test_damage_after_the_first_row_never_loses_it(content, data):
    clean = content.encode()
    start = data.draw(st.integers(clean.index(b"Li"), len(clean)))
    junk = data.draw(
        st.text([chr(n) for n in range(256)], max_size=8) | st.text('"{}[],:\n\\')
    ).encode()
    damaged = clean[:start] + junk + clean[start + data.draw(st.integers(0, 40)) :]
    try:
        grades, results = grade(damaged, name_columns=["name"], unnamed="apart")
    except InvalidInput:  # The damage opened a list or spoilt a name, and a refusal loses nothing.
        reject()
    assert (results[0]["name"], results[0]["code"]) == ("Zoë", "ok")
    assert grades.accepted + grades.rejected == len(results)
