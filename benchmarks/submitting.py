"""How long POST /v1/jobs takes to accept or refuse a job that is costly to count or to sample."""

import time
from collections.abc import Iterator
from typing import Any

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, empty_stack
from benchmarks.squares_problems import Squares
from tests.support.stack import Stack

_SLEEP = "__import__('time').sleep(0.04)"
_PROBLEMS = (
    Squares(),
    Squares("narrow", names=("N", "K")),
    Squares("slow", delay=_SLEEP),
    Squares("thin", more="allowed=lambda N: N % 1000 == 1"),
    Squares("slow-allowed", more=f"allowed=lambda N: not {_SLEEP}"),
)
#: What each job is called, its puzzle, the last value of N, and the rest of its request.
_JOBS: tuple[tuple[str, str, int, dict[str, Any]], ...] = (
    ("10⁷ instances", "squares", 10**7, {}),
    ("all of 10⁸", "squares", 10**8, {"all": True}),
    ("all of 10⁹", "squares", 10**9, {"all": True}),
    ("all of 10⁸ with a narrow last parameter", "narrow", 10**8 // 4, {"all": True}),
    ("all of 10¹⁸, which is refused", "squares", 10**18, {"all": True}),
    ("a sample of 100,000 of 10¹⁸", "squares", 10**18, {"sample": 100_000}),
    ("the sample of a solver of 40 ms", "slow", 10**18, {}),
    ("10⁶ combinations with a thin `allowed`", "thin", 10**6, {}),
    ("10⁸ combinations with a thin `allowed`", "thin", 10**8, {}),
    ("10⁵ combinations with an `allowed` of 40 ms", "slow-allowed", 10**5, {}),
)


def large_jobs(_: Reference) -> Iterator[Row]:
    """No worker runs. Each plug-in has been loaded, and each range is new to the API."""
    with empty_stack() as stack:
        for problem in _PROBLEMS:
            stack.settings["puzzle_path"] = problem.save(stack.folder / "plugins")
        stack.start_api()
        for problem in _PROBLEMS:
            _post(stack, puzzle=problem.id, where={"N": 1})
        small, _status = _post(stack, puzzle="squares", where={"N": [1, 10]})
        bodies = {
            work: {"puzzle": puzzle, "where": {"N": [1, last]}, **fields}
            for work, puzzle, last, fields in _JOBS
        }
        bodies["Lilypads 1..97"] = {"puzzle": "lilypads", "R": [1, 97], "C": [1, 97]}
        for work, body in bodies.items():
            seconds, status = _post(stack, **body)
            assert status == (422 if "refused" in work else 202), (work, status)
            figures = f"{seconds:.3f} s", f"10 instances: {small:.3f} s", f"{seconds / small:.1f}×"
            yield Row(f"`POST /v1/jobs` for {work}", *figures, "about 1 s")


def _post(stack: Stack, **body: Any) -> tuple[float, int]:
    began = time.perf_counter()
    status = stack.http.post("/v1/jobs", json=body).status_code
    return time.perf_counter() - began, status
