"""Workbooks, as the libraries that write each format save them."""

import io
import zipfile
from datetime import date

import openpyxl
import pytest
import xlwt
from odf import opendocument, table, text

from gridproof.errors import InvalidInput, LimitExceeded
from gridproof.reading.workbooks import MAX_UNPACKED_BYTES
from tests.unit.test_grading import grade

HEADER = ["name", "R", "C", "answer"]
CLASS = [[], ["Week 3"], HEADER, ["Zoë", 1, 3, "0\n1\n2"], [1001, 1, 1, 0], ["Li", 1, 2, 1, 0]]


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def xlsx_book(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def xlsx(rows):
    return saved(xlsx_book(Answers=rows))


def xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Answers")
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            sheet.write(r, c, value)
    return saved(book)


def ods(rows, merged=None):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Answers")
    for row in rows:
        sheet.addElement(line := table.TableRow())
        for value in row or [""]:
            number = {"valuetype": "float", "value": value}
            cell = table.TableCell(**{"valuetype": "string"} if isinstance(value, str) else number)
            if value == merged:
                cell.setAttribute("numberrowsspanned", 2)
            for paragraph in str(value).split("\n"):
                cell.addElement(text.P(text=paragraph))
            line.addElement(cell)
    book.spreadsheet.addElement(sheet)
    return saved(book)


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_a_workbook_is_graded_with_the_sheets_row_numbers(write):
    grades, results = grade(write(CLASS))
    assert (grades.sheet, grades.encoding) == ("Answers", None)
    assert [(row["line"], row["name"], row["code"]) for row in results] == [
        ("4", "Zoë", "ok"),
        ("5", "1001", "ok"),
        ("6", "Li", "not_heads"),
    ]


def test_a_converted_cell_is_explained():
    rows = [["a", 1, 3, date(2003, 1, 2)], ["a", 1, 2, 0.1], ["a", date(2026, 1, 2), 1, 0]]
    _, results = grade(xlsx([HEADER, *rows]))
    kinds = [row["message"].partition("turned this cell into ")[2].split(".")[0] for row in results]
    assert kinds == ["a date", "a decimal", "a date"]


def test_several_sheets_of_answers_need_a_choice():
    content = saved(xlsx_book(A=CLASS, B=[HEADER, ["b", 1, 1, 0]]))
    with pytest.raises(InvalidInput, match=r"`--sheet`, choose one of 'A', 'B'\."):
        grade(content)
    with pytest.raises(InvalidInput, match="no sheet 'C'"):
        grade(content, sheet="C")
    grades, _ = grade(content, sheet="b")
    assert (grades.verdict, grades.sheet) == ("passed", "B")


@pytest.mark.parametrize("heading", [[["Naam", "Rijen", "Kolommen", "Antwoord"]], []])
def test_a_sheet_with_other_headings_or_none_does_not_vanish(heading):
    sheets = {"Notes": [["Fill in the next sheet."]], "A": [HEADER, ["a", 1, 1, 0]]}
    assert grade(saved(xlsx_book(**sheets)))[0].verdict == "passed"
    with pytest.raises(InvalidInput, match=r"`--sheet`, choose one of 'A', 'Late'\."):
        grade(saved(xlsx_book(**sheets, Late=[*heading, ["b", 1, 1, 7]])))


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_neither_vanishes_nor_is_graded_unasked(state):
    def with_hidden(visible, hidden):
        book = xlsx_book(A=visible, B=hidden)
        book["B"].sheet_state = state
        return saved(book)

    right, notes = [HEADER, ["a", 1, 1, 0]], [["A note"]]
    assert grade(with_hidden(right, notes))[0].sheet == "A"
    with pytest.raises(InvalidInput, match=r"2 sheets have .* one of 'A', 'B'\."):
        grade(with_hidden(right, CLASS))
    with pytest.raises(InvalidInput, match=r"Only a hidden sheet has .* one of 'B'\."):
        grade(with_hidden(notes, right))
    assert grade(with_hidden(notes, right), sheet="B")[0].verdict == "passed"


def test_a_merged_name_belongs_to_each_of_its_rows():
    rows = [HEADER, ["Ann", 1, 1, 0], ["", 1, 2, "0 1"]]
    book = xlsx_book(A=rows)
    book["A"].merge_cells("A2:A3")
    for content in (saved(book), ods(rows, merged="Ann")):
        assert [(s.name, s.solved) for s in grade(content)[0].students] == [("Ann", 2)]


@pytest.mark.parametrize("cell", ["XFD3000", "XFD100000"])
def test_a_sheet_that_would_fill_memory_is_refused(cell):
    book = xlsx_book(A=CLASS)
    book["A"][cell] = "stray"
    with pytest.raises(LimitExceeded, match="empty cells"):
        grade(saved(book))


def test_a_workbook_that_unpacks_past_the_limit_is_refused():
    file = io.BytesIO(xlsx(CLASS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/padding.xml", bytes(MAX_UNPACKED_BYTES))
    with pytest.raises(LimitExceeded, match="64 MiB unpacked"):
        grade(file.getvalue())
