"""Judge a package's solutions on the whole range, and then run them as they will be shipped."""

import re
import shlex
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from gridproof.domain import Domain
from gridproof.engine.checking import check_answers, verified_result
from gridproof.errors import InvalidInput, MalformedAnswer, VerificationFailed
from gridproof.findings.judge_findings import Rejection
from gridproof.judge.folders import Listed, kattis_verdict
from gridproof.judge.formats import Format
from gridproof.judge.judging import Judging
from gridproof.judge.languages import CPP, JAVA, PYTHON, SCRIPT, Language
from gridproof.judge.limits import COMPILER_LIMITS, Limits
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan
from gridproof.judge.submissions import Submission
from gridproof.judge.workspace import Workspace
from gridproof.package import scripts
from gridproof.puzzle import Puzzle
from gridproof.space import Params

ACCEPTED, TOO_SLOW = "accepted", "time_limit_exceeded"

#: A solution that fails everywhere is only followed this far. Its smallest failures are the
#: likeliest to be shared with other solutions.
_MOST_FAILURES = 50
_FILE_NAME = re.compile(r"\w[\w.-]*", re.ASCII)

# These follow problemtools' languages.yaml. macOS has no static linking.
_LINKING = " -static -lrt -Wl,--whole-archive -lpthread -Wl,--no-whole-archive"
#: The suffixes of each language's sources, and the flag for its standard.
_PROBLEMTOOLS = {
    CPP: ((".cc", ".C", ".cpp", ".cxx", ".c++"), "-std=gnu++23"),
    JAVA: ((".java",), "-source 21"),
    PYTHON: ((".py", ".py3"), ""),
}
#: How to build, and how to run.
_COMMANDS = {
    CPP: (
        "g++ -g -O2 {standard} -o program {files}" + _LINKING * (sys.platform == "linux"),
        "./program",
    ),
    JAVA: (
        "javac {standard} -encoding UTF-8 -sourcepath . -d . {files}",
        "java -Dfile.encoding=UTF-8 -XX:+UseSerialGC -Xss64m -Xms{megabytes}m -Xmx{megabytes}m "
        "-cp . {main}",
    ),
    PYTHON: ("{python} -m py_compile {files}", "{python} {main}"),
}
_PYPY = '"$(command -v pypy3 || echo python3)"'
_SCRIPT_START = '#!/bin/sh\ncd "$(dirname "$0")"\n'
_TRANSLATOR = "gridproof_format.py"


class Test(NamedTuple):
    name: str
    """Its path in the package, without a suffix."""
    cases: list[Params]
    input: str
    answer: str


class Trial(NamedTuple):
    """How a solution did on the whole range."""

    solution: Listed
    verdict: str
    """The name of its folder in the package."""
    killers: list[list[Params]]
    """The cases of each input on which it gets that verdict."""

    @property
    def name(self) -> str:
        return re.sub("[^A-Za-z0-9]+", "_", self.solution.path.stem).strip("_") or "solution"


def try_solution(solution: Listed, domain: Domain, limits: Limits, *, sandboxed: bool) -> Trial:
    """Raise unless it meets its expectation. Without one, its smallest failure decides."""
    puzzle, verdict = domain.puzzle, solution.expected
    killers: list[list[Params]] = []
    others: list[str] = []
    with closing(_failures(solution, domain, limits, sandboxed)) as failures:
        for failure in failures:
            code, cases = (
                failure.code,
                failure.cases or ([failure.params] if failure.params else []),
            )
            verdict = verdict or kattis_verdict(code)
            if not cases or verdict == ACCEPTED:
                claim = f"should get {verdict}, but gets" if verdict else "gets"
                where = f" on {describe_input(puzzle, cases)}" if cases else ""
                message = f"{failure.message}\n{failure.output}".strip()
                raise VerificationFailed(f"{solution.name} {claim} {code}{where}. {message}")
            if kattis_verdict(code) != verdict:
                others.append(code)
            elif all(verified_result(puzzle, case)[1].valid for case in cases):
                killers.append(cases)
            is_slow = verdict == TOO_SLOW or "time_limit" in others  # Each costs the whole limit.
            if (killers and is_slow) or len(killers) + len(others) >= _MOST_FAILURES:
                break
    if verdict not in (None, ACCEPTED) and not killers:
        cause = f"gets only {', '.join(sorted(set(others)))}" if others else "nothing kills it"
        raise VerificationFailed(f"{solution.name} should get {verdict}, but {cause}.")
    return Trial(solution, verdict or ACCEPTED, killers)


def _failures(
    solution: Listed, domain: Domain, limits: Limits, sandboxed: bool
) -> Generator[Rejection, None, None]:
    """Every failure, smallest first. Raises if the solution shows the puzzle to be wrong."""
    puzzle, domains = domain.puzzle, [domain]
    submission = Submission.read(solution.path, puzzle, alone=True)
    options = JudgeOptions(time_limit=limits.seconds, memory_limit=limits.megabytes)
    if solution.expected == TOO_SLOW:  # On the largest instance, it is too slow on any machine.
        last = domain.runs_smallest_first()[-1]
        domains.insert(0, Domain.single(puzzle, puzzle.space.instance(last.group, last.start)))
    for each in domains:
        judging = Judging(submission, Plan(each, options), sandboxed=sandboxed)
        with closing(judging.findings()) as in_order:
            for findings in in_order:
                for params in findings.refuted.entries:
                    raise VerificationFailed(
                        f"The puzzle {puzzle.id} is wrong: {solution.name} does better than its "
                        f"solver on {puzzle.space.describe(params)}."
                    )
                for failure in findings.failures.entries:
                    yield from filter(None, (failure.shrunk, failure))


@dataclass
class Contest:
    """Builds and runs submissions on a package's tests, as problemtools does."""

    puzzle: Puzzle
    tests: list[Test]
    limits: Limits

    def ship(self, trial: Trial, sandboxed: bool) -> dict[str, str]:
        """The files of a submission, once they have got the trial's verdict."""
        name = trial.solution.name
        program = Submission.read(trial.solution.path, self.puzzle, alone=True)
        is_class = program.is_class(self.puzzle)
        program = program.wrapped(self.puzzle) if is_class else program
        if program.language is PYTHON and "main.py" not in program.files:
            program = program.with_entry_named("main.py")
        for path in program.files:
            if not all(map(_FILE_NAME.fullmatch, path.split("/"))):
                raise InvalidInput(f"Rename {path!r} of {name}. Kattis allows A-Z a-z 0-9 _ . -")
        errors = ""
        for added, is_shipped in self._ways_to_run(program, is_class):
            with Workspace(sandboxed=sandboxed) as workspace:
                workspace.write({**added, **program.files})
                built = workspace.run(["./build"], COMPILER_LIMITS, mode="build")
                if not built.fault:
                    self._run_tests(workspace, name, trial.verdict)
                    return {**added, **program.files} if is_shipped else dict(program.files)
                errors = errors or built.stderr[:2000]
        raise VerificationFailed(f"As shipped, {name} does not compile.\n{errors}")

    def ship_own_solver(self) -> dict[str, str]:
        files = scripts.with_launcher("jury.py", scripts.own_solver(self.puzzle))
        with Workspace(sandboxed=False) as workspace:  # A puzzle's code always runs as the user.
            workspace.write(files)
            try:
                self._run_tests(workspace, "the puzzle's own solver", ACCEPTED)
            except VerificationFailed as error:
                advice = "An accepted solution among --solutions would take its place."
                raise VerificationFailed(f"{error}\n{advice}") from None
        return files

    def _ways_to_run(
        self, program: Submission, is_class: bool
    ) -> Iterator[tuple[dict[str, str], bool]]:
        """Scripts that may build and run it, and whether the package would have to carry them.

        Not every judge takes scripts, so the first way is what problemtools does without any.
        """
        language = program.language
        if language is SCRIPT:
            yield {"build": _SCRIPT_START}, True
            return
        needs_translator = is_class and Format(self.puzzle).is_own
        suffixes, latest = _PROBLEMTOOLS[language]
        sources = sorted(name for name in program.files if name.endswith(suffixes))
        mains = [name for name in sources if PurePath(name).name.lower().startswith("main.")]
        guess = "".join([*mains, *sources][:1])
        guess = PurePath(guess).stem if language is JAVA else guess
        main = JAVA.main_class(program) if language is JAVA else program.entry
        if not needs_translator and (language is CPP or guess == main):
            yield self._scripts(language, latest, sources, main, _PYPY), False
        for standard in (*language.standards.values(), *[latest] * (language is CPP)):
            added = self._scripts(language, standard, language.sources(program), main, "python3")
            if needs_translator:
                added[_TRANSLATOR] = scripts.translator(self.puzzle)
                added["run"] = added["run"].replace("\nexec ", f"\nexec python3 {_TRANSLATOR} ")
            yield added, True

    def _scripts(
        self, language: Language, standard: str, sources: list[str], main: str, python: str
    ) -> dict[str, str]:
        """problemtools limits the address space of all but a JVM, and leaves the stack free."""
        fields = {"standard": standard, "files": shlex.join(sources), "main": shlex.quote(main)}
        fields |= {"megabytes": str(self.limits.megabytes), "python": python}
        build, run = (command.format(**fields) for command in _COMMANDS[language])
        limits = ["-s unlimited", *[f"-v {self.limits.megabytes * 1024}"] * (language is not JAVA)]
        ulimits = "".join(f"ulimit {limit} 2>/dev/null\n" for limit in limits)
        return {
            "build": f"{_SCRIPT_START}{build}\n",
            "run": f"{_SCRIPT_START}{ulimits}exec {run}\n",
        }

    def _run_tests(self, workspace: Workspace, name: str, expected: str) -> None:
        """On a contest's judge, the first test that fails gives the verdict."""
        verdict, reason = ACCEPTED, "."
        for test in self.tests:
            if failure := self._failure(workspace, test):
                verdict, reason = failure[0], f" on {test.name}. {failure[1]}"
                break
        if verdict != expected:
            raise VerificationFailed(
                f"As shipped, {name} should get {expected}, but gets {verdict}{reason}"
            )

    def _failure(self, workspace: Workspace, test: Test) -> tuple[str, str] | None:
        # The scripts limit the memory themselves, and a JVM needs some beside its heap.
        limits = replace(self.limits, runtime_megabytes=JAVA.runtime_megabytes)
        command = [str(workspace.inside / "run")]
        result = workspace.run(command, limits, test.input.encode(), mode="command")
        if fault := result.fault:
            # problemtools has no folder for too much output.
            verdict = fault.code if fault.code == "output_limit" else kattis_verdict(fault.code)
            advice = "Its limits are --time-limit, and --memory-limit of address space."
            return str(verdict), f"{fault.message} {advice}\n{result.stderr}".strip()
        try:
            answers = Format(self.puzzle).read_output(result.stdout, test.cases)
        except MalformedAnswer as error:
            return "wrong_answer", str(error)
        verdicts = check_answers(self.puzzle, test.cases, answers)
        if refutation := next((verdict for verdict in verdicts if verdict.refutes), None):
            return "a judge error", refutation.message
        return next((("wrong_answer", v.message) for v in verdicts if not v.valid), None)


def describe_input(puzzle: Puzzle, cases: list[Params]) -> str:
    return puzzle.space.describe(cases[0]) if len(cases) == 1 else f"{len(cases):,} cases"
