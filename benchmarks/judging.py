"""A right C++ class on all of Lilypads: judged here, judged on the queue, and merely run."""

import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, empty_stack, in_turns, time_row, timed
from workers.runtime.supervisor import default_workers

_HERE = Path(__file__).parent


def judging(reference: Reference, side: int = 50) -> Iterator[Row]:
    """Each judging is a whole command, with its build. The workers are running already."""
    cores, uploads = default_workers(), count()
    with empty_stack() as stack:
        loop, source = stack.folder / "plain_loop", stack.folder / "lilypads.cpp"
        subprocess.run(["g++", "-O2", _HERE / "plain_loop.cpp", "-o", loop], check=True)
        stack.start_api()
        stack.await_workers(cores, of=stack.start("worker", "--workers", cores, "--judge"))
        stack.settings["url"] = stack.url

        def judge(*flags: str) -> None:
            # A source that the workers have seen before would not be built again.
            source.write_text(f"// {next(uploads)}\n{(_HERE / source.name).read_text()}")
            sizes = (f"--rows=1-{side}", f"--cols=1-{side}")
            report = stack.run_json("judge", "lilypads", source, *sizes, *flags)
            assert report["accepted"] == (side * (side + 1) // 2) ** 2

        def run_alone(cores: int) -> None:
            subprocess.run([str(loop), str(side), str(cores)], check=True)

        works = judge, partial(judge, "--queue"), partial(run_alone, 1), partial(run_alone, cores)
        measures = (partial(timed, work) for work in works)
        local, queued, alone, spread, base = in_turns(*measures, reference.seconds, rounds=3)

    here, there = "`judge`, a C++ Lilypads class, all instances", "The same with `--queue`"
    yield time_row(here, local, "reference.c", base, "at most 15×")
    yield time_row("The same", local, "the class in a plain loop", alone)
    yield time_row(there, queued, "`judge`", local, "at most 1.3×")
    yield time_row("The same", queued, "the class in a plain loop", alone)
    yield time_row("The same", queued, f"that loop on {cores} cores", spread)
