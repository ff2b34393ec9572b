"""Grading a file of the usual size and one ten times as large, each in a fresh process."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, peak_megabytes, scaled
from gridproof import registry
from gridproof.grading.answer_file import AnswerFile
from gridproof.grading.grader import grade_file
from gridproof.reading.choices import Choices
from gridproof.settings.model import Settings

#: A class of 200 students with 100 answers each.
USUAL_ROWS = scaled(20_000)
_HEADER = "name,R,C,answer\n"


def _table(rows: int) -> Iterator[str]:
    yield _HEADER
    for row in range(rows):
        yield f"s{row // 100},1,{row % 100 + 1},{list(range(row % 100 + 1))}\n"


def _objects(rows: int) -> Iterator[str]:
    for row in range(rows):
        C = row % 100 + 1
        yield f'{{"name":"s{row // 100}","R":1,"C":{C},"answer":{list(range(C))}}}\n'


def _blank_lines(rows: int) -> Iterator[str]:
    yield _HEADER
    yield from ("\n" * 500 for _ in range(rows))
    yield "s0,1,1,0\n"


def grading(_: Reference) -> Iterator[Row]:
    spawn = multiprocessing.get_context("spawn")
    for kind, lines in (("CSV", _table), ("JSON Lines", _objects), ("blank lines", _blank_lines)):
        with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
            usual, large = fresh.map(_graded, [lines] * 2, [USUAL_ROWS, 10 * USUAL_ROWS])
        for (what, unit, target), ten, one in zip(
            (("time", "s", "about 10×"), ("peak memory", "MB", "about 1×")),
            large,
            usual,
            strict=True,
        ):
            work = f"Grading ten times the usual file, {kind}, {what}"
            yield Row(
                work, f"{ten:.1f} {unit}", f"usual: {one:.1f} {unit}", f"{ten / one:.2f}×", target
            )


def _graded(lines: Callable[[int], Iterator[str]], rows: int) -> tuple[float, float]:
    """Seconds of CPU, and megabytes."""
    coins = registry.get("collect-all-coins")
    with tempfile.TemporaryFile() as upload, tempfile.TemporaryFile("w") as grades:
        upload.writelines(map(str.encode, lines(rows)))
        began = time.process_time()
        file = AnswerFile(coins, upload, Choices(), Settings())
        findings = grade_file(file, None, grades)
    assert findings.verdict == "passed"
    return time.process_time() - began, peak_megabytes(os.getpid())
