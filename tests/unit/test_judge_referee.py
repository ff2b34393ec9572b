import numpy as np
import pytest

from gridproof import registry
from gridproof.judge.referee import Referee
from gridproof.space import Run

LILYPADS = registry.get("lilypads")


@pytest.fixture(params=["plain", "compiled"])
def referee(request):
    referee = Referee(LILYPADS)
    if request.param == "compiled":
        referee.use_kernels(on_compile=lambda _: None)
    return referee


def answers(run, dtype):
    return np.array([LILYPADS.solve(**params) for params in run.cases(LILYPADS)], dtype)


@pytest.mark.parametrize(
    ("dtype", "error"), [(np.uint8, 1), (np.uint32, 256), (np.int64, 2**32), (np.int64, -256)]
)
@pytest.mark.parametrize("position", [8, 9])
def test_one_wrong_number_makes_one_suspect(referee, dtype, error, position):
    run = Run(3, 4, 2, 12)
    block = answers(run, dtype)
    assert referee.suspects(run, [block]) == []

    block[5, position] += error

    assert referee.suspects(run, [block[:3].astype(np.uint8), block[3:]]) == [7]


def test_short_empty_and_written_answers(referee):
    run = Run(2, 3, 0, 4)
    right = answers(run, np.uint8)
    blocks = [right[:1], right[1:2, :-1], right[2:3, :0], [str(right[3].tolist()).encode()]]

    assert referee.suspects(run, blocks) == [1, 2]


@pytest.mark.parametrize("error", [256, 2**32, 2**64, -(2**8), -(2**64)])
def test_a_number_in_text_never_wraps_around(referee, error):
    params = {"R": 1, "C": 2, "r0": 0, "c0": 0}

    assert referee.rule(params, b"0 0 0 1").accepted == 1
    assert referee.rule(params, b"0 0 0 %d" % (1 + error)).reasons == {"out_of_range": 1}
