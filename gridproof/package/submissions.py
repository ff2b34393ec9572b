"""Judge a package's submissions as they are shipped: on its tests, with problemtools' commands."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gridproof.errors import InvalidInput, VerificationFailed
from gridproof.judge.building import Build
from gridproof.judge.folders import Listed, kattis_verdict
from gridproof.judge.formats import Format
from gridproof.judge.languages import JAVA, PYTHON
from gridproof.judge.limits import COMPILER_LIMITS, Limits
from gridproof.judge.referee import Referee
from gridproof.judge.step import Step
from gridproof.judge.submissions import Submission
from gridproof.judge.workspace import Workspace
from gridproof.package import scripts
from gridproof.package.commands import ways_to_run
from gridproof.package.jury import Test
from gridproof.package.trials import ACCEPTED
from gridproof.puzzle import Puzzle

_FILE_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
#: problemtools has no folder for these.
_UNFILED = ("a judge error", "output_limit")
_ADVICE = " In a package, --memory-limit bounds its address space."


@dataclass
class Contest:
    puzzle: Puzzle
    tests: list[Test]
    limits: Limits
    sandboxed: bool
    slow: dict[str, float] = field(default_factory=dict)
    """The CPU time of each accepted submission that needs more than half of the limit."""
    most_code_bytes: int = 0

    def ship(self, solution: Listed, verdict: str) -> Mapping[str, str]:
        """The files of a submission, once they have got the verdict."""
        puzzle, name, translator = self.puzzle, solution.name, None
        program = Submission.read(solution.path, puzzle, alone=True)
        if program.is_class(puzzle):
            program = program.wrapped(puzzle)
            translator = scripts.script(puzzle, "translate") if Format(puzzle).is_own else None
        if program.language is PYTHON and "main.py" not in program.files:
            program = program.with_entry_named("main.py")
        for path in program.files:
            if not all(map(_FILE_NAME.fullmatch, path.split("/"))):
                raise InvalidInput(f"Rename {path!r} of {name}. Kattis allows A-Z a-z 0-9 _ . -")
        errors = ""
        for added, is_shipped in ways_to_run(program, self.limits.megabytes, translator):
            with Workspace(sandboxed=self.sandboxed) as workspace:
                self._write(workspace, files := {**program.files, **added})
                built = workspace.run(["./build"], COMPILER_LIMITS, mode="build")
                if not built.fault:
                    self._run_tests(workspace, name, verdict)
                    return files if is_shipped else program.files
                errors = errors or built.stderr[:2000]
        raise VerificationFailed(f"As shipped, {name} does not compile.\n{errors}")

    def ship_own_solver(self) -> Mapping[str, str | bytes]:
        with Workspace(sandboxed=self.sandboxed) as workspace:
            self._write(workspace, files := scripts.program(self.puzzle, "main.py", "solve"))
            try:
                self._run_tests(workspace, "accepted/jury", ACCEPTED)
            except VerificationFailed as error:
                advice = "That is the puzzle's solver. An accepted solution would take its place."
                raise VerificationFailed(f"{error}\n{advice}") from None
        return files

    def _write(self, workspace: Workspace, files: Mapping[str, str | bytes]) -> None:
        workspace.write(files)
        size = sum((workspace.folder / name).stat().st_size for name in files)
        self.most_code_bytes = max(self.most_code_bytes, size)

    def _run_tests(self, workspace: Workspace, name: str, expected: str) -> None:
        """On a contest's judge, the first test that fails gives the verdict."""
        build = Build(workspace, lambda _: [str(workspace.inside / "run")], "command")
        # The scripts limit the memory themselves, and a JVM needs some beside its heap.
        limits = replace(self.limits, runtime_megabytes=JAVA.runtime_megabytes)
        step = Step(build, Format(self.puzzle), limits, Referee(self.puzzle))
        verdict, reason = ACCEPTED, "nothing kills it. Add a test that does to data/secret."
        for test in self.tests:
            rulings = step.judge(test.cases)
            seconds = sum(ruling.seconds for ruling in rulings)
            if expected == ACCEPTED and seconds > self.slow.get(name, limits.seconds / 2):
                self.slow[name] = seconds
            failed = (r for r in rulings if r.is_rejected or r.verdict.refutes)
            if ruling := max(failed, key=lambda r: r.verdict.refutes, default=None):
                code = "a judge error" if ruling.verdict.refutes else ruling.verdict.code
                verdict = code if code in _UNFILED else str(kattis_verdict(code))
                advice = _ADVICE * (verdict == "run_time_error")
                said = f"{ruling.verdict.message}{advice}\n{ruling.output}".strip()
                reason = f"gets {verdict} on {test.name}. {said}"
                break
        if verdict != expected:
            raise VerificationFailed(f"As shipped, {name} should get {expected}, but {reason}")
