import io
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from gridproof import Impossible, Puzzle, Verdict, registry
from services import checker
from tests.support.plugins import TERMS, counting, lamps, put_on_path

RIGHT, WRONG = b"{0, 1, 0, 0, 0, 2 }\n", b"0 1\n0 2\n0 2\n"
JUNK = [
    b"",
    b"\n",
    b"0 1 0 0 0 2\0",
    b"{0, 1",
    b"0.5",
    b"9" * 5000,
    bytes(range(256)),
    b"\xff\xfe1",
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """A sound test of lilypads in the working directory, with a right output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    (tmp_path / "feedback").mkdir()

    def write(**contents):
        for name, data in contents.items():
            (tmp_path / name).write_bytes(data)

    write(input=b"1 3 0 1\n", output=RIGHT, answer=b"")
    return write


@pytest.fixture
def testlib(capfd):
    def run(*more, puzzle="lilypads"):
        status = checker.main(["testlib", puzzle, "input", "output", "answer", *more])
        return status, capfd.readouterr().err

    return run


@pytest.fixture
def kattis(tmp_path, monkeypatch):
    def run(output, *flags, puzzle="lilypads"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(output)))
        status = checker.main(["kattis", puzzle, "input", "answer", "feedback/", *flags])
        return status, (tmp_path / "feedback/judgemessage.txt").read_text(encoding="utf-8")

    return run


@pytest.mark.parametrize(
    ("output", "status", "start", "outcome"),
    [
        (RIGHT, 0, "ok ", "accepted"),
        (RIGHT.decode().encode("utf-16"), 0, "ok ", "accepted"),
        (WRONG, 1, "wrong answer Move 2 ", "wrong-answer"),
        (b"{ }", 1, "wrong answer An empty answer", "wrong-answer"),
        (b"0 1 0 0 0 4294967298", 1, "wrong answer Move 2 ", "wrong-answer"),
        (b"0 <&\x01> 0 0 0 2\n", 2, "wrong output format Character 3 ", "presentation-error"),
    ],
)
def test_testlib_verdicts(files, testlib, tmp_path, output, status, start, outcome):
    files(output=output)
    code, said = testlib()
    assert code == status
    assert said.startswith(start)

    assert testlib("report") == testlib("report.xml", "-appes") == (code, said)
    message = (tmp_path / "report").read_text(encoding="utf-8")
    assert said.endswith(f" {message}\n")
    result = ElementTree.parse("report.xml").getroot()
    assert (result.tag, result.attrib, result.text) == ("result", {"outcome": outcome}, message)


def test_kattis_verdicts(kattis):
    assert kattis(RIGHT, "case_sensitive", "float_tolerance", "1e-6", "--help")[0] == 42
    status, message = kattis(WRONG)
    assert status == 43
    assert message.startswith("Move 2 ")


@pytest.mark.parametrize("output", JUNK, ids=range(len(JUNK)))
def test_junk_is_the_contestants_fault(files, testlib, kattis, output):
    files(output=output)
    assert (testlib()[0], kattis(output)[0]) == (2, 43)


def test_endless_or_absent_output_is_the_contestants_fault(testlib, tmp_path):
    os.truncate("output", 2**30)
    assert testlib() == (2, "wrong output format The output is longer than 32,000,000 bytes.\n")
    (tmp_path / "output").unlink()
    assert testlib() == (2, "wrong output format There is no output file.\n")


def test_zero_is_an_answer_unless_a_count_is_declared(files, testlib, kattis):
    coins = "CollectAllCoins"
    files(input=b"1 1", output=b"0")
    assert (testlib(puzzle=coins)[0], testlib("--counted", puzzle=coins)[0]) == (0, 1)
    files(input=b"2 2")
    assert (kattis(b"0", puzzle=coins)[0], kattis(b"0", "counted", puzzle=coins)[0]) == (43, 42)


def test_the_jury_may_have_another_right_answer(files, testlib):
    files(input=b"\xef\xbb\xbf1, 3\r\n0, 1\r\n", answer=b"0 1 0 2 0 0")
    assert testlib("--testset", "tests", "--group", "")[0] == 0


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"input": b""}, "must hold 4 numbers, R C r0 c0, not 0"),
        ({"input": b"1 3 0 3"}, "c0 must be from 0 to 2"),
        ({"input": b"1 x 0 0"}, "C must be a whole number"),
        ({"input": b"2000 2000 0 0"}, "GRIDPROOF_MAX_CELLS"),
        ({"answer": WRONG}, "The jury's answer"),
        ({"answer": b"{ }"}, "The jury's answer"),
    ],
)
def test_an_unsound_test_is_a_failure(files, testlib, kattis, fault, cause):
    files(**fault)
    for status, message in (testlib(), kattis(RIGHT)):
        assert status == 3
        assert cause in message


def test_the_cell_limit_is_configurable(testlib, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_MAX_CELLS", "2")
    status, said = testlib()
    assert status == 3
    assert "limit of 2 cells" in said


@pytest.mark.parametrize(
    "solve",
    [lambda R, C: Impossible(), lambda R, C: [1], lambda R, C: 1 // 0, lambda R, C: sys.exit(1)],
    ids=["unproven", "wrong", "crashes", "exits"],
)
def test_a_puzzles_own_fault_is_a_failure(files, testlib, kattis, monkeypatch, solve):
    faulty = Puzzle(
        id="faulty",
        rules="Nothing is right.",
        rows=range(1, 2),
        cols=range(1, 2),
        solve=solve,
        validate=lambda answer, R, C: Verdict.reject("no", "Not this."),
    )
    monkeypatch.setitem(registry.BUILTIN, faulty.id, faulty)
    files(input=b"1 1", output=b"{ }")
    assert (testlib(puzzle="faulty")[0], kattis(b"{ }", puzzle="faulty")[0]) == (3, 3)


@pytest.mark.parametrize(
    "command",
    [
        "",
        "other lilypads input output answer",
        "testlib lilypads input output",
        "testlib nonesuch input output answer",
        "testlib lilypads absent output answer",
        "testlib lilypads input output absent",
        "testlib lilypads input output answer --help",
        "testlib lilypads input output answer report -xml",
        "testlib lilypads input output answer absent/report",
        "kattis lilypads input answer",
        "kattis lilypads absent answer absent/",
    ],
)
def test_a_wrong_call_is_a_failure(capfd, command):
    assert checker.main(command.split()) == 3
    assert capfd.readouterr().err.startswith("FAIL ")


@pytest.mark.parametrize("command", ["--help", "testlib -h", "kattis lilypads --help"])
def test_help(capfd, command):
    assert checker.main(command.split()) == 0
    assert "FEEDBACK_DIR" in capfd.readouterr().out


@pytest.mark.parametrize(("output", "status"), [(RIGHT, 42), (b"{ }", 43)])
def test_the_command_starts_without_heavy_libraries(output, status):
    python = [sys.executable, "-X", "importtime", "-c", "from services.cli.main import *; main()"]
    arguments = ["checker", "kattis", "lilypads", "input", "answer", "feedback"]
    done = subprocess.run([*python, *arguments], input=output, capture_output=True, check=False)
    assert done.returncode == status
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert "gridproof.reading.notation" in imported
    assert not imported & {"numba", "typer", "pydantic", "celery", "httpx"}


def test_a_valid_answer_that_the_puzzle_calls_impossible_is_a_jury_failure(
    files, testlib, kattis, monkeypatch, tmp_path
):
    put_on_path(monkeypatch, tmp_path, counting("return Impossible()"))
    files(input=b"1 2", output=b"0 1")
    for status, message in (testlib(puzzle="counting"), kattis(b"0 1", puzzle="counting")):
        assert status == 3
        assert "calls 1×2 impossible" in message


LIT = b"Case #1: IMPOSSIBLE\nCase #2:\n*.\n.*\n"


@pytest.mark.parametrize(
    ("output", "statuses", "message"),
    [
        (LIT, (0, 42), "All 2 cases are right."),
        (b"\xef\xbb\xbf" + LIT.replace(b"\n", b" \r\n"), (0, 42), "All 2 cases are right."),
        (LIT.replace(b"*.\n.*", b"**\n.."), (1, 43), "Case 2 of 2 (2×2 with K=2): The lamp on"),
        (LIT.replace(b"*.\n.*", b"IMPOSSIBLE"), (1, 43), "Case 2 of 2 (2×2 with K=2): An empty"),
        (LIT[:20], (2, 43), "The output cannot be read: expected 'Case #2:'"),
        (b"", (2, 43), "expected 'Case #1:'"),
    ],
)
def test_a_contests_own_format(files, testlib, kattis, monkeypatch, output, statuses, message):
    lamps(monkeypatch)
    files(input=b"2\r\n3 9\r\n2 2\r\n", answer=LIT, output=output)
    results = testlib(puzzle="lamps"), kattis(output, puzzle="lamps")
    assert tuple(status for status, _ in results) == statuses
    assert all(message in said for _, said in results)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"input": b"2\n2 2\n"}, "expected T from 1 to 100"),
        ({"input": b"2\n2 2\n2 5\n"}, "Case 2: K must be from 1 to 4"),
        ({"answer": b"Case #1: IMPOSSIBLE"}, "The jury's answer is not accepted"),
    ],
)
def test_an_unsound_test_in_a_contests_format(files, testlib, monkeypatch, fault, cause):
    lamps(monkeypatch)
    files(**{"input": b"2\n3 9\n2 2\n", "output": LIT} | fault)
    status, said = testlib(puzzle="lamps")
    assert status == 3
    assert cause in said


def test_a_hook_that_chokes_is_the_contestants_fault(files, testlib, monkeypatch, tmp_path):
    chokes = {
        "raises": "[][0]",
        "dies": "os._exit(1)",
        "few": "[]",
        "floats": "[[0.5]]",
        "none": "None",
    }
    hook = f"read_output=lambda text, cases: eval({chokes}[text])"
    put_on_path(monkeypatch, tmp_path, counting(more=hook))
    for output in chokes:
        files(input=b"1 1", output=output.encode())
        assert testlib(puzzle="counting")[0] == 2, output


HUGE = 10**99
TERMS_OUTPUT = f"Case #1: -4 -2\nCase #2: NO\nCase #3:\nCase #4: {HUGE} {HUGE}\n"


@pytest.mark.parametrize(
    ("right", "changed", "status", "message"),
    [
        ("-4 -2", "-2\n-4", 0, "All 4 cases are right."),
        ("-4 -2", "-2 -2 -2", 1, "Case 1 of 4 (N=-6, K=4): This answer scores 3, and the puzzle's"),
        ("-4 -2", "NO", 1, "The answer claims that none exists, but N=-6, K=4 can be solved."),
        (f"{HUGE}\n", f"{HUGE - 2}\n", 1, "Case 4 of 4"),
        ("NO", "no", 2, "Case 2 of 4 (N=3, K=2): The answer cannot be read"),
        ("Case #3:", "", 2, "no line that begins with 'Case #3:'"),
    ],
)
def test_a_layout_with_text_an_objective_and_trusted_claims(
    files, testlib, monkeypatch, tmp_path, right, changed, status, message
):
    put_on_path(monkeypatch, tmp_path, TERMS)
    files(input=f"4\n-6 4\n3 2\n0 2\n{2 * HUGE} {HUGE}\n".encode(), answer=TERMS_OUTPUT.encode())
    files(output=TERMS_OUTPUT.replace(right, changed).encode())
    code, said = testlib(puzzle="terms")
    assert (code, message in said) == (status, True), said


def test_an_input_that_is_not_allowed_is_a_failure(files, testlib, monkeypatch, tmp_path):
    put_on_path(monkeypatch, tmp_path, TERMS)
    files(input=b"2\n2 2\n42 2\n")
    said = "FAIL The input file is wrong. Case 2: terms does not allow N=42, K=2.\n"
    assert testlib(puzzle="terms") == (3, said)
