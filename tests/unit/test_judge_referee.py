import dataclasses
import struct
import tempfile

import numpy as np
import pytest

from gridproof import registry
from gridproof.judge.driver import ANSWERS_OFFSET, Answers
from gridproof.judge.referee import Referee
from gridproof.space import Run

LILYPADS = registry.get("lilypads")


@pytest.fixture(params=["plain", "compiled"])
def referee(request):
    referee = Referee(LILYPADS)
    if request.param == "compiled":
        referee.use_kernels(on_compile=lambda _: None)
    return referee


def right_answers(run, dtype):
    return np.array([LILYPADS.solve(**params) for params in LILYPADS.space.instances(run)], dtype)


def ruled(referee, run, rows):
    """The findings on these answers, once they are written as a driver writes them."""
    table = b"".join(struct.pack("=3q", row.itemsize, row.nbytes, 0) for row in rows)
    data = b"".join(row.tobytes() + bytes(-row.nbytes % 8) for row in rows)
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write((struct.pack("=q", len(rows)) + table).ljust(ANSWERS_OFFSET, b"\0") + data)
        answers = Answers(file, len(rows), np.empty(len(data), np.uint8))
        total, *others = referee.rule_in_bulk([run], answers)
    for findings in others:
        total.merge(findings)
    assert total.judged == run.instances
    return total


def rejected(findings):
    return [LILYPADS.space.locate(failure.params)[-1] for failure in findings.failures.entries]


@pytest.mark.parametrize(
    ("dtype", "error"), [(np.uint8, 1), (np.uint32, 256), (np.int64, 2**32), (np.int64, -256)]
)
@pytest.mark.parametrize("position", [8, 9])
def test_one_wrong_number_is_one_rejection(referee, dtype, error, position):
    run = Run((3, 3), 2, 9)
    answers = right_answers(run, dtype)
    assert rejected(ruled(referee, run, answers)) == []

    answers[5, position] += error

    assert rejected(ruled(referee, run, answers)) == [7]
    assert rejected(ruled(referee, run, [*answers[:3].astype(np.uint8), *answers[3:]])) == [7]


@pytest.mark.parametrize("record", [(1, 2**60), (1, -8), (3, 3), (8, 4), (1, 16)])
def test_a_garbled_record_is_not_read(record):
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(struct.pack("=4q", 1, *record, 0).ljust(ANSWERS_OFFSET + 8, b"\0"))

        with pytest.raises(ValueError, match=r"^$"):
            Answers(file, 1, np.empty(64, np.uint8))


def test_short_and_empty_answers(referee):
    run = Run((2, 3), 0, 4)
    right = right_answers(run, np.uint8)

    assert rejected(ruled(referee, run, [right[0], right[1, :-1], right[2, :0], right[3]])) == [
        1,
        2,
    ]


@pytest.mark.parametrize("error", [0, 256, 2**32, 2**64, -(2**8), -(2**64)])
def test_a_number_never_wraps_around(referee, error):
    params = {"R": 1, "C": 2, "r0": 0, "c0": 0}

    (ruling,) = referee.rule([params], [[0, 0, 0, 1 + error]])

    assert ruling.verdict.code == ("out_of_range" if error else "ok")


def test_the_compiled_referee_sees_a_refutation_too(monkeypatch):
    wrong, run = dataclasses.replace(LILYPADS, rules="All is impossible."), Run((2, 3), 0, 6)
    referee, answers = Referee(wrong), right_answers(run, np.uint8)
    referee.use_kernels(on_compile=lambda _: None)
    monkeypatch.setattr(type(wrong), "calls_impossible", lambda *_: True)

    assert ruled(referee, run, answers).refuted.entries == LILYPADS.space.instances(run)
