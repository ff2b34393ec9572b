"""The text of a contest's files, for a `Layout`, for hooks and in the plain format."""

import runpy
from dataclasses import replace

import pytest

from gridproof import Impossible, Layout, Puzzle
from gridproof.errors import InvalidInput, MalformedAnswer, PluginError
from gridproof.judge.formats import Format
from tests.support.plugins import LAMPS

CASES = [{"X": -3, "Y": 10**100}, {"X": 0, "Y": 1}, {"X": 5, "Y": 2}]
NUMBERED, LINES = Layout(cases=3, prefix="Case #{}:"), Layout(cases=3, impossible="-1")
SINGLE = Layout(cases=None, impossible="-1")


def format_of(layout, text=True):
    parameters = {"X": range(-9, 10), "Y": range(10**100 + 1)}
    fields = {"id": "any", "rules": "", "solve": None, "validate": None}
    return Format(Puzzle(**fields, parameters=parameters, text=text, layout=layout))


def test_an_input_is_a_count_and_a_line_for_each_case():
    text = f"3\n-3 1{'0' * 100}\n0 1\n5 2\n"
    assert format_of(NUMBERED).write_input(CASES) == text
    assert format_of(NUMBERED).read_input(text.replace("\n", " \r\n") + "\n") == CASES
    assert format_of(SINGLE).write_input(CASES[2:]) == "5 2\n"
    assert format_of(SINGLE).read_input("5\n2") == CASES[2:]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "The number of cases must be a whole number"),
        ("0\n", "from 1 to 3 cases, not 0"),
        ("4\n" + "1 1\n" * 4, "from 1 to 3 cases, not 4"),
        ("2\n1 1\n", "4 numbers, X Y for each case, not 2"),
        ("1\n1 1e3\n", "Y must be a whole number, not '1e3'"),
    ],
)
def test_a_malformed_input(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        format_of(NUMBERED).read_input(text)


@pytest.mark.parametrize(
    ("layout", "answers", "text"),
    [
        (NUMBERED, ["007", Impossible(), ""], "Case #1: 007\nCase #2: IMPOSSIBLE\nCase #3:\n"),
        (NUMBERED, ["*.\n.*", "a  b"], "Case #1:\n*.\n.*\nCase #2: a  b\n"),
        (NUMBERED, [[1, -2], []], "Case #1: 1 -2\nCase #2: IMPOSSIBLE\n"),
        (replace(NUMBERED, prefix="Case #{}:\n"), ["*", "*\n."], "Case #1:\n*\nCase #2:\n*\n.\n"),
        (LINES, ["", Impossible(), ""], "\n-1\n\n"),
        (LINES, [[-1, 1], [], [0]], "-1 1\n-1\n0\n"),
        (SINGLE, ["*.\n.*"], "*.\n.*\n"),
        (SINGLE, [[]], "-1\n"),
        (None, [Impossible()], "IMPOSSIBLE\n"),
        (None, [""], "\n"),
        (None, [[]], "{ }\n"),
    ],
)
def test_an_output_is_written_and_read_back(layout, answers, text):
    files, cases = format_of(layout, not isinstance(answers[0], list)), CASES[: len(answers)]
    assert files.write_output(answers, cases) == text
    as_saved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() + b"\r\n \r\n"
    assert files.read_output(text, cases) == files.read_output(as_saved, cases) == answers


def test_white_space_around_an_answer_is_free():
    numbered = format_of(NUMBERED).read_output("\n Case #1:\n\nab \nCase #2:YES\n1 2", CASES[:2])
    assert numbered == ["ab", "YES\n1 2"]
    assert format_of(LINES).read_output("a \n\n b\n\n", CASES[:2]) == ["a", "b"]


@pytest.mark.parametrize(
    ("layout", "is_text", "output", "cause"),
    [
        (NUMBERED, True, "Case #1: a\n", "no line that begins with 'Case #2:'"),
        (NUMBERED, True, "Case #1: a Case #2: b\n", "no line that begins with 'Case #2:'"),
        (NUMBERED, True, "Case #2: b\nCase #1: a\n", "no line that begins with 'Case #2:'"),
        (NUMBERED, True, "debug\nCase #1: a\nCase #2: b\n", "'debug' before the first case"),
        (NUMBERED, True, "Case #1: a\nCase #2: b\nCase #3: c\n", "goes on after the last case"),
        (NUMBERED, False, "Case #1: 1\nCase #2: Impossible\n", "Case 2: .* is not an integer"),
        (NUMBERED, False, "Case #1: { }\nCase #2: 1\n", "Case 1: .* Write IMPOSSIBLE"),
        (NUMBERED, False, "Case #1: [(1,1),(2,1)]\nCase #2: 1\n", "Case 1: .* white space only"),
        (LINES, False, "1 2\n1, 2\n", "Case 2: '1,' is not an integer"),
        (LINES, False, "Returns: 1 2\n1\n", "white space only"),
        (LINES, True, "a", "answers 1 of 2 cases"),
        (LINES, True, "a\nb\nc\n", "answers 3 of 2 cases"),
        (LINES, True, "\n\nc\n", "answers 1 of 2 cases"),
        (LINES, False, "1\n\n", "answers 1 of 2 cases"),
    ],
)
def test_a_malformed_output(layout, is_text, output, cause):
    with pytest.raises(MalformedAnswer, match=cause):
        format_of(layout, is_text).read_output(output, CASES[:2])


def test_a_layouts_files_are_full():
    files = format_of(NUMBERED)
    assert [len(cases) for cases, _ in files.inputs(CASES * 2 + CASES[:1])] == [3, 3, 1]
    assert files.full_input(CASES[:2]) == [CASES[0], CASES[1], CASES[0]]
    assert format_of(None).full_input(CASES) == CASES[:1]


def test_hooks_get_as_many_cases_in_a_file_as_read_back():
    lamps, cases = runpy.run_path(LAMPS)["PUZZLE"], [{"N": 20, "K": K} for K in range(1, 251)]
    files = list(Format(lamps).inputs(cases))
    assert [len(together) for together, _ in files] == [100, 100, 50]
    assert files[2][1].startswith("50\n20 201\n")

    def limited(accepts):
        def read_input(text):
            read = [{"N": 20, "K": int(K)} for K in text.split()[2::2]]
            return read if accepts(read) else []

        return Format(replace(lamps, read_input=read_input))

    assert len(limited(lambda read: len(read) <= 1000).full_input(cases)) == 1000
    assert len(limited(lambda read: True).full_input(cases)) == 100
    bounded_sum = limited(lambda read: sum(case["K"] for case in read) <= 10)
    assert len(list(bounded_sum.inputs(cases[4:6]))) == 2  # These must not shrink later files.
    assert [len(together) for together, _ in bounded_sum.inputs(cases[:6])] == [4, 1, 1]
    with pytest.raises(PluginError, match="does not give back"):
        limited(lambda read: read.reverse() or read.append(cases[0]) or True).full_input(cases)
