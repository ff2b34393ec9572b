"""Its grids need several shards. The largest waits until a test has made the file `gate`."""

import os
import time
from pathlib import Path

from gridproof import Puzzle, Verdict


def solve(R, C):
    while R == C == 60 and not Path(os.environ["GRIDPROOF_HOME"], "gate").exists():
        time.sleep(0.05)
    return [0, 0]


PUZZLE = Puzzle(
    id="gated",
    rules="Anything goes.",
    rows=range(41, 61),
    cols=range(41, 61),
    solve=solve,
    validate=lambda answer, R, C: Verdict.accept(),
)
