"""The conventions of testlib.h, which Polygon, Codeforces and many other judges follow."""

from pathlib import Path
from typing import NamedTuple

from services.checker.ruling import FAILURE_STATUS, Outcome, Ruling, rule, say

USAGE = "gridproof checker testlib PUZZLE INPUT OUTPUT ANSWER [REPORT [-appes]] [--counted]"


class _Spelling(NamedTuple):
    status: int
    prefix: str
    in_xml: str


_SPELLINGS = {
    Outcome.ACCEPTED: _Spelling(0, "ok", "accepted"),
    Outcome.WRONG: _Spelling(1, "wrong answer", "wrong-answer"),
    Outcome.MALFORMED: _Spelling(2, "wrong output format", "presentation-error"),
    Outcome.FAILURE: _Spelling(FAILURE_STATUS, "FAIL", "fail"),
}
_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
#: Options with a value that a judge may pass to any checker.
_IGNORED_OPTIONS = ("--testset", "--group")


def run(words: list[str], *, counted: bool) -> int:
    match _without_ignored_options(words):
        case [puzzle, input_path, output_path, answer_path, *report] if _is_report(report):
            ruling = rule(puzzle, input_path, answer_path, output_path, counted)
            if report:
                ruling = _write_report(ruling, Path(report[0]), as_xml=len(report) == 2)
        case _:
            ruling = Ruling(Outcome.FAILURE, f"Usage: {USAGE}")
    spelling = _SPELLINGS[ruling.outcome]
    say(f"{spelling.prefix} {ruling.message}")
    return spelling.status


def _without_ignored_options(words: list[str]) -> list[str]:
    kept, rest = [], iter(words)
    for word in rest:
        if word in _IGNORED_OPTIONS:
            next(rest, None)
        else:
            kept.append(word)
    return kept


def _is_report(words: list[str]) -> bool:
    """A mistyped option is a usage error, not the name of a file to write."""
    return not words or (not words[0].startswith("-") and words[1:] in ([], ["-appes"], ["-APPES"]))


def _write_report(ruling: Ruling, path: Path, as_xml: bool) -> Ruling:
    """Return `ruling`, or a failure if the judge cannot be told of it."""
    report = ruling.message.encode()
    if as_xml:
        # testlib's own declaration and spacing, for judges that match text instead of parsing it.
        report = (
            '<?xml version="1.0" encoding="windows-1251"?>'
            f'<result outcome = "{_SPELLINGS[ruling.outcome].in_xml}">'
            f"{ruling.message.translate(_XML_ESCAPES)}</result>\n"
        ).encode("ascii", "xmlcharrefreplace")
    try:
        path.write_bytes(report)
    except OSError as error:
        return Ruling(Outcome.FAILURE, f"Cannot write {path}: {error.strerror}.")
    return ruling
