"""`gridproof checker`: a checker for other judges, with their arguments and exit codes.

testlib's conventions are those of Polygon and Codeforces, and Kattis's also those of DOMjudge.
A judge starts a checker once for every test, so it imports little and parses its own arguments.
"""

import contextlib
import os
import sys
from pathlib import Path
from typing import NamedTuple

from gridproof import registry
from gridproof.engine.checking import check_answers, max_answer_bytes
from gridproof.errors import GridproofError, InvalidInput, MalformedAnswer
from gridproof.judge.formats import Format
from gridproof.reading.text import decode
from gridproof.settings.light import setting
from gridproof.space import MAX_CELLS, Params
from gridproof.verdict import UNPROVEN, Verdict

_TESTLIB = "gridproof checker testlib PUZZLE INPUT OUTPUT ANSWER [REPORT [-appes]] [--counted]"
_KATTIS = "gridproof checker kattis PUZZLE INPUT ANSWER FEEDBACK_DIR [FLAG]... [--counted] < OUTPUT"
USAGE = f"""\
Usage: {_TESTLIB}
       {_KATTIS}

Check one contestant's output for another judge. INPUT holds the puzzle's parameters, or cases in
a plug-in's own format. ANSWER is the jury's: it may be empty, but otherwise it must be right.

  testlib    Exits 0 accepted, 1 wrong answer, 2 wrong output format, 3 checker or jury failure.
             The reason goes to stderr and to REPORT, as XML with -appes.
  kattis     Reads the output on stdin. Exits 42 accepted, 43 wrong or malformed, 3 checker or
             jury failure. The reason goes to FEEDBACK_DIR/judgemessage.txt.
  --counted  Each answer begins with how many numbers follow.
"""

_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
#: Options with a value that a judge may pass to any testlib checker.
_IGNORED_OPTIONS = ("--testset", "--group")


class Reply(NamedTuple):
    """A verdict as each protocol expresses it."""

    testlib_status: int
    kattis_status: int
    prefix: str
    in_xml: str


ACCEPTED = Reply(0, 42, "ok", "accepted")
WRONG = Reply(1, 43, "wrong answer", "wrong-answer")
MALFORMED = Reply(2, 43, "wrong output format", "presentation-error")
#: The checker or the jury is at fault, and never the contestant.
FAILURE = Reply(3, 3, "FAIL", "fail")


def main(argv: list[str]) -> int:
    # In a judge's call, which is longer, --help must not exit with 0: that means accepted.
    if len(argv) <= 3 and {"-h", "--help"}.intersection(argv):
        print(USAGE, end="")
        return 0
    # A built-in solver loads NumPy, whose thread pool may not fit in a judge's limits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    counted = "--counted" in argv
    match [word for word in argv if word != "--counted"]:
        case ["testlib", *words]:
            return _testlib(_without_ignored_options(words), counted)
        case ["kattis", *words]:
            return _kattis(words, counted)
    return _fail(f"The first argument must be testlib or kattis.\n\n{USAGE}".rstrip())


def _kattis(words: list[str], counted: bool) -> int:
    if len(words) < 4:
        return _fail(f"Usage: {_KATTIS}")
    puzzle, input_path, answer_path, feedback_dir, *flags = words
    reply, message = _judge(puzzle, input_path, answer_path, None, counted or "counted" in flags)
    if reply is FAILURE:
        _fail(message)
    feedback = Path(feedback_dir, "judgemessage.txt")
    try:
        feedback.write_text(f"{message}\n", encoding="utf-8")
    except OSError as error:
        return _fail(f"Cannot write {feedback}: {error.strerror}.")
    return reply.kattis_status


def _testlib(words: list[str], counted: bool) -> int:
    report, flags = words[4:5], words[5:]
    # A mistyped option is a usage error, not the name of a file to write.
    is_mistyped = "".join(report).startswith("-") or flags not in ([], ["-appes"], ["-APPES"])
    if len(words) < 4 or is_mistyped:
        return _fail(f"Usage: {_TESTLIB}")
    puzzle, input_path, output_path, answer_path = words[:4]
    reply, message = _judge(puzzle, input_path, answer_path, output_path, counted)
    if report:
        try:
            Path(report[0]).write_bytes(_xml(reply, message) if flags else message.encode())
        except OSError as error:
            return _fail(f"Cannot write {report[0]}: {error.strerror}.")
    _say(reply, message)
    return reply.testlib_status


def _without_ignored_options(words: list[str]) -> list[str]:
    kept, rest = [], iter(words)
    for word in rest:
        if word in _IGNORED_OPTIONS:
            next(rest, None)
        else:
            kept.append(word)
    return kept


def _xml(reply: Reply, message: str) -> bytes:
    """It has testlib's own declaration and spacing, since some judges only match its text."""
    return (
        '<?xml version="1.0" encoding="windows-1251"?>'
        f'<result outcome = "{reply.in_xml}">{message.translate(_XML_ESCAPES)}</result>\n'
    ).encode("ascii", "xmlcharrefreplace")


def _fail(message: str) -> int:
    _say(FAILURE, message)
    return FAILURE.testlib_status


def _say(reply: Reply, message: str) -> None:
    """Write to stderr, unbuffered, so that a closed one cannot change the exit code."""
    with contextlib.suppress(OSError):
        os.write(2, f"{reply.prefix} {message}\n".encode(errors="replace"))


def _judge(
    puzzle_name: str, input_path: str, answer_path: str, output_path: str | None, counted: bool
) -> tuple[Reply, str]:
    """Judge the output in `output_path`, or else on stdin.

    This never raises: a traceback would exit with 1, which testlib takes for a wrong answer.
    """
    try:
        files = Format(registry.get(puzzle_name), counted)
        max_cells = setting("max_cells", MAX_CELLS)
        cases = _read_input(files, input_path, max_cells)
        _check_jury(files, cases, answer_path)
        reply, message = _check_contestant(files, cases, output_path, max_cells)
    except GridproofError as error:
        reply, message = FAILURE, str(error)
    except OSError as error:
        what = error.filename or "the output"
        reply, message = FAILURE, f"Cannot read {what}: {error.strerror}."
    except BaseException as error:
        reply, message = FAILURE, f"The checker was stopped by {error!r}."
    return reply, "".join(c if c.isprintable() else " " for c in message)


def _read_input(files: Format, path: str, max_cells: int) -> list[Params]:
    cases, place = [], ""
    try:
        for number, case in enumerate(files.read_input(decode(Path(path).read_bytes())), 1):
            place = f"Case {number}: " if files.is_own else ""
            cases.append(files.puzzle.space.check(case, max_cells))
    except InvalidInput as error:
        raise InvalidInput(f"The input file is wrong. {place}{error}") from None
    return cases


def _check_jury(files: Format, cases: list[Params], path: str) -> None:
    """No verdict depends on the jury's answer, but a wrong one means that the test is unsound."""
    text = decode(Path(path).read_bytes())
    if text.strip():
        reply, message = _check(files, cases, text)
        if reply is not ACCEPTED:
            instance = f" for {files.puzzle.space.describe(cases[0])}" if len(cases) == 1 else ""
            raise InvalidInput(
                f"The jury's answer{instance} is not accepted. {message} "
                "Correct the answer file, or leave it empty."
            )


def _check_contestant(
    files: Format, cases: list[Params], path: str | None, max_cells: int
) -> tuple[Reply, str]:
    limit = max_answer_bytes(max_cells)
    try:
        with sys.stdin.buffer if path is None else Path(path).open("rb") as file:
            output = file.read(limit + 1)
    except (FileNotFoundError, IsADirectoryError):
        return MALFORMED, "There is no output file."
    if len(output) > limit:
        return MALFORMED, f"The output is longer than {limit:,} bytes."
    return _check(files, cases, output)


def _check(files: Format, cases: list[Params], output: bytes | str) -> tuple[Reply, str]:
    try:
        verdicts = check_answers(files.puzzle, cases, files.read_output(output, cases))
    except MalformedAnswer as error:
        return MALFORMED, str(error)
    i = min(range(len(cases)), key=lambda i: _urgency(verdicts[i]))
    reply, message = _reply_to(verdicts[i]), verdicts[i].message
    if len(cases) == 1:
        return reply, message
    if reply is ACCEPTED:
        return reply, f"All {len(cases):,} cases are right."
    instance = files.puzzle.space.describe(cases[i])
    return reply, f"Case {i + 1} of {len(cases)} ({instance}): {message}"


def _urgency(verdict: Verdict) -> tuple[bool, ...]:
    """A refutation is told first, then a wrong answer, and then a claim that has no proof."""
    return not verdict.refutes, verdict.valid, verdict.code == UNPROVEN


def _reply_to(verdict: Verdict) -> Reply:
    if verdict.refutes or verdict.code == UNPROVEN:
        return FAILURE
    if verdict.valid:
        return ACCEPTED
    return MALFORMED if verdict.code == MalformedAnswer.code else WRONG
