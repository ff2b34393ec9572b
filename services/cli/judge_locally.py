"""Judge solutions on this machine, one after another, with a progress bar."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gridproof.errors import InvalidInput
from gridproof.findings.progress import eta_seconds
from gridproof.findings.untyped import Findings
from gridproof.judge import sandbox
from gridproof.judge.folders import Judged
from gridproof.judge.judging import Judging
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan
from gridproof.judge.sources import Source
from gridproof.puzzle import Puzzle
from gridproof.settings import Settings
from services.cli.terminal import printable, progress_bars, remark

_PROGRESS_SECONDS = 0.1


def reports(
    puzzle: Puzzle, solutions: Sequence[Path | list[str]], options: JudgeOptions, sandboxed: bool
) -> Generator[Judged, None, None]:
    """After Ctrl-C, the report so far comes out before the interruption does."""
    plan = options.plan(puzzle, Settings.load().max_cells)
    if sandboxed:
        sandbox.require()
    for solution in solutions:
        try:
            source = Source.read(solution) if isinstance(solution, Path) else solution
            judging = Judging(source, plan, options, sandboxed=sandboxed, on_compile=_announce)
            try:
                with _progress(str(solution) if len(solutions) > 1 else puzzle.id, plan) as show:
                    judging.run(show)
            except KeyboardInterrupt:
                yield judging.report()
                raise
        except InvalidInput as error:
            yield error
        else:
            yield judging.report()


def _announce(puzzle_id: str) -> None:
    remark(f"Compiling the validator for {puzzle_id}. This happens once.")


@contextmanager
def _progress(label: str, plan: Plan) -> Iterator[Callable[[Findings], None]]:
    instances, cost = plan.instances, plan.cost
    began, shown = math.inf, -math.inf

    def show(findings: Findings) -> None:
        nonlocal began, shown
        now, judged, done = time.monotonic(), findings.totals["judged"], findings.totals["cost"]
        if now - shown < _PROGRESS_SECONDS and judged < instances:
            return
        began, shown = min(began, now), now
        bars.update(
            printable(label),
            judged,
            instances,
            fraction=done / max(cost, 1),
            eta_seconds=eta_seconds(now - began, done, cost) if now - began > 1 else None,
            note="failures found" if findings.rejected else "",
        )

    with progress_bars() as bars:
        yield show
