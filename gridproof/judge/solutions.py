"""The one way from a source or a command to a solution that takes tasks."""

from collections.abc import Generator, Sequence
from typing import Protocol

from gridproof.findings.untyped import Findings
from gridproof.judge.building import Build, expected_call
from gridproof.judge.classes import TopcoderClass
from gridproof.judge.formats import Format
from gridproof.judge.limits import Fault
from gridproof.judge.options import JudgeOptions
from gridproof.judge.programs import BatchProgram, ContestProgram, Program
from gridproof.judge.referee import Referee
from gridproof.judge.workspace import Workspace
from gridproof.space import Run
from gridproof.verdict import Verdict


class Solution(Protocol):
    def load(self) -> None:
        """Raise a Fault if it fails before its first case."""

    def judge(self, runs: Sequence[Run]) -> Generator[Findings, None, None]:
        """Account for every instance, in order. Several threads may call this at once."""

    def close(self) -> None:
        """End its processes. It starts new ones if it is used again."""


def load(build: Build, referee: Referee, options: JudgeOptions, workspace: Workspace) -> Solution:
    """Raise a Fault if it fails before its first case. The caller closes the solution."""
    kind: type[TopcoderClass | Program]
    if build.is_class:
        kind = TopcoderClass
    elif Format(referee.puzzle).is_own:
        kind = ContestProgram
    else:
        kind = BatchProgram if options.batch else Program
    limits = build.with_runtime(options.limits)
    solution = kind(build.command(limits), referee, limits, workspace)
    try:
        solution.load()
    except BaseException as error:
        solution.close()
        checked = build.language and build.language.checks_on_loading
        if checked and isinstance(error, Fault) and error.code == "crashed":
            message = f"{build.standard} cannot load it. {expected_call(referee.puzzle)}"
            raise Fault("compile_error", message, error.output) from None
        raise
    return solution


def built(build: Build) -> Findings:
    """What is known before the first case."""
    return Findings(details={"language": build.standard, "warnings": build.warnings})


def unusable(fault: Fault) -> Findings:
    """A solution that does not build or load is one rejection, with no instance."""
    findings = Findings()
    findings.record(
        None, Verdict.reject(fault.code, fault.message), lambda: {"output": fault.output}
    )
    return findings
