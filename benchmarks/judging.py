"""Right classes on all of Lilypads: judged in the sandbox, and merely run in a bare loop."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, empty_stack, in_turns, scaled_side, time_row, timed
from gridproof.judge.workspace import Workspace
from tests.support.stack import Stack
from workers.runtime.supervisor import default_workers

_SOURCES = Path(__file__).with_name("lilypads")
#: What each class is called, its file, the side of its table of globals, its grids and its target.
_CLASSES = (
    ("a C++ class", "solution.cpp", 0, 50, 1.5),
    ("a C++ class with 10 KB of globals", "solution.cpp", 50, 50, 1.5),
    ("a C++ class with 360 KB of globals", "solution.cpp", 300, 50, 2),
    ("a Java class", "Lilypads.java", 0, 50, 1.5),
    ("a Python class", "solution.py", 0, 30, 1.5),
)
_uploads = count()


def judging(_: Reference) -> Iterator[Row]:
    for each in _CLASSES:
        yield from _against_bare_loop(*each)
    yield _on_the_queue()


def in_cpp(_: Reference) -> Iterator[Row]:
    return _against_bare_loop(*_CLASSES[0])


def _against_bare_loop(
    label: str, name: str, table: int, side: int, target: float
) -> Iterator[Row]:
    """The loop is built beforehand. A judging of 1×1 shows what starting and building take."""
    side = scaled_side(side, 6)
    with empty_stack() as stack:
        source = Path(shutil.copytree(_SOURCES, stack.folder / "sources")) / name
        source.write_text(f"#define GLOBALS {table}\n" * bool(table) + source.read_text())
        loop = [*_built_loop(source), str(side), str(default_workers())]
        works = (
            partial(_judge, stack, source, 1),
            partial(_judge, stack, source, side),
            partial(subprocess.run, loop, check=True),
        )
        building, judged, bare = in_turns(*(partial(timed, work) for work in works), rounds=3)
    yield time_row(f"`judge`, {label}, Lilypads 1..{side}", judged, "a bare loop", bare)
    work = f"The same, less {building:.2f} s to start and to build"
    yield time_row(work, judged - building, "a bare loop", bare, f"at most {target}×")


def _on_the_queue() -> Row:
    """The workers are running already."""
    with empty_stack() as stack:
        cores, source = default_workers(), stack.folder / "solution.cpp"
        stack.start_api()
        stack.await_workers(cores, of=stack.start("worker", "--workers", cores, "--judge"))
        stack.settings["url"] = stack.url

        def judge(*flags: str) -> None:
            # A source that the workers have seen before would not be built again.
            source.write_text(f"// {next(_uploads)}\n{(_SOURCES / source.name).read_text()}")
            _judge(stack, source, scaled_side(50, 6), *flags)

        works = judge, partial(judge, "--queue")
        local, queued = in_turns(*(partial(timed, work) for work in works), rounds=3)
    return time_row("`judge --queue`, a C++ class", queued, "`judge`", local, "at most 1.3×")


def _judge(stack: Stack, source: Path, side: int, *flags: str) -> None:
    sizes = (f"--rows=1-{side}", f"--cols=1-{side}")
    report = stack.run_json("judge", "lilypads", source, *sizes, *flags)
    assert report["accepted"] == (side * (side + 1) // 2) ** 2


def _built_loop(source: Path) -> list[str]:
    folder = source.parent
    if source.suffix == ".cpp":
        subprocess.run(["g++", "-O2", "loop.cpp", "-o", "loop"], cwd=folder, check=True)
        return [str(folder / "loop")]
    if source.suffix == ".java":
        subprocess.run(["javac", "-encoding", "UTF-8", "Loop.java"], cwd=folder, check=True)
        return ["java", "-cp", str(folder), "Loop"]
    with Workspace(sandboxed=True) as workspace:  # Its Python may be another build than ours.
        return [workspace.python(), str(folder / "loop.py")]
