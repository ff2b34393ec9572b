import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridproof.errors import MalformedAnswer
from gridproof.reading.notation import format_answer, parse_answer
from gridproof.reading.text import decode

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
integers = st.integers(-(10**30), 10**30)


@pytest.mark.parametrize(
    "text",
    [
        "{0, 1, 0, 2 }",
        "Returns: {0, 1, 0, 2 }",
        "  returns:\n{0,1,0,2};\n",
        "[0,1,0,2]",
        "(0, 1, 0, 2,)",
        "[[0, 1], [0, 2]]",
        "[(0, 1), (0, 2),]",
        "{{0,1},{0,2}}",
        "[[0 1]\n [0 2]]",
        "(0, 1) (0, 2)",
        "[0, 1],\n[0, 2]\n",
        "0 1 0 2",
        "0\t1\r\n0\t2\r\n",
        "0,1\n0,2",
        "0,1;0,2",
        "0\u00a01 -0 +02",
    ],
)
def test_notations_agree(text):
    assert parse_answer(text) == [0, 1, 0, 2]


@pytest.mark.parametrize("text", ["{ }", "{}", "[]", "()", "Returns: { }\n"])
def test_empty_brackets_are_the_empty_answer(text):
    assert parse_answer(text) == []


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("text", ["", " \r\n", "Returns:"])
def test_blank_text_is_not_the_empty_answer(text, counted):
    with pytest.raises(MalformedAnswer, match="blank"):
        parse_answer(text, counted=counted)


@pytest.mark.parametrize(
    ("text", "where", "problem"),
    [
        ("{0, 1", "Character 1", "this '{' is never closed"),
        ("[[0, 1], [2", "Character 10", "this '[' is never closed"),
        ("0, 1}", "Character 5", "this '}' does not match"),
        ("[0, 1)", "Character 6", "this ')' does not match"),
        ("0,,1", "Character 3", "a number is missing"),
        ("[,]", "Character 2", "a number is missing"),
        (";", "Character 1", "a number is missing"),
        ("0 1\n2 1.0", "Line 2, character 3", "'1.0' is not an integer"),
        ("[1e3]", "Character 2", "'1e3' is not an integer"),
        ("[0, true]", "Character 5", "'true' is not an integer"),
        ("[(0, False)]", "Character 6", "'False' is not an integer"),
        ("1_0", "Character 1", "'1_0' is not an integer"),
        ("1-2", "Character 1", "'1-2' is not an integer"),
        ("\u0663", "Character 1", "'\u0663' is not an integer"),
        ("0 1\0", "Character 4", "found a NUL byte"),
        pytest.param("0 " + "9" * 10**6, "Character 3", "this number has more than", id="huge"),
        ("[[]]", "Character 2", "an inner list must be a pair, but this one has 0"),
        ("[[0, 1, 2], [3]]", "Character 2", "an inner list must be a pair, but this one has 3"),
        ("[0, [1, 2]]", "Character 5", "expected a number"),
        ("[[0, 1], 2]", "Character 10", "expected another pair"),
        pytest.param("[" * 10**6, "Character 3", "expected a number", id="deep"),
        ("{ } 0", "Character 5", "'0' comes after the closing '}'"),
        ("{0} {0}", "Character 5", "'{' comes after the closing '}'"),
    ],
)
def test_faults_are_named_with_their_position(text, where, problem):
    with pytest.raises(MalformedAnswer, match=re.escape(f"{where} of the answer: {problem}")):
        parse_answer(text)


def test_large_numbers_do_not_wrap():
    assert parse_answer(f"{2**32} {2**64}") == [2**32, 2**64]


@pytest.mark.parametrize("text", ["2\n5 6", "2 {5, 6 }", "[2, 5, 6]", "2\n(5, 6)", "2 [[5, 6]]"])
def test_a_declared_count_is_left_out(text):
    assert parse_answer(text, counted=True) == [5, 6]


def test_a_count_is_never_guessed():
    assert parse_answer("0") == [0]
    assert parse_answer("2\n5 6") == [2, 5, 6]
    assert parse_answer("0", counted=True) == []


@pytest.mark.parametrize("text", ["3\n5 6", "1\n5 6", "-1", "{ }"])
def test_a_declared_count_must_be_right(text):
    with pytest.raises(MalformedAnswer, match="count"):
        parse_answer(text, counted=True)


def test_answers_longer_than_one_run():
    pairs = [(n, -n) for n in range(50_001)]
    flat = [number for pair in pairs for number in pair]
    assert parse_answer(str(pairs)) == parse_answer(str(flat)) == flat


@pytest.mark.parametrize("start", ["", "0", "[(0", "(0, 1)", "[0]", "Returns"])
def test_long_white_space_causes_no_backtracking(start):
    with pytest.raises(MalformedAnswer):
        parse_answer(start + " " * 10**6 + "x")


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_encodings_agree(mark, encoding):
    text = "Returns: {0,\u00a01, 2, 3, 4, 5 }\r\n"
    assert decode((mark + text).encode(encoding)) == text


def test_a_byte_that_is_not_utf_8_spoils_only_itself():
    assert decode("int x; // café".encode("cp1252")) == "int x; // caf\ufffd"
    with pytest.raises(MalformedAnswer, match="Character 3 of the answer: this is not UTF-8"):
        parse_answer(decode("0 –1".encode("cp1252")))


@pytest.mark.parametrize("data", [b"0\0\0\0", b"0 1 2\0 3 4 5 6 7 8 9\n", b"\0" * 8])
def test_stray_nul_bytes_are_not_taken_for_utf_16(data):
    with pytest.raises(MalformedAnswer, match="NUL"):
        parse_answer(decode(data))


@seeded
@given(st.lists(integers), st.sampled_from([format_answer, json.dumps, lambda a: str(tuple(a))]))
def test_what_is_written_is_read_back(answer, write):
    assert parse_answer(write(answer)) == answer


@seeded
@given(st.lists(st.tuples(integers, integers), max_size=4), st.data())
def test_no_part_of_a_bracketed_answer_is_an_answer(pairs, data):
    text = str(pairs)
    with pytest.raises(MalformedAnswer):
        parse_answer(text[: data.draw(st.integers(0, len(text) - 1))])


@seeded
@given(st.binary() | st.text("01-+., ;\n\0{}[]()").map(str.encode))
def test_any_bytes_give_their_numbers_or_a_printable_message(data):
    try:
        text = decode(data)
        numbers = parse_answer(text)
    except MalformedAnswer as error:
        assert str(error).isprintable()  # noqa: PT017
    else:
        assert numbers == [int(word) for word in re.findall("[+-]?[0-9]+", text)]
