"""Put together a Kattis problem package, and check it as a contest's judge would run it."""

import subprocess
import sys
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from gridproof.domain import Domain
from gridproof.errors import InvalidInput, LimitExceeded, VerificationFailed
from gridproof.judge.folders import Listed
from gridproof.judge.formats import Format
from gridproof.judge.limits import DEFAULT_LIMITS, MEGABYTE, Limits
from gridproof.judge.workspace import require_sandbox
from gridproof.package import scripts, standalone
from gridproof.package.cases import greedy_cover, jury_output, standard_tests, verify_solver
from gridproof.package.folder import SETTINGS, STATEMENT
from gridproof.package.statement import statement, title
from gridproof.package.submissions import ACCEPTED, Contest, Test, Trial, try_solution
from gridproof.space import Params

INPUT_VALIDATOR = "input_validators/input/validate_input.py"
OUTPUT_VALIDATOR = "output_validator/output/validate_output.py"

_MAX_DATA_BYTES = 256 * MEGABYTE
#: problemtools' own limits on an output and on a submission's files. Ours are never lower.
_OUTPUT_MEGABYTES, _CODE_KILOBYTES = 8, 128

# Only from this version of the format on does problemtools take a time limit as given.
_SETTINGS = """\
problem_format_version: 2023-07-draft
name: "{title}"
uuid: {uuid}
license: unknown
limits:
  time_limit: {seconds:g}
  time_multipliers:
    ac_to_time_limit: 1
  memory: {megabytes}
  output: {output}
  code: {code}
"""


class Package:
    """`files` has the text of each file by its path.

    Raises unless the solver is right on the whole domain, the validators accept every test, and
    every submission gets the verdict of its folder.
    """

    def __init__(
        self,
        domain: Domain,
        solutions: Sequence[Listed] = (),
        limits: Limits = DEFAULT_LIMITS,
        *,
        sandboxed: bool = True,
        on_step: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._puzzle = puzzle = domain.puzzle
        self.files: dict[str, str] = {}
        #: In the order in which a judge runs them.
        self.tests: list[Test] = []
        #: For the tests that were chosen to kill wrong solutions, the names of those solutions.
        self.kills: list[tuple[Test, list[str]]] = []

        if solutions and sandboxed:
            require_sandbox()
        standard = standard_tests(domain)
        on_step("Verifying the solver")
        #: The instances that are left out, because they are called impossible without a proof.
        self.unproven = verify_solver(domain)
        trials = []
        for solution in solutions:
            on_step(f"Judging {solution.name}")
            trials.append(try_solution(solution, domain, limits, sandboxed=sandboxed))
        self._add_tests(standard, trials)
        self._add_validators(domain)

        # problemtools wants room for twice the jury's output.
        longest = max(len(test.answer.encode()) for test in self.tests)
        output = max(_OUTPUT_MEGABYTES, 2 * longest // MEGABYTE + 1)
        on_step("Running the submissions as they are shipped")
        contest = Contest(puzzle, self.tests, replace(limits, output_bytes=output * MEGABYTE))
        sizes = [
            self._add_submission(t.verdict, t.name, contest.ship(t, sandboxed)) for t in trials
        ]
        if all(trial.verdict != ACCEPTED for trial in trials):  # A package must have one.
            sizes.append(self._add_submission(ACCEPTED, "jury", contest.ship_own_solver()))

        self.files[STATEMENT] = statement(domain)
        self.files[SETTINGS] = _SETTINGS.format(
            title=title(puzzle),
            uuid=uuid.uuid5(uuid.NAMESPACE_OID, f"gridproof {puzzle.id} {puzzle.rules}"),
            seconds=limits.seconds,
            megabytes=limits.megabytes,
            output=output,
            code=max(_CODE_KILOBYTES, max(sizes) // 1024 + 1),
        )
        self.files[".timelimit"] = f"{limits.seconds:g}\n"  # DOMjudge reads this.

    def _add_tests(self, standard: list[tuple[str, list[Params]]], trials: list[Trial]) -> None:
        """Killers come right after the samples, since the first failure decides a verdict."""
        for group, cases in standard:
            if group == "sample":
                self._add_test(group, cases)
        files, rank = Format(self._puzzle), self._puzzle.space.rank
        failing = {t.solution.name: list(map(files.write_input, t.killers)) for t in trials}
        killers = [cases for trial in trials for cases in trial.killers]
        killers.sort(key=lambda cases: (len(cases), list(map(rank, cases))))
        by_text = {files.write_input(cases): cases for cases in killers}
        for text, names in greedy_cover(failing, list(by_text)).items():
            test = self._add_test("killer", by_text[text])
            self.kills.append((test, names))
            self.files[f"{test.name}.desc"] = f"Kills {', '.join(names)}.\n"
        for group, cases in standard:
            self._add_test(group, cases)
        if not self.tests[-1].name.startswith("data/secret"):
            raise InvalidInput(f"{self._puzzle.id} has too few verified results in this range.")

    def _add_test(self, group: str, cases: list[Params]) -> Test:
        text = Format(self._puzzle).write_input(cases)
        if known := next((test for test in self.tests if test.input == text), None):
            return known
        folder = "data/sample" if group == "sample" else "data/secret"
        number = 1 + sum(test.name.startswith(folder) for test in self.tests)
        test = Test(f"{folder}/{number:02}-{group}", cases, text, jury_output(self._puzzle, cases))
        self.tests.append(test)
        self.files |= {f"{test.name}.in": test.input, f"{test.name}.ans": test.answer}
        if sum(map(len, self.files.values())) > _MAX_DATA_BYTES:
            limit = f"{_MAX_DATA_BYTES // MEGABYTE} MB"
            raise LimitExceeded(f"The tests are past the limit of {limit}. Narrow the range.")
        return test

    def _add_validators(self, domain: Domain) -> None:
        validators = {
            INPUT_VALIDATOR: scripts.input_validator(domain),
            OUTPUT_VALIDATOR: scripts.output_validator(self._puzzle),
        }
        for path, script in validators.items():
            folder, _, name = path.rpartition("/")
            launched = scripts.with_launcher(name, script)
            self.files |= {f"{folder}/{name}": text for name, text in launched.items()}
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(self._try_validators, self.tests))

    def _try_validators(self, test: Test) -> None:
        """Run both on the jury's files, in a Python that can import nothing but its own library."""
        for path, stdin in ((INPUT_VALIDATOR, test.input), (OUTPUT_VALIDATOR, test.answer)):
            files = {"validator.py": self.files[path], "in": test.input, "ans": test.answer}
            with TemporaryDirectory() as folder:
                for name, text in files.items():
                    Path(folder, name).write_bytes(text.encode())
                command = [sys.executable, "-I", "-S", *files, "."]
                done = subprocess.run(
                    command, input=stdin.encode(), cwd=folder, capture_output=True
                )
            if done.returncode != standalone.ACCEPTED:
                said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                raise VerificationFailed(
                    f"In plain Python, {path} exits with {done.returncode} on {test.name}. {said}"
                )

    def _add_submission(self, verdict: str, name: str, files: dict[str, str]) -> int:
        """Return its size in bytes. A Java source has to keep its name, so it gets a folder."""
        path = f"submissions/{verdict}/{name}"
        while any(known.startswith((f"{path}.", f"{path}/")) for known in self.files):
            path += "_2"
        if len(files) == 1 and not next(iter(files)).endswith(".java"):
            self.files |= {path + Path(file).suffix: text for file, text in files.items()}
        else:
            self.files |= {f"{path}/{file}": text for file, text in files.items()}
        return sum(len(text.encode()) for text in files.values())
